package dev.chunkyard.light;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Optics;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Strips the light from worlds that the game wrote, and computes it again. */
class RealWorldLightTest {
    @ParameterizedTest
    @CsvSource({
        "overworld-1.20.5, true, 58",
        "overworld-1.21.8, true, 52",
        "nether-1.21.8, false, 0",
        "allblocks-1.20.5, true, 0",
        "lobby-26.1.2, true, 0"
    })
    void innerChunksKeepTheRuleAndEqualWhatTheGameStored(String name, boolean hasSky, int stale) throws IOException {
        Optional<Path> folder = TestWorlds.find(name);
        assumeTrue(folder.isPresent(), "needs CHUNKYARD_TEST_WORLDS");
        Path regions = TestWorlds.regionFolder(folder.orElseThrow());
        var stored = PlainAnvil.finished(regions, hasSky);
        var payloads = PlainAnvil.read(regions);
        // The game's light also where a server would not trust it.
        stored.replaceAll(
                (pos, chunk) -> chunk.light() != null ? chunk : ChunkDecoder.finished(payloads.get(pos), pos, hasSky));
        var world = new LitWorld(new LightEngine(), hasSky);
        stored.forEach((pos, chunk) -> world.blocks.put(pos, chunk.chunk()));
        stored.keySet().stream()
                .map(LightChange.Recomputed::new)
                .collect(Collectors.groupingBy(
                        c -> new ChunkPos(c.pos().x() >> 3, c.pos().z() >> 3)))
                .values()
                .forEach(world::update);

        long cells = 0, different = 0, broken = 0;
        for (Decoded.Finished chunk : stored.values()) {
            ChunkPos pos = chunk.chunk().pos();
            ChunkLight game = chunk.light();
            if (game == null || !stored.keySet().containsAll(pos.around(1))) continue;
            ChunkLight ours = world.light.get(pos);
            for (int y = chunk.chunk().minSection(); y < chunk.chunk().endSection(); y++) {
                cells += 4096;
                different += differences(ours, game, y);
                broken += breaches(world, pos, y, false) + (hasSky ? breaches(world, pos, y, true) : 0);
            }
        }
        System.out.printf("%s: %,d of %,d cells differ from the game's%n", name, different, cells);
        assertThat(cells).isGreaterThan(10_000_000);
        assertThat(broken).isZero();
        assertThat(different).isLessThanOrEqualTo(stale);
    }

    private static long differences(ChunkLight a, ChunkLight b, int y) {
        if (Arrays.equals(a.sky(y), b.sky(y)) && Arrays.equals(a.block(y), b.block(y))) return 0;
        return IntStream.range(y << 12, (y + 1) << 12)
                .filter(cell -> a.skyAt(cell) != b.skyAt(cell) || a.blockAt(cell) != b.blockAt(cell))
                .count();
    }

    /** How many cells of a section are not at the level that their block and their six neighbours give them. */
    private static int breaches(LitWorld world, ChunkPos pos, int y, boolean sky) {
        int[] dx = {-1, 1, 0, 0, 0, 0, 0}, dy = {0, 0, -1, 1, 0, 0, 0}, dz = {0, 0, 0, 0, -1, 1, 0};
        int self = 6;
        ChunkData[] chunks = new ChunkData[7];
        byte[][] levels = new byte[7][];
        for (int face = 0; face < 7; face++) {
            ChunkPos at = pos.offset(dx[face], dz[face]);
            chunks[face] = world.blocks.get(at);
            levels[face] = sky
                    ? world.light.get(at).sky(y + dy[face])
                    : world.light.get(at).block(y + dy[face]);
        }
        if (chunks[self].section(y).isAir()
                && isPlain(levels, sky, chunks[self].section(y + 1).isAir())) return 0;
        int breaches = 0;
        for (int cell = 0; cell < 4096; cell++) {
            Optics optics = chunks[self].block((y << 12) | cell).optics();
            int expected = sky ? 0 : optics.emission();
            for (int face = 0; face < 6 && optics.opacity() < 15; face++) {
                int nx = (cell & 15) + dx[face], ny = (cell >> 8) + dy[face], nz = ((cell >> 4) & 15) + dz[face];
                int side = ((nx | ny | nz) & ~15) == 0 ? self : face;
                int next = (((y << 4) + ny) << 8) | ((nz & 15) << 4) | (nx & 15);
                int level = ChunkLight.level(levels[side], next & 4095);
                if (level <= expected) continue;
                Optics from = chunks[side].block(next).optics();
                expected = Math.max(expected, ReferenceLight.passed(level, from, face ^ 1, optics, sky));
            }
            if (expected != ChunkLight.level(levels[self], cell)) breaches++;
        }
        return breaches;
    }

    /** Air keeps the rule if it is dark among dark sections, or in full sky light under air that is too. */
    private static boolean isPlain(byte[][] levels, boolean sky, boolean underAir) {
        byte[] plain = sky ? ChunkLight.BRIGHT : ChunkLight.DARK;
        return (underAir || !sky) && Stream.of(levels).allMatch(section -> Arrays.equals(section, plain));
    }
}
