package dev.chunkyard.crash;

import static dev.chunkyard.crash.SplitScenarios.AT;
import static dev.chunkyard.crash.SplitScenarios.named;
import static dev.chunkyard.crash.SplitScenarios.side;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.backup.Backlog;
import dev.chunkyard.backup.line.Family;
import dev.chunkyard.backup.line.Lines;
import dev.chunkyard.backup.restore.Merger;
import dev.chunkyard.backup.restore.Restore;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.PlaceName;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.group.Group;
import dev.chunkyard.server.Restores;
import dev.chunkyard.state.SplitFolders;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Two groups that back up to one store, each on a clock and a link of its own. */
@ExtendWith(QuietLog.class)
class SpreadRestoreTest {
    private static final String LOW = named("w", false), HIGH = named("w", true);

    @TempDir
    Path folder;

    private Vault vault;
    private Protected parent;
    private Protected child;

    @BeforeEach
    void backUpAWorldOfEachSide() throws IOException {
        vault = new Target(Files.createDirectory(folder.resolve("store")).toString(), null, null).open();
        parent = new Protected(folder.resolve("parent"), vault);
        child = new Protected(folder.resolve("child"), vault);
        // Or its saves would have the parent's ids, and pass for retries.
        child.random.setSeed(2);
        parent.start(Protected.QUICK);
        parent.awaitSafe();
        parent.run(Workload.create(LOW), Workload.batch(LOW), Workload.copy(LOW, HIGH), Backups.snapshot(HIGH, "one"));
        parent.awaitSafe();
    }

    @AfterEach
    void stop() throws IOException {
        parent.close();
        child.close();
    }

    @Test
    void aTimeBetweenASplitAndTheNewGroupsBaseIsRefusedAndEveryOtherComesBackWhole() throws IOException {
        Instant split = split();
        parent.run(Workload.lamp(LOW));
        parent.awaitSafe();
        assertThatThrownBy(() -> family().whole(null))
                .hasMessageContaining("group " + AT + " has no backup")
                .hasMessageEndingWith("--at " + split.minusMillis(1));
        assertThat(family().withName(LOW, null).group()).isZero();
        assertThatThrownBy(() -> family().withName(HIGH, null)).hasMessageContaining("group " + AT);

        startChild();
        Model first = both();
        Instant firstTime = child.now;
        parent.now = child.now;
        parent.takeBase();
        parent.run(Workload.batch(LOW));
        child.run(Workload.batch(HIGH), Backups.snapshot(HIGH, "two"));
        parent.awaitSafe();
        child.awaitSafe();

        assertThat(family().spans())
                .satisfiesExactly(
                        before -> assertThat(before.to()).isEqualTo(split.minusMillis(1)),
                        after -> assertThat(after.open() && after.from().isAfter(split))
                                .isTrue());
        assertThatThrownBy(() -> family().whole(split))
                .hasMessageContaining("group " + AT + " has no backup as old as");
        parent.check(vault, null, split.minusMillis(1));
        restore(firstTime, first);
        restore(null, both());
    }

    @Test
    void aLineThatLacksASplitDoesNotPassForTheNewestState() throws IOException {
        parent.failing = _ -> true;
        split();
        startChild();

        assertThatThrownBy(() -> family().whole(null))
                .hasMessageContaining("ends before group " + AT + " was split off")
                .hasMessageContaining("--at");
    }

    @Test
    void aNameThatCameBackMeansItsNewWorldAndAGroupThatLagsLosesNoWorld() throws IOException {
        split();
        startChild();
        Model.Content earlier = child.model.worlds().get(HIGH);
        // The child's line lacks that it has deleted its world, and handed the name back.
        parent.now = child.now;
        parent.group.proposer().commit(handBack());
        parent.run(Workload.batch(LOW), Workload.rename(LOW, HIGH));
        parent.awaitSafe();

        Restore.Result result = restore(
                null, parent.model.with(HIGH + "-earlier-1", earlier).with("#" + HIGH + "-earlier-1/one", earlier));
        assertThat(result.notes()).singleElement().asString().contains(HIGH + "-earlier-1");

        child.run(Workload.delete(HIGH));
        child.group.proposer().commit(handBack());
        child.awaitSafe();
        Path one = folder.resolve("one");
        Restores.of((_, _, _, _) -> {}).world(family().withName(HIGH, null), one, HIGH);
        check(one, parent.model);
    }

    @Test
    void oneGroupComesBackWithoutItsClustersNodes() throws IOException {
        parent.group
                .proposer()
                .commit(Command.newBuilder()
                        .setSetNodes(ClusterNodes.newBuilder().setVersion(3)));
        parent.awaitSafe();

        restore(null, parent.model);
    }

    @Test
    void theGroupsOfANodeShareOneLimitForTheirBacklogs() {
        AtomicLong node = new AtomicLong();
        List<Backlog> backlogs = Stream.generate(() -> new Backlog(
                        parent.group.volume(),
                        parent.group.staging().folders(),
                        parent.group.machine(),
                        100_000,
                        node,
                        () -> 4))
                .limit(4)
                .toList();
        for (int index = 1; index < 5000; index++) {
            for (Backlog backlog : backlogs)
                backlog.hear(index, Command.newBuilder().setEndClaim(1).build());
        }

        assertThat(node.get()).isBetween(99_000L, 100_000L);
        backlogs.forEach(Backlog::close);
        assertThat(node.get()).isZero();
    }

    private static Command.Builder handBack() {
        NamePlace.Builder place =
                NamePlace.newBuilder().setName(HIGH).setSlot(1).setGeneration(1);
        return Command.newBuilder().setPlaceName(PlaceName.newBuilder().setPlace(place));
    }

    private Instant split() throws IOException {
        parent.now = parent.now.plusSeconds(2);
        parent.group.proposer().commit(SplitScenarios.command());
        child.model = side(parent.model, true);
        parent.model = side(parent.model, false);
        return parent.now;
    }

    private void startChild() throws IOException {
        Files.move(folder.resolve("parent/offspring/" + AT), folder.resolve("child"));
        child.now = parent.now.plusSeconds(2);
        child.start(Protected.QUICK);
        child.awaitSafe();
    }

    private Model both() {
        SortedMap<String, Model.Content> worlds = new TreeMap<>(parent.model.worlds());
        worlds.putAll(child.model.worlds());
        return new Model(worlds);
    }

    private Family family() throws IOException {
        return Lines.read(vault, List.of()).familyAt(null);
    }

    private Restore.Result restore(Instant at, Model model) throws IOException {
        Path data = Files.createTempDirectory(folder, "restored");
        Restore.Result result = Restores.of((_, _, _, _) -> {}).all(family().whole(at), data);

        assertThat(new ImageFile(
                                new Volume(new LocalDisk()), DataFolder.at(data).image())
                        .read()
                        .hasPlacement())
                .isFalse();
        assertThat(new LocalDisk().list(data)).doesNotContain("groups", Merger.PARTS, SplitFolders.OFFSPRING);
        check(data, model);
        return result;
    }

    private static void check(Path data, Model model) throws IOException {
        try (Group group = Group.open(new LocalDisk(), data, Life.SETTINGS, Life.CLOCK, new SimpleMeterRegistry())) {
            Model.match(group, List.of(model));
        }
    }
}
