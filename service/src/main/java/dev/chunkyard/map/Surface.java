package dev.chunkyard.map;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.SectionData;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What one chunk shows from above: a colour, a height and a level of block light for each of its 256 columns. */
final class Surface {
    /** The colour of a column with nothing to see. */
    static final int VOID = 0;
    /** The light of a chunk that has none yet. */
    static final int UNLIT = -1;

    private static final int COLUMNS = 256;
    private static final int UNUSABLE = 0xFF00FF;
    private static final int SOLID_ROCK = 0x2B1416;
    /** The game's own pure red is lost among the nether's other reds. */
    private static final int LAVA = 0xFF7A14;

    private static final int SHALLOW_WATER = 0x4C8FE0;
    private static final int DEEP_WATER = 0x1B3A8C;
    private static final int DEEPEST = 24;
    private static final int WATER = BlockState.parse("water").mapColour();
    private static final BlockState BEDROCK = BlockState.parse("bedrock");

    private final int[] colours = new int[COLUMNS];
    private final int[] heights = new int[COLUMNS];
    private final int[] lights = new int[COLUMNS];

    private Surface() {}

    static Surface of(Decoded decoded, boolean hasSky) {
        Surface surface = new Surface();
        switch (decoded) {
            case Decoded.Finished found -> surface.look(found.chunk(), found.light(), hasSky);
            case Decoded.Unusable _ -> {
                Arrays.fill(surface.colours, UNUSABLE);
                Arrays.fill(surface.lights, UNLIT);
            }
            case Decoded.Absent _ -> {}
        }
        return surface;
    }

    /** Columns are numbered {@code z << 4 | x}. */
    int colour(int column) {
        return colours[column];
    }

    int height(int column) {
        return heights[column];
    }

    int light(int column) {
        return lights[column];
    }

    int visibleColumns() {
        return (int) Arrays.stream(colours).filter(colour -> colour != VOID).count();
    }

    private void look(ChunkData chunk, @Nullable ChunkLight light, boolean hasSky) {
        int end = chunk.endSection();
        while (end > chunk.minSection() && isClear(chunk.section(end - 1))) end--;
        for (int index = 0; index < COLUMNS; index++) {
            Column column = new Column(chunk, index, chunk.minSection() * 16);
            int y = column.firstFrom(end * 16 - 1, block -> block.mapColour() != VOID);
            if (y < column.bottom()) continue;
            int roof = hasSky ? y : column.firstFrom(y, block -> block.optics().opacity() == 15);
            boolean roofed = !hasSky && column.at(roof).equals(BEDROCK) && column.isRoof(roof);
            if (roofed) y = column.floorOfTallestCave(roof);
            colours[index] = roofed && y == roof ? SOLID_ROCK : column.colourAt(y);
            heights[index] = y;
            lights[index] =
                    light == null ? UNLIT : Math.max(light.blockAt(column.cell(y)), light.blockAt(column.cell(y + 1)));
        }
    }

    private static boolean isClear(SectionData section) {
        return section.blocks().palette().stream().allMatch(block -> block.mapColour() == VOID);
    }

    private record Column(ChunkData chunk, int index, int bottom) {
        int cell(int y) {
            return y << 8 | index;
        }

        BlockState at(int y) {
            return chunk.block(cell(y));
        }

        /** The highest such block at or below {@code y}, or one below the bottom. */
        int firstFrom(int y, Predicate<BlockState> wanted) {
            int found = y;
            while (found >= bottom && !wanted.test(at(found))) found--;
            return found;
        }

        /** Bedrock with only bedrock or void beneath it is a floor. */
        boolean isRoof(int y) {
            return firstFrom(y, block -> block.mapColour() != VOID && !block.equals(BEDROCK)) >= bottom;
        }

        /** The first cave under a roof is mostly some pocket, and the tallest is where players walk. */
        int floorOfTallestCave(int roof) {
            int floor = roof;
            int tallest = 0;
            int gap = 0;
            for (int y = roof; y >= bottom; y--) {
                if (at(y).mapColour() == VOID) {
                    gap++;
                    continue;
                }
                if (gap > tallest) {
                    tallest = gap;
                    floor = y;
                }
                gap = 0;
            }
            return floor;
        }

        /** Water darkens with its depth, and shows its bed where it is shallow. */
        int colourAt(int y) {
            if (at(y).name().equals("minecraft:lava")) return LAVA;
            int colour = at(y).mapColour();
            if (colour != WATER) return colour;
            int bed = firstFrom(y, block -> block.mapColour() != WATER);
            int depth = Math.min(y - bed, DEEPEST);
            int water = Colours.mix(SHALLOW_WATER, DEEP_WATER, (double) depth / DEEPEST);
            return Colours.mix(water, at(bed).mapColour(), 0.6 / (1 + depth));
        }
    }
}
