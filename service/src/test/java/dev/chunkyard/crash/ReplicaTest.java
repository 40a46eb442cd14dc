package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.reflect.Reflection;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.command.AddSeed;
import dev.chunkyard.command.BackupTerm;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.PlaceName;
import dev.chunkyard.command.Uuid;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.group.Group;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.log.LocalLog;
import dev.chunkyard.state.Claim;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A leader makes a random log of every kind of command. Two other state machines get only that, and one of them keeps crashing. */
@ExtendWith(QuietLog.class)
class ReplicaTest {
    private static final Box AREA = new Box(-12, 2, -12, 11, 13, 11);
    private static final UUID SEED = new UUID(7, 7);

    /** A command, and the files that are staged for it. */
    private record Entry(Command command, Map<Path, byte[]> staged) {}

    private final List<Entry> log = Collections.synchronizedList(new ArrayList<>());
    private volatile Instant now = Life.CLOCK.instant();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void replicasEndAsTheLeaderDoesHoweverOftenTheyCrash(long seed) throws IOException {
        Random random = new Random(seed);
        SimulatedDisk disk = new SimulatedDisk();
        try (Group leader = Group.follow(
                new Group.Environment(
                        disk,
                        () -> now,
                        UUID::randomUUID,
                        (volume, folder, registry) -> recording(new LocalLog(volume, folder, registry), disk)),
                Workload.DATA,
                Life.SETTINGS,
                new CompositeMeterRegistry())) {
            leader.leadership().start();
            Map<Long, Command> heard = new ConcurrentSkipListMap<>();
            leader.machine().listen(heard::put);
            propose(
                    leader,
                    Command.newBuilder()
                            .setBeginBackupTerm(
                                    BackupTerm.newBuilder().setLine("line").setToken(seed)));
            propose(leader, Command.newBuilder().setForgetPlayer(Fields.of(new UUID(seed, seed))));
            spread(leader, disk, seed);
            Model model = SplitScenarios.side(work(leader, random), false);
            propose(leader, SplitScenarios.command());
            assertThat(heard.values())
                    .containsExactlyElementsOf(log.stream().map(Entry::command).toList())
                    .allMatch(command -> command.getAtMillis() >= Life.CLOCK.millis());
            assertThat(log.stream().map(entry -> entry.command().getKindCase()).distinct())
                    .hasSize(Command.KindCase.values().length - 1);
            for (int crashOdds : List.of(0, 60)) {
                try (Group replica = replicate(crashOdds, random)) {
                    Model.match(replica, List.of(model));
                    assertThat(describe(replica)).isEqualTo(describe(leader));
                }
            }
        }
    }

    /** What a group among others is told. */
    private void spread(Group leader, SimulatedDisk disk, long seed) throws IOException {
        propose(
                leader,
                Command.newBuilder().setSetNodes(ClusterNodes.newBuilder().setVersion(seed)));
        NamePlace.Builder place =
                NamePlace.newBuilder().setName("handed").setSlot(1).setGeneration(seed);
        propose(leader, Command.newBuilder().setPlaceName(PlaceName.newBuilder().setPlace(place)));
        disk.put(staging(Fields.of(SEED)).resolve("level.dat"), new byte[] {(byte) seed});
        AddSeed.Builder template = AddSeed.newBuilder()
                .setFolder(Fields.of(SEED))
                .setStaged(true)
                .setKey(Fields.snapshot(SEED, "content"));
        propose(leader, Command.newBuilder().setAddSeed(template.setTakenMillis(now.toEpochMilli())));
    }

    private static Path staging(Uuid folder) {
        return Workload.DATA.resolve("staging/" + Fields.id(folder));
    }

    private void propose(Group leader, Command.Builder command) throws IOException {
        var applied = leader.log()
                .prepare(command.setAtMillis(now.toEpochMilli()).build(), null)
                .append();
        leader.log().push();
        applied.join();
    }

