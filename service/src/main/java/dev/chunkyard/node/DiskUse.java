package dev.chunkyard.node;

import com.google.common.collect.MapMaker;
import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.cluster.OpenWorlds;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The size of each copy's worlds and snapshots, measured anew so seldom that it takes a fiftieth of one thread's time. */
final class DiskUse {
    /** It holds only while the group ends at that slot. */
    record Size(long bytes, int worlds, int endSlot, long dueNanos) {}

    private static final long LEAST_REST_NANOS = Duration.ofSeconds(5).toNanos();
    private static final int RESTS = 50;
    private static final int BLOCK_BYTES = 4096;

    private final Map<GroupCopy, Size> sizes = new MapMaker().weakKeys().makeMap();

    @Nullable
    Size of(GroupCopy copy) {
        return copy.worlds() instanceof OpenWorlds open
                        && sizes.get(copy) instanceof Size size
                        && size.endSlot() == open.placement().endSlot()
                ? size
                : null;
    }

    void measureDue(Collection<GroupCopy> copies) {
        for (GroupCopy copy : copies) {
            if (!copy.isReady() || !(copy.worlds() instanceof OpenWorlds open)) continue;
            if (of(copy) instanceof Size last && last.dueNanos() - System.nanoTime() > 0) continue;
            long start = System.nanoTime();
            int endSlot = open.placement().endSlot();
            // A split's folders are still moving.
            if (copy.mayYield(endSlot)) continue;
            try {
                long bytes = bytes(copy.folders().worlds(), copy.folders().snapshots());
                long now = System.nanoTime();
                sizes.put(
                        copy,
                        new Size(
                                bytes,
                                open.catalogue().size(),
                                endSlot,
                                now + Math.max(LEAST_REST_NANOS, (now - start) * RESTS * copies.size())));
            } catch (IOException _) {
                // The thread was interrupted, or the copy is being replaced.
            }
        }
    }

    /** A file with several names counts once. */
    private static long bytes(Path... folders) throws IOException {
        var walk = new SimpleFileVisitor<Path>() {
            final Set<Object> seen = new HashSet<>();
            long bytes;

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes about) throws IOException {
                if (Thread.currentThread().isInterrupted()) throw new InterruptedIOException();
                if (about.size() <= BLOCK_BYTES || about.fileKey() == null || seen.add(about.fileKey()))
                    bytes += about.size();
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException gone) {
                return FileVisitResult.CONTINUE;
            }
        };
        for (Path folder : folders) Files.walkFileTree(folder, walk);
        return walk.bytes;
    }
}
