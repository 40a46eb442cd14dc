package dev.chunkyard.node;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** A node's copies of groups. The first group's lies in the data folder itself, and each other in {@code groups/NUMBER}. */
final class Copies {
    private static final String TRASH = ".removed";

    private final ConcurrentNavigableMap<Integer, GroupCopy> running = new ConcurrentSkipListMap<>();
    private final GroupCopy.Shared shared;
    private final GroupCopy.Owner owner;
    private final DiskUse disk;
    private final Volume volume;
    private final Path folder;
    private final GroupCopy first;

    @GuardedBy("this")
    private final Map<Integer, CopyMeters> meters = new HashMap<>();

    @GuardedBy("this")
    private boolean started;

    @GuardedBy("this")
    private boolean stopped;

    Copies(GroupCopy.Shared shared, GroupCopy.Owner owner, DiskUse disk) throws IOException {
        this.shared = shared;
        this.owner = owner;
        this.disk = disk;
        volume = new Volume(shared.host().folders(0).disk());
        folder = Volume.parent(shared.host().folders(1).root());
        first = add(0, "", false);
        for (String name : volume.list(folder)) {
            if (!(Ints.tryParse(name) instanceof Integer group)) continue;
            if (first.cluster().isEmpty())
                throw new ConfigException(
                        folder
                                + " holds groups of a cluster, but cluster/node.json beside it is gone. Empty the data folder, and the node copies its groups from the others");
            add(group, first.cluster(), false);
        }
    }

    synchronized void start() {
        started = true;
        running.values().forEach(GroupCopy::start);
    }

    GroupCopy first() {
        return first;
    }

    Collection<GroupCopy> all() {
        return running.values();
    }

    @Nullable
    GroupCopy find(int group) {
        return running.get(group);
    }

    /** How many share the node's memory. */
    int count() {
        return Math.max(1, running.size() - (first.isMember() ? 0 : 1));
    }

    synchronized void invite(int group) throws IOException {
        removeEnded();
        if (running.get(group) instanceof GroupCopy copy) copy.invite();
        else add(group, first.cluster(), true);
    }

    synchronized void arrive(int group, Path split) throws IOException {
        Path place = shared.host().folders(group).root();
        if (volume.stat(place) != null) return;
        volume.createDirectories(Volume.parent(folder), folder);
        volume.rename(split, place);
        add(group, first.cluster(), false);
    }

    /** Drops the copies that have ended, and fetches the groups that count on this node and that it lacks. */
    void tend(Overview cluster) throws IOException {
        synchronized (this) {
            if (stopped) return;
            removeEnded();
            for (GroupView group : cluster.heldBy(shared.settings().self().name())) {
                int number = group.firstSlot();
                // A founder that is behind needs the log of the group before.
                if (group.leader() == null
                        && running.lowerEntry(number) instanceof Map.Entry<Integer, GroupCopy> before)
                    before.getValue().holdLog();
                // Without a leader, it may be a new group that waits for this node to found it.
                if (group.leader() != null
                        && !first.cluster().isEmpty()
                        && !running.containsKey(number)
                        && all().stream().noneMatch(copy -> copy.mayYield(number))) add(number, first.cluster(), false);
            }
        }
        for (String name : volume.list(folder)) {
            if (name.endsWith(TRASH)) volume.deleteTree(folder.resolve(name));
        }
    }

    void stop() {
        synchronized (this) {
            stopped = true;
            all().forEach(GroupCopy::stop);
        }
        all().forEach(GroupCopy::join);
    }

    @GuardedBy("this")
    private void removeEnded() throws IOException {
        for (GroupCopy copy : all()) {
            if (!copy.hasLeft()) continue;
            Path root = copy.folders().root();
            // What an operator may still want.
            Path quarantine = root.resolve("quarantine");
            if (volume.stat(quarantine) != null) {
                Path kept = folder.resolveSibling("quarantine");
                volume.createDirectories(Volume.parent(folder), kept);
                volume.rename(
                        quarantine, kept.resolve("group-" + root.getFileName() + "-" + System.currentTimeMillis()));
            }
            volume.rename(root, folder.resolve(UUID.randomUUID() + TRASH));
            running.remove(copy.folders().number());
            requireNonNull(meters.remove(copy.folders().number())).close();
        }
    }

    @CanIgnoreReturnValue
    private synchronized GroupCopy add(int group, String cluster, boolean invited) throws IOException {
        GroupCopy copy = new GroupCopy(shared, owner, group, cluster);
        if (stopped) return copy;
        if (invited) copy.invite();
        running.put(group, copy);
        meters.put(group, new CopyMeters(copy, shared.peers(), disk, shared.registry()));
        if (started) copy.start();
        return copy;
    }
}
