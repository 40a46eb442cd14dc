package dev.chunkyard.light;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random histories of a small world around a region's corner. {@code -Dlight.seeds=N} tries more of them. */
class LightPropertiesTest {
    private static final LightEngine ENGINE = new LightEngine();

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("light.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void editsAndArrivalsInAnyOrderEndInTheReferenceLight(int seed) {
        var history = new History(seed, false);
        for (int step = 0; step < 10; step++) {
            history.step();
            history.world.assertEqualsReference("seed " + seed + ", step " + step);
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void chunksOfDifferentAndGrowingHeightsGetTheReferenceLight(int seed) {
        var history = new History(seed, true);
        for (int step = 0; step < 6; step++) {
            history.step();
            history.world.assertEqualsReference("seed " + seed + ", step " + step);
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void nonsenseInStoredLightIsSurvivedAndMendedByDistrust(int seed) {
        var history = new History(seed, false);
        history.step();
        history.world.light.replaceAll((_, light) -> noise(light, history.random));
        for (int step = 0; step < 4; step++) history.step();
        history.world.update(
                Stream.of(new ChunkPos(-1, -1), new ChunkPos(-1, 0), new ChunkPos(0, -1), new ChunkPos(0, 0))
                        .map(LightChange.Distrusted::new)
                        .toList());
        history.world.assertEqualsReference("seed " + seed);
    }

    private static ChunkLight noise(ChunkLight like, Random random) {
        byte[][] sky = new byte[like.endSection() - like.minSection()][ChunkLight.SECTION_BYTES];
        byte[][] block = new byte[sky.length][ChunkLight.SECTION_BYTES];
        Stream.concat(Stream.of(sky), Stream.of(block)).forEach(random::nextBytes);
        return new ChunkLight(like.minSection(), like.hasSky(), sky, block);
    }

    private static final class History {
        final Random random;
        final LitWorld world;
        private final RandomBlocks blocks;
        private final boolean ragged;
        private final int minSection;
        private final int height;
        private final List<ChunkPos> places = new ArrayList<>();

        History(int seed, boolean ragged) {
            this.ragged = ragged;
            random = new Random(new SplittableRandom(seed).nextLong());
            blocks = new RandomBlocks(random);
            world = new LitWorld(ENGINE, seed % 4 != 3);
            minSection = random.nextInt(-4, 2);
            height = random.nextInt(1, 4);
            for (int i = 0; i < 16; i++) places.add(new ChunkPos(i % 4 - 2, i / 4 - 2));
        }

        void step() {
            Collections.shuffle(places, random);
            int count = world.blocks.isEmpty() ? 11 : 1 + random.nextInt(random.nextBoolean() ? 1 : 6);
            world.update(places.stream().limit(count).map(this::change).toList());
        }

        private LightChange change(ChunkPos pos) {
            ChunkData old = world.blocks.get(pos);
            int slack = ragged && random.nextInt(4) == 0 ? 2 : 0;
            if (old == null) {
                return world.put(
                        blocks.chunk(pos, minSection - random.nextInt(slack + 1), height + random.nextInt(slack + 1)));
            }
            int kind = random.nextInt(40);
            if (kind == 0) return new LightChange.Recomputed(pos);
            LightChange edit = world.put(
                    kind < 4
                            ? blocks.chunk(pos, old.minSection(), old.sections().size())
                            : blocks.edit(old, (old.minSection() - slack) * 16, (old.endSection() + slack) * 16));
            if (kind != 4) return edit;
            world.light.remove(pos);
            return new LightChange.Distrusted(pos);
        }
    }
}
