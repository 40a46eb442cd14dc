package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Heightmaps and light, which an encoded chunk gets anew. */
class DerivedDataTest {
    private static final ChunkPos POS = new ChunkPos(1, -1);
    private static final int CELL = Cells.block(3, 5, 7);

    @ParameterizedTest
    @ValueSource(strings = {"overworld-1.21.8", "nether-1.21.8", "lobby-26.1.2"})
    void recomputedHeightmapsAndRewrittenLightEqualTheGames(String name) throws IOException {
        int same = 0;
        var chunks = GameWorlds.finished(name).values();
        for (Decoded.Finished found : chunks) {
            ChunkData chunk = found.chunk();
            ChunkData edited = chunk.with(ChunkEdit.builder()
                    .block(CELL, chunk.block(CELL), chunk.block(CELL))
                    .build());
            Decoded.Finished again = ChunkDecoder.finished(
                    ChunkEncoder.encode(edited, found.light()), chunk.pos(), GameWorlds.hasSky(name));
            if (found.light() != null)
                assertThat(again.light().hash()).isEqualTo(found.light().hash());
            if (Heightmaps.stored(again.chunk()).entrySet().stream()
                    .allMatch(map -> Arrays.equals(
                            map.getValue(), Heightmaps.stored(chunk).get(map.getKey())))) same++;
        }
        // The game leaves a few heightmaps stale.
        assertThat(same).isPositive().isGreaterThanOrEqualTo(chunks.size() * 98 / 100);
    }

    @ParameterizedTest
    @CsvSource({
        "stone, 6, 6, 6, 6",
        "oak_leaves, 6, 6, 6, 0",
        "water, 6, 0, 6, 6",
        "torch, 6, 0, 0, 0",
        "tube_coral, 6, 0, 6, 6",
        "tube_coral[waterlogged=false], 6, 0, 0, 0",
        "cave_air, 0, 0, 0, 0"
    })
    void eachHeightmapCountsItsOwnBlocks(String block, int surface, int floor, int motion, int motionButLeaves) {
        ChunkData chunk = ChunkData.of(POS, 0, Collections.nCopies(16, SectionData.EMPTY))
                .with(ChunkEdit.builder()
                        .block(Cells.block(0, 5, 0), BlockState.AIR, BlockState.parse(block))
                        .build());
        var maps = Heightmaps.stored(ChunkDecoder.finished(ChunkEncoder.encode(chunk, null), POS, true)
                .chunk());
        assertThat(Stream.of("WORLD_SURFACE", "OCEAN_FLOOR", "MOTION_BLOCKING", "MOTION_BLOCKING_NO_LEAVES")
                        .map(name -> (int) maps.get(name)[0]))
                .containsExactly(surface, floor, motion, motionButLeaves);
    }

    @Property(tries = 100, seed = "1")
    void heightmapsAgreeWithAPlainSearchAtAnyWidthOfPalette(@ForAll long seed) {
        var random = new Random(seed);
        ChunkData chunk = ChunkData.of(
                POS, 0, Stream.generate(() -> layers(random)).limit(3).toList());
        var maps = Heightmaps.stored(ChunkDecoder.finished(ChunkEncoder.encode(chunk, null), POS, true)
                .chunk());
        for (int map = 0; map < 4; map++) {
            long[] expected = new long[26];
            for (int column = 0; column < 256; column++) {
                int height = 48;
                while (height > 0 && (chunk.block(((height - 1) << 8) | column).heightmapBits() & (1 << map)) == 0)
                    height--;
                expected[column / 10] |= (long) height << (column % 10 * 6);
            }
            assertThat(maps.get(Heightmaps.NAMES.get(map))).isEqualTo(expected);
        }
    }

    /** Long runs of one block, mostly of air or water. Equal palette entries make the indices wider. */
    private static SectionData layers(Random random) {
        List<BlockState> kinds = Stream.of("air", "air", "air", "water", "water", "torch", "oak_leaves", "stone")
                .map(BlockState::parse)
                .toList();
        List<BlockState> palette = Stream.generate(() -> kinds.get(random.nextInt(kinds.size())))
                .limit(1 << random.nextInt(8))
                .toList();
        short[] indices = new short[Paletted.BLOCKS];
        for (int cell = 0; cell < indices.length; cell += 1 + random.nextInt(150))
            Arrays.fill(indices, cell, indices.length, (short) random.nextInt(palette.size()));
        return new SectionData(Paletted.pack(palette, indices), SectionData.EMPTY.biomes());
    }

    @Property(tries = 300, seed = "1")
    void anyLightReadsBackWhicheverArraysAreLeftOut(@ForAll long seed, @ForAll boolean hasSky) {
        var random = new Random(seed);
        var stone = new SectionData(
                Paletted.uniform(Paletted.BLOCKS, BlockState.parse("stone")), SectionData.EMPTY.biomes());
        ChunkData chunk = ChunkData.of(
                POS,
                -2,
                Stream.generate(() -> random.nextBoolean() ? stone : SectionData.EMPTY)
                        .limit(4)
                        .toList());
        var light = new ChunkLight(-3, hasSky, sixSections(random), sixSections(random));
        ChunkLight read = ChunkDecoder.finished(ChunkEncoder.encode(chunk, light), POS, hasSky)
                .light();
        for (int y = -4; y < 4; y++) {
            assertThat(read.sky(y)).as("sky light of section %d", y).isEqualTo(light.sky(y));
            assertThat(read.block(y)).as("block light of section %d", y).isEqualTo(light.block(y));
        }
    }

    private static byte[][] sixSections(Random random) {
        byte[][] sections = new byte[6][];
        for (int i = 0; i < sections.length; i++) {
            sections[i] = (random.nextBoolean() ? ChunkLight.DARK : ChunkLight.BRIGHT).clone();
            // The first 128 bytes are the bottom row, which a missing section below repeats.
            if (random.nextInt(3) == 0) sections[i][random.nextInt(256)] = 0x37;
        }
        return sections;
    }
}
