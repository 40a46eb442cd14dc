package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.Box;
import dev.chunkyard.group.Group;
import dev.chunkyard.log.JournalDamagedException;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.state.Claim;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(QuietLog.class)
class DiskFaultsTest {
    private static final Path JOURNAL = Workload.DATA.resolve("journal/0/commands");

    private final Random random = new Random(1);
    private volatile SimulatedDisk.Hook faults = (_, _) -> {};
    private Life life;

    @BeforeEach
    void start() throws IOException {
        life = new Life(Crashes.beginning(Workload.disk(), 1), (call, path) -> faults.before(call, path));
        life.start();
    }

    @AfterEach
    void end() {
        life.close();
    }

    @Test
    void aStalledSyncYieldsNoAnswerAndShowsNoReaderTheChange() throws Exception {
        Semaphore stalled = new Semaphore(0), resumed = new Semaphore(0);
        faults = (call, path) -> {
            if (call != SimulatedDisk.Call.SYNC || !path.startsWith(JOURNAL)) return;
            stalled.release();
            resumed.acquireUninterruptibly();
        };
        Step save = next(Workload.batch("a"));
        Future<?> first = inBackground(save);
        stalled.acquire();
        Future<?> retry = inBackground(save);
        try {
            assertThatThrownBy(() -> retry.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            life.check();
            assertThat(first).isNotDone();
        } finally {
            resumed.release(100);
        }
        first.get();
        retry.get();
        Model.match(life.store(), List.of(save.after()));
    }

    @Test
    void aFailedSyncStopsAllWritingAndLoadsGoOn() throws IOException {
        life.run(next(Workload.batch("a")));
        AtomicInteger changes = new AtomicInteger();
        faults = (call, _) -> {
            if (call == SimulatedDisk.Call.SYNC) throw new IOException("Input/output error");
        };
        assertThatThrownBy(() -> next(Workload.lamp("a")).action().run(life.store()))
                .hasMessageContaining("Input/output error");
        faults = (call, _) -> changes.addAndGet(call.changesTheDisk() ? 1 : 0);

        for (Step.Maker maker :
                List.of(Workload.batch("a"), Workload.checkpoint(), Workload.create("b"), Workload.delete("a"))) {
            assertThatThrownBy(() -> next(maker).action().run(life.store())).hasMessageContaining("restart the server");
        }
        life.check();
        assertThat(life.store().backpressure().isWritable()).isFalse();
        assertThatThrownBy(life::stop).isInstanceOf(IOException.class);
        assertThat(changes).hasValue(0);
    }

    @Test
    void aFullDiskRefusesSavesKeepsRoomToCheckpointServesLoadsAndRecovers() throws IOException {
        SimulatedDisk disk = Workload.disk();
        disk.leaveFree(400_000);
        Model model = Workload.START;
        try (Group store = Life.open(
                disk, new Settings(1, 64 << 20, 256, Duration.ofDays(1), 1L << 30, 300_000, 1, Duration.ofDays(1)))) {
            Step step = Workload.batch("a").make(model, random);
            while (store.backpressure().isWritable()) {
                step.action().run(store);
                model = step.after();
                step = Workload.batch("a").make(model, random);
            }
            Step refused = step;
            disk.leaveFree(200_000);
            assertThatThrownBy(() -> refused.action().run(store)).hasMessageContaining("disk is full");
            Model.match(store, List.of(model));
            store.checkpoints().drain();

            disk.leaveFree(1 << 20);
            refused.action().run(store);
            Model.match(store, List.of(refused.after()));
        }
    }

    @Test
    void aSaveThatFindsNoSpaceAtAllWaitsForItWhileLaterOnesAreRefused() throws Exception {
        life.disk.leaveFree(100);
        Step save = next(Workload.batch("a"));
        Future<?> waiting = inBackground(save);
        await().until(() -> !life.store().backpressure().isWritable());
        assertThatThrownBy(() -> next(Workload.lamp("a")).action().run(life.store()))
                .hasMessageContaining("No space left");
        life.check();

        life.disk.leaveFree(1 << 20);
        waiting.get();
        new Crashes(_ -> true)
                .losePower(new Life.Moment(life.disk.afterKill(), List.of(save.after()), null, "space is back"));
    }

    @Test
    void aCheckpointThatRunsOutOfSpaceAtAnyPointMixesUpNoChunks() throws IOException {
        life.run(next(Workload.batch("a")));
        Life.Moment saved = life.now();
        Crashes crashes = new Crashes(_ -> true);
        int failures = 0;
        for (int free = 0; free < 100_000; free += 3000) {
            try (Life cramped = new Life(saved, (_, _) -> {})) {
                cramped.start();
                cramped.disk.leaveFree(free);
                try {
                    cramped.stop();
                } catch (IOException _) {
                    failures++;
                }
                crashes.losePower(cramped.now());
            }
        }
        assertThat(failures).isBetween(5, 33);
    }

    @Test
    void damageToSyncedPartsOfTheJournalIsNamedAndNeverSkipped() throws IOException {
        for (int i = 0; i < 3; i++) life.run(next(Workload.lamp("a")));
        SimulatedDisk disk = life.disk.afterKill();
        Path segment = JOURNAL.resolve(disk.list(JOURNAL).getLast());
        byte[] bytes = disk.get(segment);
        bytes[2 * 4096 + 40] ^= 1;
        disk.put(segment, bytes);

        assertThatThrownBy(() -> Life.open(disk, Life.SETTINGS))
                .isInstanceOf(JournalDamagedException.class)
                .hasMessageContaining(segment + " is damaged at offset 8192");
        assertThat(disk.get(segment)).isEqualTo(bytes);
    }

    @Test
    void powerLossUnderConcurrentSavesAndCheckpointsKeepsEachWritersLastAnsweredBatch() throws Exception {
        for (String world : List.of("b", "c")) life.run(next(Workload.copy("a", world)));
        Map<String, List<Model.Content>> allowed = new ConcurrentHashMap<>();
        life.model().worlds().forEach((name, content) -> allowed.put(name, List.of(content)));
        List<Life.Moment> moments = new ArrayList<>();
        faults = (call, _) -> {
            if (!call.changesTheDisk()) return;
            synchronized (allowed) {
                moments.add(new Life.Moment(
                        life.disk.afterKill(), combinations(allowed), null, "concurrent call " + moments.size()));
            }
        };
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<?>> writers = new ArrayList<>();
            for (String world : allowed.keySet()) writers.add(threads.submit(() -> write(world, allowed)));
            while (!writers.stream().allMatch(Future::isDone))
                life.store().checkpoints().run();
            for (Future<?> writer : writers) writer.get();
        }
        Crashes crashes = new Crashes(_ -> true);
        int stride = Math.ceilDiv(moments.size(), 300);
        for (int i = 0; i < moments.size(); i += stride) crashes.losePower(moments.get(i), 0);
        assertThat(crashes.distinct()).isPositive();
    }

