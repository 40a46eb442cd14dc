package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import dev.chunkyard.backup.restore.Merger;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.cluster.Adoption;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.SplitGroup;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.group.Group;
import dev.chunkyard.server.NodeWiring;
import dev.chunkyard.state.SplitFolders;
import dev.chunkyard.transport.Slots;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.IntStream;

/** What a node promises about splitting a group, taking the new one, and merging the two again. */
final class SplitScenarios {
    static final int AT = Slots.COUNT / 2;

    private static final DataFolder DATA = DataFolder.at(Workload.DATA);
    private static final Path OFFSPRING = DATA.root().resolve(SplitFolders.OFFSPRING + "/" + AT);
    private static final Path ADOPTED = DATA.ofGroup(AT).root();

    private final Set<Long> checked = new HashSet<>();
    private Model model = Workload.START;

    /** A name on one side of the split. */
    static String named(String stem, boolean leaves) {
        return IntStream.range(0, 100)
                .mapToObj(number -> stem + number)
                .filter(name -> (Slots.of(name) >= AT) == leaves)
                .findFirst()
                .orElseThrow();
    }

    static Command.Builder command() {
        return Command.newBuilder()
                .setSplitGroup(SplitGroup.newBuilder().setAt(AT).setFamily(7).putFounders(Adoption.heir(AT), "here:1"));
    }

    /** The worlds and snapshots on one side. */
    static Model side(Model all, boolean leaves) {
        return new Model(new TreeMap<>(Maps.filterKeys(
                all.worlds(), key -> (Slots.of(key.replaceAll("^#|/.*", "")) >= AT) == leaves)));
    }

    /** The group is whole, or each side has just its own. That holds on once a checkpoint has dropped the log. */
    PowerCuts split(SimulatedDisk disk) throws IOException {
        Group group = build(disk);
        PowerCuts cuts = new PowerCuts(disk, this::checkSplit);
        group.proposer().commit(command());
        cuts.promise("the split", this::checkSplit);
        group.close();
        cuts.promise("the stop", this::checkSplit);
        return cuts;
    }

    /** A server starts on a disk that {@link #split} has left at any point. */
    PowerCuts replay(SimulatedDisk disk) throws IOException {
        PowerCuts cuts = new PowerCuts(disk, this::checkSplit);
        Life.abandon(disk, Life.open(disk, Life.SETTINGS));
        return cuts;
    }

    /** A start takes the new group, with the log and the id that let it vote. */
    PowerCuts adopt(SimulatedDisk disk) throws IOException {
        splitQuietly(disk);
        PowerCuts cuts = new PowerCuts(disk, lost -> {
            if (!isNew(lost)) return;
            Adoption.run(lost, DATA.root());
            assertThat(Adoption.canVote(lost, ADOPTED, AT)).isTrue();
            checkHolds(lost, DATA.ofGroup(AT), side(model, true));
        });
        Adoption.run(disk, DATA.root());
        return cuts;
    }

    /** A node with both groups becomes a single server. That can be run again until it has ended. */
    PowerCuts merge(SimulatedDisk disk) throws IOException {
        splitQuietly(disk);
        Adoption.run(disk, DATA.root());

        PowerCuts.Promise canGoOn = lost -> {
            if (!isNew(lost)) return;
            if (lost.stat(DATA.cluster().resolve("node.json")) != null) recover(lost);
            assertThat(lost.list(DATA.root())).doesNotContain("groups", Merger.PARTS, SplitFolders.OFFSPRING);
            checkHolds(lost, DATA, model);
        };
        PowerCuts cuts = new PowerCuts(disk, canGoOn);
        recover(disk);
        cuts.promise("the recovery", canGoOn);
        return cuts;
    }

    /** The first group is founded anew before the node has taken the second, which must not get lost by that. */
    PowerCuts refound(SimulatedDisk disk) throws IOException {
        splitQuietly(disk);
        Adoption.join(disk, DATA.root());
        assertThatThrownBy(() -> recover(disk)).hasMessageContaining("first run this with --group 0");

        PowerCuts cuts = new PowerCuts(disk, lost -> {
            if (!isNew(lost)) return;
            recover(lost, 0);
            recover(lost);
            checkHolds(lost, DATA, model);
        });
        recover(disk, 0);
        return cuts;
    }

    private static void recover(SimulatedDisk disk, Integer... groups) throws IOException {
        NodeWiring.recover(disk, Life.SETTINGS, DATA.root(), new TreeSet<>(List.of(groups)));
    }

    private void splitQuietly(SimulatedDisk disk) throws IOException {
        try (Group group = build(disk)) {
            group.proposer().commit(command());
        }
    }

    /** Each side gets a world with unwritten saves. One that leaves has a snapshot, and so has one that is deleted. */
    private Group build(SimulatedDisk disk) throws IOException {
        for (var file : Workload.regionFiles(model.worlds().get("a")).entrySet())
            disk.put(DATA.worlds().resolve("a/region").resolve(file.getKey()), file.getValue());
        String stays = named("stays", false), leaves = named("leaves", true), gone = named("gone", true);

        Group group = Life.open(disk, Life.SETTINGS);
        Random random = new Random(1);
        for (Step.Maker maker : List.of(
                Workload.rename("a", stays),
                Workload.copy(stays, leaves),
                Workload.create(gone),
                Backups.snapshot(gone, "last"),
                Workload.delete(gone),
                Workload.checkpoint(),
                Workload.create(named("new", true)),
                Backups.snapshot(leaves, "one"),
                Workload.lamp(leaves),
                Workload.lamp(stays))) {
            Step step = maker.make(model, random);
            step.action().run(group);
            group.lighting().settle();
            model = step.after();
        }
        return group;
    }

    private void checkSplit(SimulatedDisk disk) throws IOException {
        if (!isNew(disk)) return;

        boolean split;
        try (Group group = Life.open(disk, Life.SETTINGS)) {
            split = !group.placement().isWhole();
            Model.match(group, List.of(split ? side(model, false) : model));
        }
        checkIds(disk, DATA);
        if (split) checkHolds(disk, DataFolder.at(OFFSPRING), side(model, true));
        else assertThat(disk.list(OFFSPRING.getParent())).isEmpty();
    }

    private static void checkHolds(SimulatedDisk disk, DataFolder data, Model model) throws IOException {
        checkIds(disk, data);
        disk.delete(data.cluster().resolve("node.json"));
        Group group = Group.open(disk, data.root(), Life.SETTINGS, Life.CLOCK, new CompositeMeterRegistry());
        try {
            Model.match(group, List.of(model));
        } finally {
            Life.abandon(disk, group);
        }
    }

    /** To a node, a folder without an id is no world, and an id without a folder a divergence. */
    private static void checkIds(SimulatedDisk disk, DataFolder data) throws IOException {
        WorldIds ids = new WorldIds(new Volume(disk), data.ids());
        List<String> names = new ArrayList<>();
        for (UUID id : ids.all()) ids.names(id).stream().limit(1).forEach(names::add);
        assertThat(names).containsExactlyInAnyOrderElementsOf(disk.list(data.worlds()));
    }

    private boolean isNew(SimulatedDisk disk) {
        return checked.add(disk.fingerprint());
    }
}
