package dev.chunkyard.world;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Gatherers;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LosslessTest {
    private static final int CELL = Cells.block(3, 5, 7);
    private static final BlockState MARKER = BlockState.parse("sea_lantern");

    @TempDir
    Path data;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "overworld-1.20.5",
                "overworld-1.21.8",
                "nether-1.21.8",
                "allblocks-1.20.5",
                "lobby-26.1.2",
                "lobby-1.18.2",
                "unlit-1.21.11",
                "lz4-1.21.11"
            })
    void editingOneBlockOfEachChunkLeavesAllOtherNbtEqual(String name) throws IOException {
        assumeTrue(TestWorlds.find(name).isPresent(), "CHUNKYARD_TEST_WORLDS is not set");
        Path folder =
                TestWorlds.regionFolder(TestWorlds.copy(TestWorlds.find(name).orElseThrow(), data.resolve("worlds/w")));
        Map<ChunkPos, Payload> before = PlainAnvil.read(folder);
        Map<ChunkPos, Decoded.Finished> finished = PlainAnvil.finished(folder, true);
        try (TestStore test = new TestStore(data)) {
            List<Batch.Item> items = new ArrayList<>();
            finished.forEach((pos, found) -> items.add(Batch.Item.of(
                    pos,
                    ChunkEdit.builder()
                            .block(
                                    CELL,
                                    found.chunk().block(CELL),
                                    MARKER,
                                    found.chunk().entities().get(CELL),
                                    found.chunk().entities().get(CELL))
                            .build())));
            for (List<Batch.Item> batch :
                    items.stream().gather(Gatherers.windowFixed(200)).toList()) {
                assertThat(test.save("w", batch.toArray(Batch.Item[]::new)).chunks())
                        .allMatch(part -> part.outcome() == SaveResult.Outcome.MERGED && part.refused().length == 0);
            }
            for (ChunkPos pos : before.keySet()) {
                if (!finished.containsKey(pos)) assertThat(test.load("w", pos)).isInstanceOf(Loaded.Absent.class);
            }
        }
        Map<ChunkPos, Payload> after = PlainAnvil.read(folder);
        assertThat(after.keySet()).isEqualTo(before.keySet());
        for (ChunkPos pos : before.keySet()) {
            if (finished.containsKey(pos)) assertOnlyTheBlockChanged(pos, before.get(pos), after.get(pos));
            else assertThat(after.get(pos).bytes()).isEqualTo(before.get(pos).bytes());
        }
    }

    private static void assertOnlyTheBlockChanged(ChunkPos pos, Payload before, Payload after) throws IOException {
        ChunkData old = ChunkDecoder.finished(before, pos, true).chunk();
        ChunkEdit difference =
                ChunkEdit.between(old, ChunkDecoder.finished(after, pos, true).chunk());
        assertThat(difference.size()).isEqualTo(old.block(CELL).equals(MARKER) ? 0 : 1);
        assertThat(comparable(PlainAnvil.tree(after)))
                .as("chunk %s", pos)
                .isEqualTo(comparable(PlainAnvil.tree(before)));
    }

    /** The tree without light, heightmaps, our notes, and the packed blocks of the edited section. */
    private static CompoundBinaryTag comparable(CompoundBinaryTag chunk) {
        CompoundBinaryTag.Builder sections = CompoundBinaryTag.builder();
        for (BinaryTag tag : chunk.getList("sections")) {
            CompoundBinaryTag section =
                    ((CompoundBinaryTag) tag).remove("SkyLight").remove("BlockLight");
            if (section.size() == 1) continue;
            sections.put(
                    "" + section.getInt("Y"),
                    section.getInt("Y") == CELL >> 12 ? section.remove("block_states") : section);
        }
        return chunk.put("sections", sections.build())
                .remove("Heightmaps")
                .remove("isLightOn")
                .remove("chunkyard");
    }
}
