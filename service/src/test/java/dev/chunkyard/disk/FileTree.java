package dev.chunkyard.disk;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of a simulated file system. A change of names is atomic, and durable once a directory that it touches is
 * synced. Until then a power loss keeps any subset of such changes, and of the writes to a file.
 */
final class FileTree {
    record Name(int directory, String name) {}

    /** A creation has no {@code from}, and a deletion no {@code to}. */
    private record Change(
            int inode, @Nullable Name from, @Nullable Name to, boolean neglected) {
        Stream<Name> names() {
            return Stream.of(from, to).filter(Objects::nonNull);
        }

        boolean touches(int directory) {
            return names().anyMatch(name -> name.directory() == directory);
        }
    }

    private static final int ROOT = 0;

    private final List<Inode> inodes = new ArrayList<>(List.of(Inode.Directory.EMPTY));
    private final List<Change> pending = new ArrayList<>();

    FileTree copy() {
        FileTree copy = new FileTree();
        copy.inodes.clear();
        copy.inodes.addAll(inodes);
        copy.pending.addAll(pending);
        return copy;
    }

    FileTree afterPowerLoss(Random random) {
        FileTree after = copy();
        after.pending.clear();
        for (Change change : pending) {
            if (random.nextBoolean()) after.apply(change, true);
        }
        after.inodes.replaceAll(inode -> switch (inode) {
            case Inode.File file -> file.afterPowerLoss(random);
            case Inode.Directory directory -> new Inode.Directory(directory.durable(), directory.durable());
        });
        return after;
    }

    Inode get(int inode) {
        return inodes.get(inode);
    }

    void set(int inode, Inode state) {
        inodes.set(inode, state);
    }

    /** The number of what lies at a path, or -1. */
    int find(Path path) {
        int inode = ROOT;
        for (Path name : path) {
            if (name.toString().isEmpty()) continue;
            inode = inodes.get(inode) instanceof Inode.Directory directory
                    ? directory.cached().getOrDefault(name.toString(), -1)
                    : -1;
            if (inode < 0) break;
        }
        return inode;
    }

    int require(Path path) throws NoSuchFileException {
        int inode = find(path);
        if (inode < 0) throw new NoSuchFileException(path.toString());
        return inode;
    }

    Name name(Path path) throws NoSuchFileException {
        return new Name(require(path.getParent()), path.getFileName().toString());
    }

    @CanIgnoreReturnValue
    int create(Path path, Inode inode) throws IOException {
        if (find(path) >= 0) throw new FileAlreadyExistsException(path.toString());
        Name name = name(path);
        inodes.add(inode);
        change(inodes.size() - 1, null, name);
        return inodes.size() - 1;
    }

    void change(int inode, @Nullable Name from, @Nullable Name to) {
        pending.add(new Change(inode, from, to, false));
        apply(pending.getLast(), false);
    }

    void syncDirectory(int directory) {
        Set<Name> needed = new HashSet<>();
        List<Change> forced = new ArrayList<>();
        for (int i = pending.size() - 1; i >= 0; i--) {
            Change change = pending.get(i);
            if (!change.touches(directory) && change.names().noneMatch(needed::contains)) continue;
            change.names().forEach(needed::add);
            forced.addFirst(pending.remove(i));
        }
        forced.forEach(change -> apply(change, true));
    }

    void ignoreSyncOfDirectory(int directory) {
        pending.replaceAll(change ->
                change.touches(directory) ? new Change(change.inode(), change.from(), change.to(), true) : change);
    }

    boolean isNeglected() {
        return pending.stream().anyMatch(Change::neglected)
                || inodes.stream().anyMatch(inode -> inode instanceof Inode.File file && file.neglected());
    }

    /** Every path, with its inode. */
    SortedMap<String, Integer> paths() {
        SortedMap<String, Integer> paths = new TreeMap<>();
        collect("", ROOT, paths);
        return paths;
    }

    private void collect(String path, int inode, Map<String, Integer> paths) {
        paths.put(path, inode);
        if (inodes.get(inode) instanceof Inode.Directory directory) {
            directory.cached().forEach((name, child) -> collect(path + "/" + name, child, paths));
        }
    }

    private void apply(Change change, boolean durably) {
        if (change.from() instanceof Name(int directory, String name)) {
            // A change cannot outlive the one that made the name that it starts from.
            if (entries(directory, durably).getOrDefault(name, -1) != change.inode()) return;
            edit(directory, durably, entries -> entries.remove(name));
        }
        if (change.to() instanceof Name(int directory, String name)) {
            edit(directory, durably, entries -> entries.put(name, change.inode()));
        }
    }

    private SortedMap<String, Integer> entries(int inode, boolean durable) {
        var directory = (Inode.Directory) inodes.get(inode);
        return durable ? directory.durable() : directory.cached();
    }

    private void edit(int inode, boolean durably, Consumer<Map<String, Integer>> edit) {
        SortedMap<String, Integer> edited = new TreeMap<>(entries(inode, durably));
        edit.accept(edited);
        inodes.set(
                inode,
                durably
                        ? new Inode.Directory(entries(inode, false), edited)
                        : new Inode.Directory(edited, entries(inode, true)));
    }
}
