package dev.chunkyard.light;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Light passes through the air above and below a short chunk, where it is not stored. These worlds are solid rock with
 * a few openings, since in a bright one other light hides what is lost there.
 */
class MixedHeightsTest {
    private static final BlockState STONE = BlockState.parse("stone");
    private static final BlockState LAMP = BlockState.parse("glowstone");
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    private final LitWorld world = new LitWorld(new LightEngine(), true);

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("light.seeds", 12));
    }

    @ParameterizedTest
    @ValueSource(ints = {-40, 56})
    void aNewChunkOpensAWayRoundTheCornerOfAHigherOrDeeperOne(int y) {
        var corner = new ChunkPos(1, 1);
        world.update(List.of(
                world.put(rock(new ChunkPos(1, 0), 0, 1)),
                world.put(rock(new ChunkPos(0, 1), 0, 1)),
                world.put(RandomBlocks.with(
                        rock(corner, -3, 4),
                        Map.of(Cells.block(1, y, 0), LAMP, Cells.block(0, y, 1), BlockState.AIR)))));
        assertThat(world.light.get(corner).blockAt(Cells.block(0, y, 1))).isZero();
        world.update(List.of(world.put(rock(ORIGIN, 0, 1))));
        assertThat(world.light.get(corner).blockAt(Cells.block(0, y, 1))).isEqualTo(9);
    }

    @Test
    void closingAShaftLeavesTheSkyThatRisesFromADeeperChunkTwoAway() {
        ChunkData deep = rock(new ChunkPos(2, 0), -2, 1);
        deep = RandomBlocks.with(
                RandomBlocks.with(deep, shaft(deep, 1, 8)), Map.of(Cells.block(0, -17, 8), BlockState.AIR));
        ChunkData closed = rock(ORIGIN, 0, 1);
        var between = new ChunkPos(1, 0);
        world.update(List.of(
                world.put(RandomBlocks.with(closed, shaft(closed, 15, 8))),
                world.put(rock(between, 0, 1)),
                world.put(deep)));
        assertThat(world.light.get(between).skyAt(Cells.block(6, -16, 8))).isEqualTo(8);
        world.update(List.of(world.put(closed)));
        assertThat(world.light.get(between).skyAt(Cells.block(6, -16, 8))).isEqualTo(3);
        world.assertEqualsReference("shaft closed");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void arrivalsShaftsAndLampsInAnyOrderEndInTheReferenceLight(int seed) {
        var random = new Random(new SplittableRandom(seed).nextLong());
        List<ChunkPos> places = new ArrayList<>();
        for (int i = 0; i < 12; i++) places.add(new ChunkPos(i % 4 - 2, i / 4 - 1));
        for (int step = 0; step < 16; step++) {
            Collections.shuffle(places, random);
            world.update(places.stream()
                    .limit(step == 0 ? 6 : random.nextInt(1, 3))
                    .map(pos -> world.put(
                            world.blocks.containsKey(pos) ? edited(world.blocks.get(pos), random) : fresh(pos, random)))
                    .toList());
            if (step % 4 == 3) world.assertEqualsReference("seed " + seed + ", step " + step);
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void fourChunksRoundACornerArriveInAnyOrder(int seed) {
        var random = new Random(new SplittableRandom(seed).nextLong());
        List<ChunkData> chunks = new ArrayList<>(List.of(jutting(ORIGIN, random)));
        for (int i = 1; i < 4; i++) chunks.add(rock(new ChunkPos(i % 2, i / 2), 0, 1));
        Collections.shuffle(chunks, random);
        for (int last = 0; last < 4; last++) {
            world.blocks.clear();
            world.light.clear();
            Collections.rotate(chunks, 1);
            for (ChunkData chunk : chunks) world.update(List.of(world.put(chunk)));
            world.assertEqualsReference("seed " + seed + ", order " + last);
        }
    }

    /** Most chunks are alike, so that light is mended and not recomputed. */
    private static ChunkData fresh(ChunkPos pos, Random random) {
        if (random.nextInt(5) == 0) return jutting(pos, random);
        return random.nextBoolean() ? rock(pos, 0, 1) : edited(rock(pos, 0, 1), random);
    }

    /** A deeper or higher chunk, with caves at its corners where it juts out. */
    private static ChunkData jutting(ChunkPos pos, Random random) {
        boolean deep = random.nextInt(3) > 0;
        ChunkData chunk = deep ? rock(pos, -3, 1) : rock(pos, 0, 4);
        Map<Integer, BlockState> cells = shaft(chunk, 1 + 13 * random.nextInt(2), 1 + 13 * random.nextInt(2));
        for (int left = 120; left > 0; left--) {
            int y = (deep ? -42 : 38) + random.nextInt(20);
            cells.put(Cells.block(nearEdge(random), y, nearEdge(random)), left % 10 == 0 ? LAMP : BlockState.AIR);
        }
        return RandomBlocks.with(chunk, cells);
    }

    private static ChunkData edited(ChunkData chunk, Random random) {
        int x = nearEdge(random), z = nearEdge(random);
        return switch (random.nextInt(4)) {
            case 0 -> rock(chunk.pos(), chunk.minSection(), chunk.endSection());
            case 1 -> {
                int y = random.nextBoolean() ? chunk.minSection() * 16 : chunk.endSection() * 16 - 1;
                yield RandomBlocks.with(chunk, Map.of(Cells.block(x, y, z), LAMP));
            }
            default -> RandomBlocks.with(chunk, shaft(chunk, x, z));
        };
    }

    private static int nearEdge(Random random) {
        return random.nextInt(-2, 2) & 15;
    }

    private static Map<Integer, BlockState> shaft(ChunkData chunk, int x, int z) {
        Map<Integer, BlockState> cells = new HashMap<>();
        for (int y = chunk.minSection() * 16; y < chunk.endSection() * 16; y++)
            cells.put(Cells.block(x, y, z), BlockState.AIR);
        return cells;
    }

    private static ChunkData rock(ChunkPos pos, int minSection, int endSection) {
        var stone = new SectionData(Paletted.uniform(Paletted.BLOCKS, STONE), SectionData.EMPTY.biomes());
        return ChunkData.of(pos, minSection, Collections.nCopies(endSection - minSection, stone));
    }
}
