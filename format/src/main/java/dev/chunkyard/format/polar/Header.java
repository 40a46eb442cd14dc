package dev.chunkyard.format.polar;

import dev.chunkyard.format.FormatException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/**
 * What precedes the world in a file.
 *
 * @param length the world's bytes, inflated
 */
record Header(int version, int dataVersion, boolean compressed, int length) {
    private static final String MAGIC = "Polr";
    private static final int SHOWN_BYTES = 60;

    /** No Minestom that ran Polar is older than 1.18, so a lower number is a converter's own. */
    private static final int OLDEST_DATA_VERSION = 2860;

    /** Reads the header's bytes and no more. */
    static Header read(InputStream file) throws IOException {
        String start = latin(file.readNBytes(MAGIC.length()));
        if (start.isEmpty()) throw new FormatException("the file is empty");
        if (!MAGIC.startsWith(start))
            throw new FormatException(
                    "it is not a Polar map, but " + describe(start + latin(file.readNBytes(SHOWN_BYTES))));
        PolarInput in = new PolarInput(file, Integer.MAX_VALUE, 1);
        int version = in.u16();
        if (version == 0) throw new FormatException("it claims version 0, which Polar never had");
        if (version > Polar.VERSION) {
            throw new FormatException(
                    "it is Polar version " + version + ", newer than " + Polar.VERSION + "; upgrade Chunkyard");
        }
        int stated = version >= 6 ? in.varInt() : 0;
        int compression = in.u8();
        if (compression > 1) throw new FormatException("its compression " + compression + " is unknown");
        long length = Integer.toUnsignedLong(in.varInt());
        checkLength(length);
        return new Header(
                version, stated >= OLDEST_DATA_VERSION ? stated : gameOf(version), compression == 1, (int) length);
    }

    static void checkLength(long length) {
        if (length > Polar.MAX_BYTES)
            throw new FormatException("the map inflates past the limit of " + (Polar.MAX_BYTES >> 20) + " MiB");
    }

    void write(PolarOutput out) {
        out.writeBytes(MAGIC.getBytes(StandardCharsets.US_ASCII));
        out.u16(version);
        out.varInt(dataVersion);
        out.bool(compressed);
        out.varInt(length);
    }

    /** The game that Polar ran on while it wrote a version. Today's would make the game skip the map's upgrades. */
    private static int gameOf(int version) {
        return switch (version) {
            case 1 -> 3337; // 1.19.4
            case 2, 3 -> 3465; // 1.20.1
            case 4 -> 3578; // 1.20.2
            case 5 -> 3700; // 1.20.4
            case 6 -> 3837; // 1.20.5
            default -> 3953; // 1.21
        };
    }

    private static String describe(String start) {
        if (start.startsWith("version https://git-lfs")) return "a Git LFS pointer; fetch the map with `git lfs pull`";
        if (start.startsWith("PK\3\4")) return "a zip archive";
        if (start.startsWith("\37\213")) return "a gzip file";
        if (start.chars().anyMatch(c -> c < '\t' || (c > '\r' && c < ' '))) return "some other kind of file";
        String line = start.replaceAll("[^!-~]+", " ").strip();
        return (line.toLowerCase(Locale.ROOT).matches("<(!doctype )?html.*") ? "a web page" : "a text")
                + " that starts with \"" + line + "\", probably the error of a failed download";
    }

    private static String latin(byte[] bytes) {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }
}
