package dev.chunkyard.map;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import javax.imageio.ImageIO;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** The pixels of one tile before they are shaded, kept so that an edit repaints one chunk of them. Not thread-safe. */
final class Raster {
    private static final int SIDE = Tile.PIXELS;
    static final int BYTES = SIDE * SIDE * (Integer.BYTES + Short.BYTES + Byte.BYTES);

    private static final int NIGHT = 0x050818;
    private static final int LAMP = 0xFFC83C;

    private final int level;
    private final int[] colours = new int[SIDE * SIDE];
    private final short[] heights = new short[SIDE * SIDE];
    private final byte[] lights = new byte[SIDE * SIDE];

    Raster(int level) {
        this.level = level;
    }

    /** Paints a chunk over a square of 1, 2, 4, 8 or 16 pixels each way. */
    void paint(Surface chunk, int left, int top, int pixels) {
        int step = 16 / pixels;
        for (int z = 0; z < pixels; z++) {
            for (int x = 0; x < pixels; x++) average(chunk, x * step, z * step, step, (top + z) * SIDE + left + x);
        }
    }

    /** The layer as a PNG, which is transparent where there is nothing to see. */
    byte[] png(Layer layer) throws IOException {
        int[] argb = new int[SIDE * SIDE];
        for (int pixel = 0; pixel < argb.length; pixel++) {
            if (colours[pixel] != Surface.VOID) argb[pixel] = layer == Layer.TERRAIN ? terrain(pixel) : light(pixel);
        }
        BufferedImage image = new BufferedImage(SIDE, SIDE, BufferedImage.TYPE_INT_ARGB);
        image.getRaster().setDataElements(0, 0, SIDE, SIDE, argb);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (var out = new MemoryCacheImageOutputStream(bytes)) {
            ImageIO.write(image, "png", out);
        }
        return bytes.toByteArray();
    }

    /** Light takes the highest level, so that a lone torch still shows from afar. */
    private void average(Surface chunk, int fromX, int fromZ, int step, int pixel) {
        int seen = 0, red = 0, green = 0, blue = 0, height = 0, light = Surface.UNLIT;
        for (int z = fromZ; z < fromZ + step; z++) {
            for (int x = fromX; x < fromX + step; x++) {
                int column = z << 4 | x;
                int colour = chunk.colour(column);
                if (colour == Surface.VOID) continue;
                seen++;
                red += Colours.red(colour);
                green += Colours.green(colour);
                blue += Colours.blue(colour);
                height += chunk.height(column);
                light = Math.max(light, chunk.light(column));
            }
        }
        colours[pixel] = seen == 0 ? Surface.VOID : Colours.of(red / seen, green / seen, blue / seen);
        heights[pixel] = (short) (height / Math.max(seen, 1));
        lights[pixel] = (byte) light;
    }

    /** Lit from the north-west, and a little paler higher up. */
    private int terrain(int pixel) {
        double rise = rise(pixel, pixel % SIDE, 1) + rise(pixel, pixel / SIDE, SIDE);
        double shade = 0.3 * Math.tanh(rise / (3.0 + 2 * level)) + 0.15 * Math.tanh((heights[pixel] - 64) / 64.0) - 0.1;
        int colour = shade < 0 ? Colours.mix(colours[pixel], 0, -shade) : Colours.mix(colours[pixel], 0xFFFFFF, shade);
        return Colours.withOpacity(colour, 1);
    }

    /** How far a pixel stands above the one before it. The first of a line borrows from the second, and leaves no seam. */
    private int rise(int pixel, int along, int step) {
        int here = along == 0 ? pixel + step : pixel;
        boolean edge = colours[here] == Surface.VOID || colours[here - step] == Surface.VOID;
        return edge ? 0 : heights[here] - heights[here - step];
    }

    private int light(int pixel) {
        if (lights[pixel] == Surface.UNLIT) return 0;
        return Colours.withOpacity(Colours.mix(NIGHT, LAMP, Math.sqrt(lights[pixel] / 15.0)), 0.7);
    }
}
