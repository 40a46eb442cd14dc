package dev.chunkyard.cluster;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import dev.chunkyard.backup.restore.Merger;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.raft.StoppedLog;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What is done to a stopped node's folder when a majority is gone for good. Every entry of its logs then counts as committed.
 * Nothing is applied until the request is known to be possible, and after an interruption it can be made again.
 */
public final class Survivor {
    /** Applies a log to a group's folder, and leaves all of it in the files. */
    public interface Replay {
        void run(NodeFolders folders, StoppedLog log) throws IOException;
    }

    /**
     * What the folder holds now of one group.
     *
     * @param lastChange null if the log held nothing after the last checkpoint
     * @param damage why the log could not be read to its end, if so
     */
    public record Copy(
            int group,
            int endSlot,
            Instant checkpoint,
            @Nullable Instant lastChange,
            @Nullable String damage) {}

    /** {@code notes} are for the operator. */
    public record Outcome(String node, List<Copy> groups, List<String> notes) {}

    private static final String ALL_GONE =
            "If every copy of a group is gone, bring the cluster back from its backup, with `chunkyard restore --data`";

    private final IntFunction<NodeFolders> places;
    private final Replay replay;
    private final NodeFolders first;
    private final Path others;
    private final Volume volume;
    private final String node;
    private final UUID cluster;

    /** {@code places} gives the node's folders for a group. */
    public Survivor(IntFunction<NodeFolders> places, Replay replay) throws IOException {
        this.places = places;
        this.replay = replay;
        first = places.apply(0);
        others = Volume.parent(places.apply(1).root());
        volume = new Volume(first.disk());
        if (!(Identity.read(first) instanceof Identity.Stored self) || !(self.cluster() instanceof UUID id))
            throw Refusal.precondition(first.root() + " holds no data of a cluster");
        node = Peer.nameOf(self.member());
        cluster = id;
    }

    /** Makes the folder a single server's. The node must hold every group. */
    public Outcome becomeSingle(Merger merger) throws IOException {
        List<Copy> copies = new ArrayList<>();
        List<String> notes;
        try (var _ = first.take()) {
            if (volume.stat(parts()) == null) {
                SortedSet<Integer> held = held();
                checkWhole(held);
                for (int group : held) copies.add(settle(places.apply(group)));
                if (volume.stat(others) != null) volume.rename(others, parts());
            }
            notes = merger.merge(first.root());

            volume.deleteTree(first.group());
            volume.delete(first.identity());
        }
        volume.deleteTree(first.cluster());
        volume.syncDirectory(first.root());
        return new Outcome(node, copies, notes);
    }

    /** Makes the node the only member of some groups, and a new one. Its cluster then gives them copies again. */
    public Outcome refound(SortedSet<Integer> groups, Instant now) throws IOException {
        List<Copy> copies = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        try (var _ = first.take()) {
            if (volume.stat(parts()) != null)
                throw Refusal.precondition(
                        first.root() + " is on its way to being a single server's; run this again without --group");
            SortedSet<Integer> held = held();
            for (int group : Sets.difference(groups, held))
                throw Refusal.precondition("node " + node + " holds no copy of group " + group + ", only of " + held
                        + ". Recover it on a node that does. " + ALL_GONE);

            for (int group : groups) {
                NodeFolders folders = places.apply(group);
                copies.add(settle(folders));
                keepOffspring(folders, notes);
                refound(folders, now);
            }
        }
        return new Outcome(node, copies, notes);
    }

    /**
     * Whoever hears of two leaders or two lists of members goes by the higher term and index. So these start from the time,
     * above any that the old members or an earlier recovery can have reached. Old members then find that they are removed.
     */
    private void refound(NodeFolders folders, Instant now) throws IOException {
        ImageFile file = new ImageFile(volume, folders.image());
        StateImage.Builder image = file.read().toBuilder();
        long listed = image.getPlacement().getNodes().getVersion();
        if (listed > 0) {
            // Likewise, or later changes of the list would lose against one that this copy has missed.
            image.getPlacementBuilder().getNodesBuilder().setVersion(Math.max(listed + 1, now.toEpochMilli()));
            file.write(image.build());
        }

        volume.createDirectories(first.root(), folders.cluster());
        Identity identity = new Identity(folders, node);
        identity.renew();
        identity.join(cluster);
        RaftPosition start = RaftPosition.newBuilder()
                .setTerm(now.toEpochMilli())
                .setIndex(now.toEpochMilli() * 1000)
                .build();
        folders.raft(volume, cluster).formatAt(start);
        // As admitted, so that it never asks an old leader to take it in.
        identity.noteMembers(start.getIndex(), 1);
    }

