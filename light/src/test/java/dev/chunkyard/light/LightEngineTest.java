package dev.chunkyard.light;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Optics;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.testkit.Terrain;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LightEngineTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    private final LightEngine engine = new LightEngine();
    private final LitWorld world = new LitWorld(engine, true);

    @Test
    void theGameHasOnlyTheOpacitiesThatTheEngineKnows() {
        assertThat(BlockTable.optics()).extracting(Optics::opacity).containsOnly(0, 1, 15);
    }

    @Test
    void hillsThatArriveOneByOneGetTheReferenceLight() {
        ORIGIN.around(1).forEach(pos -> world.update(List.of(world.put(Terrain.hills(pos)))));
        world.assertEqualsReference("hills");
    }

    @Test
    void aTorchAtABorderLightsTheNeighbourAndLeavesNoTrace() {
        arrive(2, Terrain::flat);
        ChunkPos east = ORIGIN.offset(1, 0);
        long dark = world.light.get(east).hash();

        set(15, 0, 8, "torch");
        assertThat(world.light.get(east).blockAt(Cells.block(16, 0, 8))).isEqualTo(13);
        assertThat(world.read).isSubsetOf(ORIGIN.around(1)).doesNotContain(ORIGIN.offset(-1, 0));

        set(15, 0, 8, "air");
        assertThat(world.light.get(east).hash()).isEqualTo(dark);
    }

    @Test
    void anEditThatLightCannotSeeReadsNoNeighbour() {
        arrive(1, Terrain::flat);
        assertThat(set(0, -1, 0, "dirt")).isEmpty();
        assertThat(world.read).containsExactly(ORIGIN);
    }

    @Test
    void twoHalfCoveredFacesTogetherStopLight() {
        arrive(0, Terrain::flat);
        set(4, -20, 8, "torch");
        set(5, -20, 8, "oak_slab[type=top]");
        set(6, -20, 8, "oak_slab[type=top]");
        assertThat(world.light.get(ORIGIN).blockAt(Cells.block(6, -20, 8))).isEqualTo(12);
        set(6, -20, 8, "oak_slab[type=bottom]");
        assertThat(world.light.get(ORIGIN).blockAt(Cells.block(6, -20, 8))).isZero();
    }

    @Test
    void skyThatFallsOutOfAShortChunkLightsADeeperNeighbour() {
        var stone = new SectionData(Paletted.uniform(4096, BlockState.parse("stone")), SectionData.EMPTY.biomes());
        var air = SectionData.EMPTY;
        ChunkPos east = ORIGIN.offset(1, 0);
        world.update(List.of(
                world.put(ChunkData.of(ORIGIN, 0, List.of(stone))),
                world.put(ChunkData.of(east, -4, List.of(air, stone, air, air, air)))));
        for (int y = 0; y < 16; y++) set(6, y, 8, "air");
        assertThat(world.light.get(east).skyAt(Cells.block(16, -60, 8))).isEqualTo(5);
        set(6, 15, 8, "stone");
        world.assertEqualsReference("shaft closed");
    }

    @Test
    void aLargeEditIsRecomputed() {
        arrive(3, Terrain::hills);
        world.update(
                ORIGIN.around(2).stream().map(Terrain::flat).map(world::put).toList());
        assertThat(world.read).containsAll(ORIGIN.around(4));
        world.assertEqualsReference("flattened");
    }

    @Test
    void recomputingLeavesTheNeighboursAlone() {
        arrive(1, Terrain::flat);
        world.put(RandomBlocks.with(world.blocks.get(ORIGIN), Map.of(Cells.block(0, 0, 0), BlockState.parse("torch"))));
        assertThat(world.update(List.of(new LightChange.Recomputed(ORIGIN)))).containsOnlyKeys(ORIGIN);
        assertThat(world.update(List.of(new LightChange.Recomputed(ORIGIN)))).isEmpty();
    }

    @Test
    void chunksTooTallToLightTogetherAreLitInParts() {
        short[] indices = new short[4096];
        Arrays.fill(indices, 1, indices.length, (short) 1);
        var lamp = Stream.of("glowstone", "stone", "air").map(BlockState::parse).toList();
        indices[Cells.block(15, 0, 0)] = 2;
        var section = new SectionData(Paletted.pack(lamp, indices), SectionData.EMPTY.biomes());
        world.update(IntStream.range(0, 10)
                .mapToObj(i -> ChunkData.of(new ChunkPos(i % 5, i / 5), -127, Collections.nCopies(254, section)))
                .map(world::put)
                .toList());
        world.assertEqualsReference("tall");
    }

    @Test
    void theEngineIsSoundAfterAnyReadFails() {
        arrive(1, Terrain::hills);
        ChunkData before = world.blocks.get(ORIGIN);
        ChunkData after = RandomBlocks.with(before, Map.of(Cells.block(8, 90, 8), BlockState.parse("glowstone")));
        for (ChunkPos unreadable :
                ORIGIN.around(1).stream().filter(p -> p.x() * p.z() == 0).toList()) {
            LightView view = pos -> {
                if (pos.equals(unreadable)) throw new IllegalStateException("unreadable");
                return new LightView.Column(pos.equals(ORIGIN) ? after : world.blocks.get(pos), world.light.get(pos));
            };
            assertThatThrownBy(() -> engine.update(view, true, List.of(new LightChange.Edited(ORIGIN, before))))
                    .hasMessage("unreadable");
            assertThat(world.update(List.of(new LightChange.Distrusted(ORIGIN))))
                    .isEmpty();
        }
    }

    private void arrive(int radius, Function<ChunkPos, ChunkData> terrain) {
        world.update(ORIGIN.around(radius).stream().map(terrain).map(world::put).toList());
    }

    private Map<ChunkPos, ?> set(int x, int y, int z, String block) {
        var cells = Map.of(Cells.block(x, y, z), BlockState.parse(block));
        return world.update(List.of(world.put(RandomBlocks.with(world.blocks.get(ORIGIN), cells))));
    }
}