    @Test
    void aClaimAndItsFencingTokenOutliveAPowerLossAtAnyCallOfACheckpoint() throws IOException {
        long held = claim(life.store(), 0);
        long released = claim(life.store(), 100);
        life.store().claims().release(released);
        int first = life.moments().size();
        life.run(next(Workload.checkpoint()));
        for (Life.Moment moment : life.moments().stream().skip(first).toList()) {
            try (Group store =
                    Life.open(moment.afterPowerLoss(moment.trail().hashCode()).disk(), Life.SETTINGS)) {
                assertThat(store.claims().list())
                        .as(moment.trail())
                        .extracting(each -> each.claim().token())
                        .containsExactly(held);
                assertThat(claim(store, 100)).as(moment.trail()).isGreaterThan(released);
            }
        }
    }

    @Test
    void savesThatAReplayFoundNoHeaderForComeBackWithTheRepairWhereverThatCrashes() throws IOException {
        life.store().checkpoints().drain();
        for (int i = 0; i < 3; i++) life.run(next(Workload.batch("a")));
        SimulatedDisk disk = life.disk.afterPowerLoss(1);
        Path file = Workload.DATA.resolve("worlds/a/region/r.0.0.mca");
        disk.put(
                file,
                ByteBuffer.wrap(disk.get(file))
                        .put(new byte[RegionHeader.BYTES])
                        .array());
        Life.open(disk, Life.SETTINGS).close();
        List<SimulatedDisk> crashes = Collections.synchronizedList(new ArrayList<>());
        disk.hook((call, _) -> {
            if (call.changesTheDisk()) crashes.add(disk.afterPowerLoss(crashes.size()));
        });
        repairAndMatch(disk);
        assertThat(crashes).hasSizeGreaterThan(20);
        for (SimulatedDisk crashed : crashes) repairAndMatch(crashed);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aServerStartsAndServesLoadsWithNoRoomLeftAndSavesOnceThereIsSome(boolean killed) throws IOException {
        life.run(next(Workload.copy("a", "b")));
        life.run(next(Workload.batch("a")));
        if (!killed) life.stop();
        SimulatedDisk disk = life.disk.afterKill();
        for (var file : Workload.regionFiles(Workload.START.worlds().get("a")).entrySet())
            disk.put(Workload.DATA.resolve("worlds/new/region").resolve(file.getKey()), file.getValue());
        Model model = life.model().with("new", Workload.START.worlds().get("a"));
        disk.leaveFree(0);
        try (Group store = Life.open(disk, Life.SETTINGS)) {
            Model.match(store, List.of(model));
            disk.leaveFree(1 << 20);
            await().until(store.backpressure()::isWritable);
            Step save = Workload.batch("new").make(model, random);
            save.action().run(store);
            new Crashes(_ -> true)
                    .losePower(new Life.Moment(disk.afterKill(), List.of(save.after()), null, "room is back"));
        }
    }

    @Test
    void aWorldThatCannotBeWrittenHoldsUpNoOtherAndLosesNothing() throws IOException {
        life.run(next(Workload.copy("a", "b")));
        SimulatedDisk.Hook readOnly = (call, path) -> {
            if (call.changesTheDisk()
                    && call != SimulatedDisk.Call.SYNC
                    && path.startsWith(Workload.DATA.resolve("worlds/a"))) throw new IOException("Permission denied");
        };
        faults = readOnly;
        life.run(next(Workload.batch("a")));
        for (Step.Maker maker : List.of(
                Workload.batch("b"),
                Backups.snapshot("b", "s"),
                Workload.batch("b"),
                Backups.rollBack("b", "s", new Box(-12, 2, -12, 11, 13, 11)),
                Workload.copy("b", "c"),
                Workload.lamp("c"),
                Workload.rename("c", "d"),
                Workload.lamp("a"))) life.run(next(maker));
        assertThatThrownBy(life.store().checkpoints()::run).hasMessageContaining("could not write world 'a'");
        assertThat(life.store().log().bytes()).isEqualTo(4096);
        Crashes crashes = new Crashes(_ -> true);
        crashes.losePower(life.now());
        try (Life restarted = new Life(life.now(), readOnly)) {
            restarted.start();
            assertThatThrownBy(restarted.store().checkpoints()::run).hasMessageContaining("Permission denied");
            crashes.losePower(restarted.now());
        }
        faults = (_, _) -> {};
        life.run(next(Workload.checkpoint()));
        crashes.losePower(life.now());
    }

    @Test
    void aWorldThatCannotBeWrittenIsRefusedBeforeItFillsTheMemoryOfOthers() throws IOException {
        SimulatedDisk disk = Workload.disk();
        Group store =
                Life.open(disk, new Settings(1, 60_000, 256, Duration.ofDays(1), 1L << 30, 0, 1, Duration.ofDays(1)));
        try {
            Step copy = Workload.copy("a", "b").make(Workload.START, random);
            copy.action().run(store);
            disk.hook((call, path) -> {
                if (call == SimulatedDisk.Call.WRITE && path.startsWith(Workload.DATA.resolve("worlds/a")))
                    throw new IOException("Permission denied");
            });
            Step save = Workload.batch("a").make(copy.after(), random);
            save.action().run(store);
            assertThatThrownBy(store.checkpoints()::run).hasMessageContaining("world 'a'");
            assertThatThrownBy(() -> Workload.batch("a")
                            .make(save.after(), random)
                            .action()
                            .run(store))
                    .hasMessageContaining("until its folder can be written");
            Model model = save.after();
            for (int i = 0; i < 5; i++) {
                Step other = Workload.batch("b").make(model, random);
                other.action().run(store);
                model = other.after();
            }
        } finally {
            Life.abandon(disk, store);
        }
    }

    @Test
    void aReadOnlyFolderThatNeverGotAnIdIsServedAndLeavesNothingToQuarantine() throws IOException {
        SimulatedDisk disk = Workload.disk();
        disk.hook((call, path) -> {
            if (call.changesTheDisk() && path.startsWith(Workload.DATA.resolve("worlds/a")))
                throw new IOException("Permission denied");
        });
        for (int start = 0; start < 2; start++) {
            Group store = Life.open(disk, Life.SETTINGS);
            Model.match(store, List.of(Workload.START));
            assertThatThrownBy(store::close).hasMessageContaining("world 'a'");
        }
        assertThat(disk.stat(Workload.DATA.resolve("quarantine"))).isNull();
    }

    @Test
    void aWorldWhoseFolderIsRemovedStopsNoCheckpoint() throws IOException {
        for (Step.Maker maker : List.of(Workload.copy("a", "b"), Workload.lamp("a"), Workload.lamp("b")))
            life.run(next(maker));
        life.store().volume().deleteTree(Workload.DATA.resolve("worlds/a"));
        assertThatThrownBy(life.store().checkpoints()::run).hasMessageContaining("could not write world 'a'");
        assertThat(life.store().log().bytes()).isEqualTo(4096);
        try (World other = life.store().catalogue().open("b")) {
            assertThat(other.isDirty()).isFalse();
        }
    }

    @Test
    void aFlushThatEndsInAnErrorCountsAsAFault() throws IOException {
        life.run(next(Workload.lamp("a")));
        faults = (call, path) -> {
            if (call == SimulatedDisk.Call.WRITE && path.startsWith(Workload.DATA.resolve("worlds/a")))
                throw new OutOfMemoryError("no heap");
        };
        try (World world = life.store().catalogue().open("a")) {
            assertThatThrownBy(() -> life.store().checkpoints().flush(world)).hasMessage("no heap");
            assertThatThrownBy(() -> life.store().backpressure().checkWritten(world))
                    .hasMessageContaining("no heap");
        }
    }

    @Test
    void trashThatCannotBeEmptiedStopsNoStartAndGetsIntoNoWorld() throws IOException {
        SimulatedDisk disk = Workload.disk();
        disk.hook((call, path) -> {
            if (call == SimulatedDisk.Call.NAME && path.toString().matches(".*(/world|/.deleted-1)/region/.*"))
                throw new IOException("Permission denied");
        });
        disk.put(Workload.DATA.resolve("staging/1/world/region/r.0.0.mca"), new byte[1]);
        for (String name : List.of("b", "c")) {
            try (Group store = Life.open(disk, Life.SETTINGS);
                    World world = store.catalogue().open("a")) {
                store.admin().create(name);
                assertThat(disk.list(Workload.DATA.resolve("worlds/" + name))).containsExactly("chunkyard.json");
                store.snapshots().delete(store.snapshots().create(world, "s", Snapshot.Cause.MANUAL));
                assertThat(store.snapshots().list("a")).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void emptyingTrashHoldsUpNoOtherWorld(boolean ofSnapshot) throws Exception {
        life.run(next(Workload.copy("a", "b")));
        Group store = life.store();
        Semaphore stalled = new Semaphore(0), resumed = new Semaphore(0);
        try (World a = store.catalogue().open("a");
                World b = store.catalogue().open("b");
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Snapshot snapshot = store.snapshots().create(a, "s", Snapshot.Cause.MANUAL);
            faults = (call, path) -> {
                if (call != SimulatedDisk.Call.NAME || !path.toString().matches(".*(/world|/.deleted-1)/region/.*"))
                    return;
                stalled.release();
                resumed.acquireUninterruptibly();
            };
            Future<?> deletion = threads.submit(() -> {
                if (ofSnapshot) store.snapshots().delete(snapshot);
                else store.admin().delete(a);
                return null;
            });
            try {
                assertThat(stalled.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
                threads.submit(() -> {
                            store.checkpoints().run();
                            return store.snapshots().create(b, "s", Snapshot.Cause.MANUAL);
                        })
                        .get(1, TimeUnit.MINUTES);
                assertThat(deletion).isNotDone();
            } finally {
                resumed.release(1000);
            }
            deletion.get();
        }
        assertThat(life.disk.list(Workload.DATA.resolve("staging"))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSnapshotCanBeDeletedWithNoRoomLeft(boolean killed) throws IOException {
        var settings = new Settings(1, 64 << 20, 256, Duration.ofDays(1), 1L << 30, 400_000, 1, Duration.ofDays(1));
        SimulatedDisk disk = Workload.disk(), full;
        Step save = Workload.lamp("a").make(Workload.START, random);
        try (Group store = Life.open(disk, settings);
                World world = store.catalogue().open("a")) {
            store.snapshots().create(world, "s", Snapshot.Cause.MANUAL);
            save.action().run(store);
            full = disk.afterKill();
        }
        if (!killed) full = disk.afterKill();
        full.leaveFree(0);
        Group store = Life.open(full, settings);
        try {
            store.snapshots().delete(store.snapshots().find("a", "s"));
            assertThat(full.list(Workload.DATA.resolve("snapshots"))).isEmpty();
            Model.match(store, List.of(save.after()));
        } finally {
            Life.abandon(full, store);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "chunkyard.json", "level.dat", "region/r.0.0.mca"})
    void aWorldThatAStartCannotReadStaysClosedAndGetsItsSavesOnceItIsMended(String part) throws IOException {
        for (Step.Maker maker : List.of(
                Workload.copy("a", "b"),
                Workload.batch("a"),
                Workload.checkpoint(),
                Workload.batch("a"),
                Workload.batch("a"),
                Workload.batch("b"))) life.run(next(maker));
        SimulatedDisk disk = life.disk.afterKill();
        Path region = Workload.DATA.resolve("worlds/a/region/r.0.0.mca");
        // A torn header, which only its note can bring back.
        disk.put(
                region,
                ByteBuffer.wrap(disk.get(region))
                        .put(new byte[RegionHeader.BYTES])
                        .array());
        for (int start = 0; start < 3; start++) {
            disk.hook((_, path) -> {
                if (path.startsWith(Workload.DATA.resolve("worlds/a").resolve(part)))
                    throw new IOException("Permission denied");
            });
            Group store = Life.open(disk, Life.SETTINGS);
            assertThatThrownBy(() -> store.catalogue().open("a")).hasMessageContaining("Permission denied");
            store.catalogue().open("b").close();
            assertThatThrownBy(store.checkpoints()::run).hasMessageContaining("Permission denied");
            assertThat(store.log().bytes()).isEqualTo(4096);
            SimulatedDisk crashed = disk.afterPowerLoss(start);

            disk.hook((_, _) -> {});
            store.checkpoints().run();
            Model.match(store, List.of(life.model()));
            store.close();
            assertThat(disk.stat(Workload.DATA.resolve("quarantine"))).isNull();
            disk = crashed;
        }
        try (Group store = Life.open(disk, Life.SETTINGS)) {
            Model.match(store, List.of(life.model()));
        }
    }

    private void repairAndMatch(SimulatedDisk disk) throws IOException {
        try (Group store = Life.open(disk, Life.SETTINGS);
                World world = store.catalogue().open("a")) {
            store.repairs().repair(world.dimension(""), new RegionPos(0, 0));
            Model.match(store, List.of(life.model()));
        }
    }

    private static long claim(Group store, int x) throws IOException {
        try (World world = store.catalogue().open("a")) {
            var area = new Claim.Area(Names.OVERWORLD, new Box(x, 0, 0, x, 0, 0));
            return store.claims()
                    .acquire(world, area, "shard", UUID.randomUUID(), 1, Claims.MAX_LEASE_MILLIS)
                    .held()
                    .claim()
                    .token();
        }
    }

    private Void write(String world, Map<String, List<Model.Content>> allowed) throws IOException {
        Random own = new Random(world.hashCode());
        Model model = life.model();
        for (int i = 0; i < 25; i++) {
            Step step = (i % 3 == 0 ? Workload.batch(world) : Workload.lamp(world)).make(model, own);
            synchronized (allowed) {
                allowed.put(
                        world,
                        List.of(model.worlds().get(world), step.after().worlds().get(world)));
            }
            step.action().run(life.store());
            model = step.after();
            synchronized (allowed) {
                allowed.put(world, List.of(model.worlds().get(world)));
            }
        }
        return null;
    }

    private List<Model> combinations(Map<String, List<Model.Content>> allowed) {
        List<Model> models = List.of(life.model());
        for (String world : allowed.keySet()) {
            models = models.stream()
                    .flatMap(model -> allowed.get(world).stream().map(content -> model.with(world, content)))
                    .toList();
        }
        return models;
    }

    private Step next(Step.Maker maker) {
        return maker.make(life.model(), random);
    }

    private Future<?> inBackground(Step step) {
        FutureTask<Void> task = new FutureTask<>(() -> {
            step.action().run(life.store());
            return null;
        });
        Thread.startVirtualThread(task);
        return task;
    }
}