    /** The new member is none of their founders, so a start would take them for another node's. */
    private void keepOffspring(NodeFolders parent, List<String> notes) throws IOException {
        for (String name : volume.list(parent.offspring())) {
            if (!(Ints.tryParse(name) instanceof Integer group))
                throw new IOException("the split into " + parent.offspring().resolve(name) + " has failed");
            if (holds(places.apply(group))) continue;

            volume.deleteTree(places.apply(group).root());
            volume.createDirectories(first.root(), others);
            volume.rename(parent.offspring().resolve(name), places.apply(group).root());
            notes.add("Group " + group + " was being split off. If it gets no leader, recover it too.");
        }
    }

    private Copy settle(NodeFolders folders) throws IOException {
        Instant checkpoint = Instant.ofEpochMilli(folders.image().toFile().lastModified());
        StoppedLog log = log(folders);
        replay.run(folders, log);
        return new Copy(folders.number(), endSlot(image(folders)), checkpoint, log.lastChange(), log.damage());
    }

    private void checkWhole(SortedSet<Integer> held) throws IOException {
        int slot = 0;
        int previous = 0;
        for (int group : Iterables.concat(held, List.of(Slots.COUNT))) {
            if (group > slot) throw lacks(slot, previous);
            if (group < slot)
                throw Refusal.precondition("node " + node + "'s copy of group " + previous + " is from before group "
                        + group + " was split off it. Recover another node, or move "
                        + places.apply(group).root() + " away to go back to that time");
            if (group == Slots.COUNT) return;

            NodeFolders folders = places.apply(group);
            StateImage image = image(folders);
            slot = log(folders).splitsAfter(image.getIndex()).stream().reduce(endSlot(image), Math::min);
            previous = group;
        }
    }

    private Refusal lacks(int group, int previous) throws IOException {
        NodeFolders parent = places.apply(previous);
        boolean splitting = group > 0
                && (endSlot(image(parent)) > group
                        || volume.isDirectory(parent.offspring().resolve(Integer.toString(group))));
        return Refusal.precondition("node " + node + " holds no copy of group " + group
                + ", so it cannot become a single server. "
                + (splitting
                        ? "If that group was just being split off, first run this with --group " + previous + ". "
                        : "")
                + "To keep the cluster, name with --group each group that `chunkyard cluster status` shows without a majority. "
                + ALL_GONE);
    }

    private SortedSet<Integer> held() throws IOException {
        SortedSet<Integer> held = new TreeSet<>();
        for (String name : Iterables.concat(List.of("0"), volume.list(others))) {
            if (!(Ints.tryParse(name) instanceof Integer group)) continue;
            NodeFolders folders = places.apply(group);
            CopyTarget.finish(folders, new Identity(folders, node));
            if (holds(folders)) held.add(group);
        }
        return held;
    }

    /** A member that has given up its damaged log still has its files. */
    private boolean holds(NodeFolders folders) throws IOException {
        return volume.stat(folders.image()) != null
                || (Identity.read(folders) instanceof Identity.Stored self && self.copied());
    }

    private Path parts() {
        return first.root().resolve(Merger.PARTS);
    }

    private StoppedLog log(NodeFolders folders) {
        return new StoppedLog(volume, folders.raft(volume, cluster));
    }

    private StateImage image(NodeFolders folders) throws IOException {
        return new ImageFile(volume, folders.image()).read();
    }

    private static int endSlot(StateImage image) {
        return image.hasPlacement() ? image.getPlacement().getEndSlot() : Slots.COUNT;
    }
}
