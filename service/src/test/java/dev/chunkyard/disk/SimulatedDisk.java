package dev.chunkyard.disk;

import dev.chunkyard.format.Hashes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A disk in memory that can lose power, fail any call, stall, fill up, and read and write short. */
public final class SimulatedDisk implements Disk {
    /** The kinds of I/O call. */
    public enum Call {
        LOOK,
        READ,
        WRITE,
        SYNC,
        NAME;

        public boolean changesTheDisk() {
            return this != LOOK && this != READ;
        }
    }

    /** Runs before every call. It may wait, copy the disk, or fail the call by throwing. */
    public interface Hook {
        void before(Call call, Path path) throws IOException;
    }

    private static final Set<String> SYNC_WRAPPERS = Set.of("sync", "syncDirectory", "isIgnored");

    private final FileTree tree;
    private final Set<Path> locked = new HashSet<>();
    private volatile Hook hook = (_, _) -> {};
    private @Nullable String ignoredSite;
    private boolean shortTransfers;
    private long capacity = Long.MAX_VALUE;

    public SimulatedDisk() {
        this(new FileTree(), null);
    }

    private SimulatedDisk(FileTree tree, @Nullable String ignoredSite) {
        this.tree = tree;
        this.ignoredSite = ignoredSite;
    }

    /** The disk as the next process would find it if this one were killed now: what is unsynced stays so. */
    public synchronized SimulatedDisk afterKill() {
        return new SimulatedDisk(tree.copy(), ignoredSite);
    }

    public synchronized SimulatedDisk afterPowerLoss(long seed) {
        return new SimulatedDisk(tree.afterPowerLoss(new Random(Hashes.mix(seed, 1))), ignoredSite);
    }

    public void hook(Hook hook) {
        this.hook = hook;
    }

    /** Fails every call from now on. */
    public void unplug() {
        hook((_, _) -> {
            throw new IOException("the disk is unplugged");
        });
    }

    /** Makes the syncs that are asked for at {@code class:line} do nothing, here and after any crash. */
    public synchronized void ignoreSyncsAt(String site) {
        ignoredSite = site;
    }

    /** Whether something is unsynced that an ignored sync would have made durable. */
    public synchronized boolean isNeglected() {
        return tree.isNeglected();
    }

    /** Makes reads and writes of an even length stop half way. */
    public synchronized void transferShort() {
        shortTransfers = true;
    }

    public synchronized void leaveFree(long bytes) {
        capacity = usedBytes() + bytes;
    }

    /** Durably sets a file, as another program would. */
    public synchronized void put(Path file, byte[] content) throws IOException {
        for (int i = 1; i < file.getNameCount(); i++) {
            Path directory = file.getRoot().resolve(file.subpath(0, i));
            if (tree.find(directory) < 0) tree.create(directory, Inode.Directory.EMPTY);
            tree.syncDirectory(tree.require(directory.getParent()));
        }
        if (tree.find(file) < 0) tree.create(file, Inode.File.of(content));
        tree.set(tree.require(file), Inode.File.of(content));
        tree.syncDirectory(tree.require(file.getParent()));
    }

    public synchronized byte[] get(Path file) throws IOException {
        return ((Inode.File) tree.get(tree.require(file))).cached().clone();
    }

