package dev.chunkyard.light;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Chunks and edits made of the blocks that are hard to light, with a liking for borders. */
final class RandomBlocks {
    private static final List<BlockState> PASSIVE = parse("""
            air stone water oak_leaves glass tinted_glass ice other:unknown farmland dirt_path
            oak_slab[type=top] oak_slab[type=bottom] oak_slab[type=double] oak_slab[type=top,waterlogged=true]
            oak_stairs[facing=north] oak_stairs[facing=south,half=top] oak_stairs[facing=east,shape=inner_left]
            oak_stairs[facing=west,half=top,shape=outer_right] oak_stairs[facing=west] snow[layers=1] snow[layers=4]
            snow[layers=8] piston[extended=true,facing=east] piston_head[facing=west] lectern""");
    private static final List<BlockState> EMITTERS = parse("""
            torch glowstone lava magma_block redstone_torch sculk_sensor enchanting_table end_portal_frame
            light[level=2] light[level=15] light[level=9,waterlogged=true] furnace[lit=true] soul_lantern""");

    private final Random random;

    RandomBlocks(Random random) {
        this.random = random;
    }

    ChunkData chunk(ChunkPos pos, int minSection, int height) {
        return ChunkData.of(
                pos, minSection, Stream.generate(this::section).limit(height).toList());
    }

    /** Sets a few cells or boxes, from {@code minY} up to {@code endY}. */
    ChunkData edit(ChunkData chunk, int minY, int endY) {
        SortedMap<Integer, BlockState> cells = new TreeMap<>();
        for (int left = 1 + random.nextInt(4); left > 0; left--) {
            BlockState block = random.nextInt(4) == 0 ? BlockState.AIR : block(0.3);
            int size = random.nextBoolean() ? 1 : 16;
            int x = coordinate(), z = coordinate(), y = (random.nextInt(minY, endY) & ~15) + coordinate();
            int width = 1 + random.nextInt(size), depth = 1 + random.nextInt(size), tall = 1 + random.nextInt(size) / 4;
            for (int i = 0; i < width * depth * tall; i++) {
                int cellY = Math.min(endY - 1, y + i / width / depth);
                cells.put(Cells.block(x + i % width, cellY, z + i / width % depth), block);
            }
        }
        return with(chunk, cells);
    }

    static ChunkData with(ChunkData chunk, Map<Integer, BlockState> cells) {
        ChunkEdit.Builder edit = ChunkEdit.builder();
        new TreeMap<>(cells).forEach((cell, block) -> {
            if (!block.equals(chunk.block(cell))) edit.block(cell, chunk.block(cell), block);
        });
        return chunk.with(edit.build());
    }

    private SectionData section() {
        int kind = random.nextInt(8);
        if (kind < 2) return SectionData.EMPTY;
        if (kind == 2) return new SectionData(Paletted.uniform(4096, block(0.1)), SectionData.EMPTY.biomes());
        List<BlockState> palette = new ArrayList<>(List.of(BlockState.AIR, block(1), block(1)));
        for (int size = 4 + random.nextInt(1 << random.nextInt(9)); palette.size() < size; ) palette.add(block(0));
        double filled = kind == 3 ? 0.01 : random.nextDouble();
        int roof = random.nextInt(32);
        short[] indices = new short[4096];
        for (int i = 0; i < indices.length; i++) {
            if (i >> 8 == roof || random.nextDouble() < filled) indices[i] = (short) random.nextInt(3, palette.size());
        }
        for (int left = random.nextInt(4); left > 0; left--) indices[random.nextInt(4096)] = (short) (1 + left % 2);
        return new SectionData(Paletted.pack(palette, indices), SectionData.EMPTY.biomes());
    }

    private BlockState block(double emitterShare) {
        List<BlockState> from = random.nextDouble() < emitterShare ? EMITTERS : PASSIVE;
        return from.get(random.nextInt(from.size()));
    }

    private int coordinate() {
        return random.nextBoolean() ? random.nextInt(16) : 15 * random.nextInt(2);
    }

    private static List<BlockState> parse(String states) {
        return Stream.of(states.split("\\s+")).map(BlockState::parse).toList();
    }
}
