package dev.chunkyard.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.crash.QuietLog;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.log.Journal;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.state.QuarantinedSaves;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The fixture is the data folder of a 0.1.0 server process that was killed. Its journal has a region's header, saves, a
 * deletion, claims and answers, from both sides of a checkpoint.
 */
@ExtendWith(QuietLog.class)
class MigrationTest {
    private static final Path DATA = Path.of("/srv/data").toAbsolutePath();
    private static final UUID CONNECTION = new UUID(1, 2);
    private static final Settings SETTINGS =
            new Settings(1, 64 << 20, 256, Duration.ofDays(1), 1L << 30, 0, 1, Duration.ofDays(1));

    /** The fixture's own day, so that its answers have not expired. */
    private static final InstantSource THEN = InstantSource.fixed(Instant.parse("2027-01-01T12:00:00Z"));

    @Test
    void itOpensWholeWhereverItsMigrationCrashes() throws IOException {
        SimulatedDisk disk = fixture();
        List<SimulatedDisk> moments = Collections.synchronizedList(new ArrayList<>());
        disk.hook((call, _) -> {
            if (call.changesTheDisk()) moments.add(disk.afterKill());
        });
        try (Group group = open(disk)) {
            disk.hook((_, _) -> {});
            assertWhole(group, disk);
        }
        assertThat(moments).hasSizeGreaterThan(50);
        moments.add(disk);
        for (int i = 0; i < moments.size(); i++) {
            for (SimulatedDisk crashed : List.of(
                    moments.get(i).afterKill(),
                    moments.get(i).afterPowerLoss(i),
                    moments.get(i).afterPowerLoss(i + 1000))) {
                SimulatedDisk again;
                try (Group group = open(crashed)) {
                    again = crashed.afterPowerLoss(i);
                    assertWhole(group, crashed);
                }
                try (Group group = open(again)) {
                    assertWhole(group, again);
                }
            }
        }
    }

    @Test
    void theOlderReleaseCannotOpenItAfterwards() throws IOException {
        SimulatedDisk disk = fixture();
        open(disk).close();
        assertThatThrownBy(() -> Journal.readOld(new Volume(disk), DATA.resolve("journal"), 1, _ -> {}))
                .hasMessageContaining("needs a newer Chunkyard");
    }

    @Test
    void aSaveInItsQuarantineIsStillKept() throws IOException {
        SimulatedDisk disk = fixture();
        List<byte[]> saves = new ArrayList<>();
        Journal.readOld(new Volume(disk), DATA.resolve("journal"), 1, record -> {
            if (record[0] == 1) saves.add(record);
        });
        Path folder = DATA.resolve("quarantine/journal");
        disk.put(folder.resolve("0123.record"), saves.getLast());
        try (Group group = open(disk);
                World isle = group.catalogue().open("isle")) {
            assertThat(disk.list(folder)).singleElement().asString().endsWith(".save");
            assertThat(new QuarantinedSaves(group.volume(), DATA)
                            .missedBy(isle.dimension(""), Set.of(new ChunkPos(0, 0))))
                    .hasSize(1);
        }
    }

    /** In this fixture b is a copy of a's folder, with its id. Both had saves before and after a checkpoint. */
    @Test
    void foldersThatSharedAnIdEachGetTheirOwnSavesWhereverItCrashes() throws IOException {
        SimulatedDisk disk = fixture("copied-0.1.0.zip");
        List<SimulatedDisk> crashes = Collections.synchronizedList(new ArrayList<>());
        disk.hook((call, _) -> {
            if (call.changesTheDisk()) crashes.addAll(List.of(disk.afterKill(), disk.afterPowerLoss(crashes.size())));
        });
        try (var _ = open(disk)) {
            disk.hook((_, _) -> {});
        }
        crashes.add(disk);
        for (SimulatedDisk crashed : crashes) {
            try (Group group = open(crashed)) {
                assertThat(row(group, "a")).containsExactly("stone", "gold_block", "air", "iron_block", "air");
                assertThat(row(group, "b")).containsExactly("stone", "air", "diamond_block", "air", "sand");
            }
            assertThat(crashed.stat(DATA.resolve("quarantine"))).isNull();
        }
    }

    private static List<String> row(Group group, String name) throws IOException {
        try (World world = group.catalogue().open(name)) {
            Decoded.Finished chunk = load(group, world, 0);
            return Stream.of(1, 2, 3, 4, 5)
                    .map(x -> chunk.chunk().block(Cells.block(x, 1, 1)).name().replace("minecraft:", ""))
                    .toList();
        }
    }

    private static void assertWhole(Group group, SimulatedDisk disk) throws IOException {
        assertThat(group.catalogue().names()).containsExactly("isle", "w");
        assertThat(disk.stat(DATA.resolve("quarantine"))).isNull();
        assertThat(group.snapshots().list("w"))
                .extracting(listed -> listed.snapshot().cause())
                .containsExactly(Snapshot.Cause.MANUAL, Snapshot.Cause.ROLLBACK);
        assertThat(group.claims().list())
                .extracting(held -> held.claim().token() + " "
                        + held.claim().world().name() + " " + (held.claim().area() != null))
                .containsExactly("1 w true", "2 isle false");
        try (World world = group.catalogue().open("w");
                World isle = group.catalogue().open("isle")) {
            Decoded.Finished chunk = load(group, world, 0);
            assertThat(Stream.of(0, 1, 2).map(cell -> chunk.chunk().block(cell).name()))
                    .containsExactly("minecraft:stone", "minecraft:air", "minecraft:glowstone");
            assertThat(load(group, world, -1).chunk().block(0).name()).isEqualTo("minecraft:gold_block");
            assertThat(load(group, world, -1).light().blockAt(256 + 15)).isEqualTo(11);
            assertThat(load(group, isle, 0).chunk().block(0).name()).isEqualTo("minecraft:sand");
            assertThat(world.tags()).containsOnlyKeys("owner");
            assertThat(world.rollbacks()).isEqualTo(1);
            // The first was answered before the checkpoint, and the fifth was a conflict.
            assertThat(retry(group, world, 1).chunks()).hasSize(1);
            assertThat(retry(group, world, 4).chunks()).hasSize(2);
            assertThat(retry(group, world, 5).chunks().getFirst().refused()).isNotEmpty();
        }
        assertThat(group.machine().cut().image().getLastClaimToken()).isEqualTo(3);
    }

    private static SaveResult retry(Group group, World world, long sequence) throws IOException {
        return group.commits()
                .save(
                        new Workers.Account(),
                        world.dimension(""),
                        new Batch(new Batch.Id(CONNECTION, sequence, 1, 1), "shard", 0, List.of(), new byte[0], 0));
    }

    private static Decoded.Finished load(Group group, World world, int x) throws IOException {
        ChunkPos pos = new ChunkPos(x, 0);
        Loaded loaded = group.loads()
                .load(new Workers.Account(), world.dimension(""), List.of(pos))
                .getFirst();
        return ChunkDecoder.finished(((Loaded.Found) loaded).payload(), pos, true);
    }

    private static Group open(SimulatedDisk disk) throws IOException {
        return Group.open(disk, DATA, SETTINGS, THEN, new CompositeMeterRegistry());
    }

    private static SimulatedDisk fixture() throws IOException {
        return fixture("killed-0.1.0.zip");
    }

    private static SimulatedDisk fixture(String name) throws IOException {
        SimulatedDisk disk = new SimulatedDisk();
        try (var zip = new ZipInputStream(MigrationTest.class.getResourceAsStream(name))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; )
                disk.put(DATA.resolve(entry.getName()), zip.readAllBytes());
        }
        return disk;
    }
}