    /** A hash of all names and contents. */
    public synchronized long fingerprint() {
        long hash = 0;
        for (var path : tree.paths().entrySet()) {
            hash = Hashes.mix(hash, path.getKey().hashCode());
            if (tree.get(path.getValue()) instanceof Inode.File file) {
                CRC32C crc = new CRC32C();
                crc.update(file.cached());
                hash = Hashes.mix(hash, crc.getValue());
            }
        }
        return hash;
    }

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        hook.before(mode == Mode.CREATE ? Call.NAME : Call.LOOK, file);
        synchronized (this) {
            return new OpenFile(
                    file, mode == Mode.CREATE ? tree.create(file, Inode.File.of(new byte[0])) : tree.require(file));
        }
    }

    @Override
    public @Nullable Entry stat(Path path) throws IOException {
        hook.before(Call.LOOK, path);
        synchronized (this) {
            int inode = tree.find(path);
            if (inode < 0) return null;
            return tree.get(inode) instanceof Inode.File file
                    ? new Entry(
                            file.cached().length,
                            false,
                            Collections.frequency(tree.paths().values(), inode) > 1)
                    : new Entry(0, true, false);
        }
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        hook.before(Call.LOOK, directory);
        return names(directory);
    }

    @Override
    public void createDirectory(Path directory) throws IOException {
        hook.before(Call.NAME, directory);
        synchronized (this) {
            makeDirectories(directory);
        }
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        hook.before(Call.NAME, to);
        synchronized (this) {
            if (!names(to).isEmpty()) throw new DirectoryNotEmptyException(to.toString());
            tree.change(tree.require(from), tree.name(from), tree.name(to));
        }
    }

    @Override
    public void link(Path existing, Path link) throws IOException {
        hook.before(Call.NAME, link);
        synchronized (this) {
            if (tree.find(link) >= 0) throw new FileAlreadyExistsException(link.toString());
            tree.change(tree.require(existing), null, tree.name(link));
        }
    }

    @Override
    public void delete(Path path) throws IOException {
        hook.before(Call.NAME, path);
        synchronized (this) {
            if (!names(path).isEmpty()) throw new DirectoryNotEmptyException(path.toString());
            if (tree.find(path) >= 0) tree.change(tree.find(path), tree.name(path), null);
        }
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        hook.before(Call.SYNC, directory);
        synchronized (this) {
            if (isIgnored()) tree.ignoreSyncOfDirectory(tree.require(directory));
            else tree.syncDirectory(tree.require(directory));
        }
    }

    @Override
    public synchronized long usableBytes(Path path) {
        return capacity == Long.MAX_VALUE ? capacity : Math.max(0, capacity - usedBytes());
    }

    @Override
    public synchronized @Nullable Closeable tryLock(Path file) throws IOException {
        if (tree.find(file) < 0) tree.create(file, Inode.File.of(new byte[0]));
        return locked.add(file) ? () -> unlock(file) : null;
    }

    private synchronized void unlock(Path file) {
        locked.remove(file);
    }

    private synchronized List<String> names(Path path) {
        int inode = tree.find(path);
        return inode >= 0 && tree.get(inode) instanceof Inode.Directory directory
                ? List.copyOf(directory.cached().keySet())
                : List.of();
    }

    private void makeDirectories(Path directory) throws IOException {
        if (tree.find(directory) >= 0) return;
        makeDirectories(directory.getParent());
        tree.create(directory, Inode.Directory.EMPTY);
    }

    private long usedBytes() {
        return tree.paths().values().stream()
                .distinct()
                .mapToLong(inode -> tree.get(inode) instanceof Inode.File file ? file.cached().length : 0)
                .sum();
    }

    private boolean isIgnored() {
        if (ignoredSite == null) return false;
        StackWalker.StackFrame caller = StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> !SYNC_WRAPPERS.contains(frame.getMethodName())
                                || !frame.getClassName().startsWith("dev.chunkyard.disk."))
                        .findFirst())
                .orElseThrow();
        return ignoredSite.equals(caller.getClassName() + ":" + caller.getLineNumber());
    }

    private int shortened(int length) {
        return shortTransfers && length > 8 && length % 2 == 0 ? (length / 2) | 1 : length;
    }

    private final class OpenFile implements DiskFile {
        private final Path path;
        private final int inode;
        private volatile boolean closed;

        OpenFile(Path path, int inode) {
            this.path = path;
            this.inode = inode;
        }

        @Override
        public int read(ByteBuffer into, long offset) throws IOException {
            hook.before(Call.READ, path);
            synchronized (SimulatedDisk.this) {
                byte[] content = file().cached();
                if (offset >= content.length) return -1;
                int length = shortened((int) Math.min(into.remaining(), content.length - offset));
                into.put(content, (int) offset, length);
                return length;
            }
        }

        @Override
        public int write(ByteBuffer from, long offset) throws IOException {
            hook.before(Call.WRITE, path);
            synchronized (SimulatedDisk.this) {
                long room = Math.min(usableBytes(path), Integer.MAX_VALUE) + file().cached().length - offset;
                if (room <= 0) throw new IOException("No space left on device");
                byte[] bytes = new byte[(int) Math.min(room, shortened(from.remaining()))];
                from.get(bytes);
                tree.set(inode, file().with(new Inode.Write(Math.toIntExact(offset), bytes)));
                return bytes.length;
            }
        }

        @Override
        public long size() throws IOException {
            synchronized (SimulatedDisk.this) {
                return file().cached().length;
            }
        }

        @Override
        public void sync() throws IOException {
            try {
                hook.before(Call.SYNC, path);
            } catch (IOException e) {
                synchronized (SimulatedDisk.this) {
                    tree.set(inode, file().afterFailedSync());
                }
                throw e;
            }
            synchronized (SimulatedDisk.this) {
                tree.set(inode, isIgnored() ? file().afterIgnoredSync() : file().synced());
            }
        }

        @Override
        public void close() {
            closed = true;
        }

        private Inode.File file() throws IOException {
            if (closed) throw new ClosedChannelException();
            return (Inode.File) tree.get(inode);
        }
    }
}
