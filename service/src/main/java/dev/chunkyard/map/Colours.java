package dev.chunkyard.map;

/** Arithmetic on 0xRRGGBB. */
final class Colours {
    private Colours() {}

    static int of(int red, int green, int blue) {
        return red << 16 | green << 8 | blue;
    }

    static int red(int colour) {
        return colour >> 16 & 255;
    }

    static int green(int colour) {
        return colour >> 8 & 255;
    }

    static int blue(int colour) {
        return colour & 255;
    }

    /** The colour that lies {@code share} of the way from one to the other. */
    static int mix(int from, int to, double share) {
        return of(
                between(red(from), red(to), share),
                between(green(from), green(to), share),
                between(blue(from), blue(to), share));
    }

    /** As 0xAARRGGBB. */
    static int withOpacity(int colour, double opacity) {
        return between(0, 255, opacity) << 24 | colour;
    }

    private static int between(int from, int to, double share) {
        return (int) Math.round(from + (to - from) * share);
    }
}