    private Model work(Group leader, Random random) throws IOException {
        List<List<Step.Maker>> parts = new ArrayList<>(List.of(
                List.of(
                        Workload.copy("a", "b"),
                        Workload.batch("b"),
                        Workload.batch("a"),
                        Workload.delete("b"),
                        Workload.create("b")),
                List.of(
                        Workload.create("c"),
                        Workload.batch("c"),
                        Workload.rename("c", "d"),
                        Workload.batch("d"),
                        Workload.create("c"),
                        Workload.rename("d", "e")),
                List.of(
                        Backups.importing("a", "f"),
                        Workload.lamp("f"),
                        Backups.snapshot("f", "s"),
                        Workload.batch("f"),
                        Backups.restore("f", "s", "g"),
                        Backups.deleteSnapshot("f", "s"),
                        Backups.snapshot("f", "s"),
                        Workload.lamp("g")),
                List.of(
                        Backups.snapshot("a", "s"),
                        Workload.lamp("a"),
                        Backups.rollBack("a", "s", AREA),
                        Workload.batch("a"))));
        parts.add(MapSteps.workload());
        Collections.shuffle(parts, random);
        parts.addFirst(List.of(Workload.create("a"), Workload.batch("a"), Workload.batch("a"), Workload.batch("a")));
        Model model = new Model(new TreeMap<>());
        for (Step.Maker maker : Iterables.concat(parts)) {
            Step step = maker.make(model, random);
            step.action().run(leader);
            model = step.after();
            try (World world = leader.catalogue().open("a")) {
                int far = 1000 + 100 * log.size();
                long token = leader.claims()
                        .acquire(
                                world,
                                new Claim.Area(Names.OVERWORLD, new Box(far, 0, 0, far, 0, 0)),
                                "shard",
                                UUID.randomUUID(),
                                1,
                                Claims.MAX_LEASE_MILLIS)
                        .held()
                        .claim()
                        .token();
                if (random.nextBoolean()) leader.claims().release(token);
                leader.commits().createDimension(world.dimension("a:b" + random.nextInt(4)), random.nextBoolean());
            }
        }
        now = now.plus(Duration.ofDays(2));
        leader.leadership().stop();
        leader.leadership().start();
        await().until(() -> leader.machine().cut().image().getAnswersCount() == 0);
        Step last = Workload.batch("a").make(model, random);
        last.action().run(leader);
        return last.after();
    }

    /** Feeds the log to a state machine that crashes at one in {@code crashOdds} of its calls that change the disk, or never. */
    private Group replicate(int crashOdds, Random random) throws IOException {
        SimulatedDisk next = new SimulatedDisk();
        int crashes = 0;
        while (true) {
            SimulatedDisk disk = next;
            AtomicReference<SimulatedDisk> crashed = new AtomicReference<>();
            Group replica = Group.follow(
                    Group.Environment.local(disk, () -> Instant.EPOCH),
                    Workload.DATA,
                    Life.SETTINGS,
                    new CompositeMeterRegistry());
            Random dice = new Random(random.nextLong());
            if (crashOdds > 0)
                disk.hook((call, _) -> {
                    if (call.changesTheDisk() && dice.nextInt(crashOdds) == 0)
                        crashed.compareAndSet(
                                null, dice.nextBoolean() ? disk.afterKill() : disk.afterPowerLoss(dice.nextLong()));
                });
            // As a follower, it does not wait for a command's folder step.
            CompletableFuture<Boolean> applied = CompletableFuture.completedFuture(true);
            for (int i = (int) replica.machine().appliedIndex(); i < log.size() && crashed.get() == null; i++) {
                for (var file : log.get(i).staged().entrySet()) disk.put(file.getKey(), file.getValue());
                applied = replica.log().prepare(log.get(i).command(), null).append();
                replica.log().push();
                if (crashOdds > 0 && dice.nextInt(12) == 0)
                    replica.checkpoints().run();
            }
            applied.join();
            replica.machine().cut().steps().join();
            disk.hook((_, _) -> {});
            if (crashed.get() == null) {
                assertThat(crashes > 3).isEqualTo(crashOdds > 0);
                return replica;
            }
            Life.abandon(disk, replica);
            next = crashed.get();
            assertThat(++crashes).isLessThan(1000);
        }
    }

    /** All that a {@link Model} does not hold. */
    private static List<Object> describe(Group group) throws IOException {
        List<Object> state = new ArrayList<>(
                List.of(group.machine().cut().image(), group.snapshotTable().of(SEED)));
        for (String name : group.catalogue().names()) {
            try (World world = group.catalogue().open(name)) {
                state.addAll(List.of(
                        world.ref(),
                        world.notes(),
                        world.dimensionKeys(),
                        group.snapshots().list(name)));
                for (ChunkPos pos : Model.PLACES) {
                    if (group.loads().peek(world.dimension(""), pos) instanceof Decoded.Finished found)
                        state.add(found.chunk().provenance());
                }
            }
        }
        return state;
    }

    private CommandLog recording(CommandLog local, SimulatedDisk disk) {
        return Reflection.newProxy(CommandLog.class, (_, method, arguments) -> {
            if (!method.getName().equals("start")) return method.invoke(local, arguments);
            local.start((long) arguments[0], (index, command, hint) -> {
                Map<Path, byte[]> staged = new TreeMap<>();
                if (command.getCreateWorld().hasStaged())
                    collect(disk, staging(command.getCreateWorld().getWorld()), staged);
                if (command.hasAddSeed())
                    collect(disk, staging(command.getAddSeed().getFolder()), staged);
                log.add(new Entry(Command.parseFrom(command.toByteArray()), staged));
                return ((CommandLog.Applier) arguments[1]).apply(index, command, hint);
            });
            return null;
        });
    }

    private static void collect(SimulatedDisk disk, Path path, Map<Path, byte[]> files) throws IOException {
        if (!disk.stat(path).directory()) files.put(path, disk.get(path));
        for (String name : disk.list(path)) collect(disk, path.resolve(name), files);
    }
}
