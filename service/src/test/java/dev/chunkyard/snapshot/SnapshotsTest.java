package dev.chunkyard.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.IntBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotsTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    @TempDir
    Path data;

    private volatile Instant now = Instant.parse("2026-03-02T00:00:00Z");
    private TestStore test;
    private Snapshots snapshots;

    @BeforeEach
    void open() throws IOException {
        test = new TestStore(new LocalDisk(), data, Settings.defaults(), () -> now);
        snapshots = test.store.snapshots();
    }

    @AfterEach
    void close() throws IOException {
        test.close();
    }

    /** Each shard counts up in a tag of four chunks in four regions, which all shards share. */
    @Test
    void underFourWritingShardsASnapshotHoldsEachBatchWholeAndEveryAnsweredOne() throws Exception {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        List<ChunkPos> corners = List.of(ORIGIN, new ChunkPos(-1, 0), new ChunkPos(0, -1), new ChunkPos(-1, -1));
        AtomicIntegerArray answered = new AtomicIntegerArray(4);
        AtomicBoolean stop = new AtomicBoolean();
        Map<Snapshot, int[]> taken = new LinkedHashMap<>();
        try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
            List<Future<Object>> shards = IntStream.range(0, 4)
                    .mapToObj(shard -> threads.submit(() -> {
                        for (int n = 1; !stop.get(); n++) {
                            ChunkEdit edit = ChunkEdit.builder()
                                    .block(Cells.block(shard, 5, 0), lamp(n - 1), lamp(n))
                                    .tag("shard" + shard, n == 1 ? null : number(n - 1), number(n))
                                    .build();
                            test.save(
                                    "w",
                                    corners.stream()
                                            .map(pos -> Batch.Item.of(pos, edit))
                                            .toArray(Batch.Item[]::new));
                            answered.set(shard, n);
                        }
                        return null;
                    }))
                    .toList();
            try {
                int[] before = new int[4];
                for (int i = 0; i < 12; i++) {
                    int[] last = before;
                    await().pollInterval(Duration.ofMillis(1))
                            .until(() -> IntStream.range(0, 4).allMatch(shard -> answered.get(shard) > last[shard]));
                    before = IntStream.range(0, 4).map(answered::get).toArray();
                    taken.put(take("w", "s" + i), before);
                }
            } finally {
                stop.set(true);
            }
            for (Future<?> shard : shards) shard.get();
        }

        for (var entry : taken.entrySet()) {
            String copy = entry.getKey().name();
            snapshots.restore(entry.getKey(), copy);
            Map<String, Nbt> counts = test.chunk(copy, ORIGIN).chunk().tags();
            for (int shard = 0; shard < 4; shard++) {
                int n = ((IntBinaryTag) counts.get("shard" + shard).parse()).value();
                assertThat(n).isGreaterThanOrEqualTo(entry.getValue()[shard]);
                for (ChunkPos pos : corners) {
                    Decoded.Finished chunk = test.chunk(copy, pos);
                    assertThat(chunk.chunk().tags()).isEqualTo(counts);
                    assertThat(chunk.chunk().block(Cells.block(shard, 5, 0))).isEqualTo(lamp(n));
                    assertThat(chunk.light().blockAt(Cells.block(shard, 5, 0)) == 15)
                            .isEqualTo(n % 2 == 1);
                }
            }
        }
    }

    @Test
    void aSnapshotSharesEachFileUntilThatOneChanges() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 3, Terrain::flat);
        Snapshot snapshot = take("w", "s");
        test.set("w", 56, 5, 56, "stone");
        test.store.checkpoints().run();

        try (Snapshots.Reading reading = snapshots.read(snapshot)) {
            assertThat(Files.isSameFile(
                            reading.folder().resolve("region/r.-1.-1.mca"),
                            data.resolve("worlds/w/region/r.-1.-1.mca")))
                    .isTrue();
            assertThat(PlainAnvil.finished(reading.folder().resolve("region"), true)
                            .get(new ChunkPos(3, 3))
                            .chunk()
                            .block(Cells.block(56, 5, 56)))
                    .isEqualTo(BlockState.AIR);
            assertThatThrownBy(() -> snapshots.delete(snapshot)).hasMessageContaining("being exported");
        }
        snapshots.delete(snapshot);
        assertThat(data.resolve("snapshots")).isEmptyDirectory();
    }

    @Test
    void snapshotsFollowARenameAndOutliveTheirWorldAndARestart() throws IOException {
        Terrain.write(data.resolve("worlds/old"), 0, Terrain::flat);
        test.set("old", 1, 1, 1, "gold_block");
        take("old", "s");
        try (World world = test.store.catalogue().open("old")) {
            test.store.admin().rename(world, "new");
        }
        try (World world = test.store.catalogue().open("new")) {
            test.store.admin().delete(world);
        }
        close();
        open();

        assertThat(snapshots.worlds()).containsExactly("new");
        snapshots.restore(snapshots.find("new", "s"), "new");
        assertThat(test.chunk("new", ORIGIN).chunk().block(Cells.block(1, 1, 1)))
                .isEqualTo(BlockState.parse("gold_block"));
        assertThat(snapshots.list("new"))
                .extracting(Snapshots.Listed::worldDeleted)
                .containsExactly(true);
        assertThatThrownBy(() -> take("new", "S")).hasMessageContaining("already");
    }

    @ParameterizedTest
    @ValueSource(strings = {"running", "stopped", "renamed", "deleted"})
    void aCopyOfAFolderBecomesAWorldOfItsOwn(String original) throws IOException {
        Terrain.write(data.resolve("worlds/a"), 0, Terrain::flat);
        UUID id = take("a", "s").worldId();
        try (Stream<Path> files = Files.walk(data.resolve("worlds/a"))) {
            for (Path file : files.toList())
                Files.copy(
                        file,
                        data.resolve("worlds/b")
                                .resolve(data.resolve("worlds/a").relativize(file)));
        }
        try (World a = test.store.catalogue().open("a")) {
            if (original.equals("renamed")) test.store.admin().rename(a, "c");
            if (original.equals("deleted")) test.store.admin().delete(a);
        }
        if (!original.equals("running")) {
            close();
            open();
        }
        assertThat(names("b")).isEmpty();
        assertThat(take("b", "t").worldId()).isNotEqualTo(id);
        close();
        open();
        assertThat(names("b")).containsExactly("t");
        assertThat(names(original.equals("renamed") ? "c" : "a")).containsExactly("s");
    }

    @Test
    void aFolderThatIsRenamedByHandKeepsItsSnapshots() throws IOException {
        test.store.admin().create("a");
        take("a", "s");
        close();
        Files.move(data.resolve("worlds/a"), data.resolve("worlds/b"));
        open();
        assertThat(names("b")).containsExactly("s");
        assertThat(take("b", "t").worldId()).isEqualTo(snapshots.find("b", "s").worldId());
    }

    @Test
    void anUnreadableSnapshotHidesNoOtherAndIsNotRemoved() throws IOException {
        test.store.admin().create("w");
        Path broken = data.resolve("snapshots")
                .resolve(take("w", "broken").worldId().toString())
                .resolve("broken");
        take("w", "sound");
        Files.writeString(broken.resolve(WorldNotes.SNAPSHOT_FILE), "{\"format\": 2}");
        close();
        open();

        assertThat(names("w")).containsExactly("sound");
        snapshots.delete(snapshots.find("w", "sound"));
        assertThat(broken).isNotEmptyDirectory();
    }

    @Test
    void theScheduleKeepsTheLatestAndOneADayAndAWeek() throws IOException {
        test.store.admin().create("w");
        test.store.admin().create("arena-1");
        take("w", "mine");
        SnapshotSchedule schedule = schedule(new SnapshotPolicy(Duration.ofHours(12), Glob.list("w, lobby*"), 3, 3, 3));
        for (int round = 0; round < 4 * 22; round++) {
            schedule.runDue(() -> true);
            now = now.plus(Duration.ofHours(6));
        }

        assertThat(names("w"))
                .containsExactly(
                        "mine",
                        "2026-03-15T12-00-00Z",
                        "2026-03-21T12-00-00Z",
                        "2026-03-22T12-00-00Z",
                        "2026-03-23T00-00-00Z",
                        "2026-03-23T12-00-00Z");
        assertThat(names("arena-1")).isEmpty();
    }

    @Test
    void theAgeIsThatOfTheStalestWorldAndSurvivesARestart() throws IOException {
        SnapshotPolicy hourly = new SnapshotPolicy(Duration.ofHours(1), Glob.list("*"), 1, 0, 0);
        test.store.admin().create("a");
        test.store.admin().create("b");
        SnapshotSchedule schedule = schedule(hourly);
        assertThat(lastSuccess()).isZero();
        long first = now.getEpochSecond();
        schedule.runDue(() -> true);
        close();
        open();
        schedule = schedule(hourly);
        assertThat(lastSuccess()).isEqualTo(first);

        Path notes = data.resolve("worlds/a").resolve(WorldNotes.FILE);
        byte[] sound = Files.readAllBytes(notes);
        Files.writeString(notes, "?");
        now = now.plus(Duration.ofHours(1));
        schedule.runDue(() -> true);
        assertThat(lastSuccess()).isLessThanOrEqualTo(first);
        assertThat(test.registry.get("chunkyard.snapshot.failures").counter().count())
                .isEqualTo(1);
        assertThat(names("b")).containsExactly("2026-03-02T01-00-00Z");

        Files.write(notes, sound);
        schedule.runDue(() -> true);
        assertThat(lastSuccess()).isEqualTo(now.getEpochSecond());
    }

    private SnapshotSchedule schedule(SnapshotPolicy policy) throws IOException {
        return new SnapshotSchedule(
                test.store.catalogue(), test.store.placement(), snapshots, policy, () -> now, test.registry);
    }

    private long lastSuccess() {
        return (long) test.registry
                .get("chunkyard.snapshot.last.success.timestamp.seconds")
                .gauge()
                .value();
    }

    private List<String> names(String world) throws IOException {
        return snapshots.list(world).stream()
                .map(listed -> listed.snapshot().name())
                .toList();
    }

    @CanIgnoreReturnValue
    private Snapshot take(String name, String snapshot) throws IOException {
        try (World world = test.store.catalogue().open(name)) {
            return snapshots.create(world, snapshot, Snapshot.Cause.MANUAL);
        }
    }

    private static BlockState lamp(int n) {
        return BlockState.parse(n % 2 == 1 ? "glowstone" : "air");
    }

    private static Nbt number(int n) {
        return Nbt.of(IntBinaryTag.intBinaryTag(n));
    }
}
