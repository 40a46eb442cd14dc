package dev.chunkyard.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Data that a release stored must open in every later one. Each fixture is a data folder as that release left it when
 * it was killed: never change one, and add another when a format gets a new version.
 */
class ReleasedFormatsTest {
    private static final UUID CONNECTION = new UUID(1, 2);
    private static final ChunkPos WRITTEN = new ChunkPos(0, 0);
    private static final ChunkPos JOURNALLED = new ChunkPos(-1, 0);
    private static final BlockEntity SIGN = BlockEntity.of(
            null, CompoundBinaryTag.builder().putString("text", "grüße").build());
    private static final Nbt OWNER = Nbt.of(StringBinaryTag.stringBinaryTag("someone"));
    /** The fixture's own time, so that its answers have not expired. */
    private static final InstantSource THEN = InstantSource.fixed(Instant.parse("2027-01-01T00:00:00Z"));

    @TempDir
    Path data;

    @Test
    void formatOneOpensWhole() throws IOException {
        unzip("format-1.zip");
        try (Group store = Group.open(new LocalDisk(), data, Settings.defaults(), THEN, new SimpleMeterRegistry());
                World world = store.catalogue().open("w")) {
            Dimension overworld = world.dimension("");
            for (ChunkPos pos : List.of(WRITTEN, JOURNALLED)) {
                Loaded loaded = store.loads()
                        .load(new Workers.Account(), overworld, List.of(pos))
                        .getFirst();
                Decoded.Finished found = ChunkDecoder.finished(((Loaded.Found) loaded).payload(), pos, true);
                assertThat(found.chunk().block(0).name()).isEqualTo("minecraft:oak_sign");
                assertThat(found.chunk().entities()).containsExactly(Map.entry(0, SIGN));
                assertThat(found.chunk().tags()).containsExactly(Map.entry("owner", OWNER));
                assertThat(found.chunk().section(0).biomes().get(0)).isEqualTo("minecraft:desert");
                assertThat(found.chunk()
                                .provenance()
                                .editedSinceGenerated()
                                .get(0)
                                .cardinality())
                        .isEqualTo(2);
                assertThat(found.light().blockAt(2)).isEqualTo(13);
            }
            assertThat(world.tags()).containsExactly(Map.entry("owner", OWNER));
            assertThat(world.rollbacks()).isEqualTo(1);
            assertThat(store.claims().list())
                    .singleElement()
                    .satisfies(held -> assertThat(
                                    List.of(held.claim().token(), held.claim().holder()))
                            .containsExactly(2L, "holder"));
            Batch retry = new Batch(new Batch.Id(CONNECTION, 3, 1, 1), "shard", 0, List.of(), new byte[0], 0);
            assertThat(store.commits()
                            .save(new Workers.Account(), overworld, retry)
                            .chunks())
                    .hasSize(1);
            assertThat(store.snapshots().list("w"))
                    .singleElement()
                    .satisfies(listed -> assertThat(listed.snapshot().name()).isEqualTo("first"));
        }
        assertThat(data.resolve("quarantine")).doesNotExist();
    }

    private void unzip(String fixture) throws IOException {
        try (var zip = new ZipInputStream(ReleasedFormatsTest.class.getResourceAsStream(fixture))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                Path file = data.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip, file);
            }
        }
    }
}
