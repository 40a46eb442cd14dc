package dev.chunkyard.cluster;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.CopyAnswer;
import dev.chunkyard.command.CopyEnd;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.command.Template;
import dev.chunkyard.command.TreeBatch;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.raft.RaftFiles;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.raft.TreeSender;
import dev.chunkyard.schedule.Futures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands this node's copy of a group, or one template of it, to others, a batch a call. Each copy is hard links to the files as they stood at one index. */
final class CopySource implements AutoCloseable {
    private static final long ABANDONED_NANOS = Duration.ofMinutes(1).toNanos();
    private static final Logger LOG = LoggerFactory.getLogger(CopySource.class);

    private final Map<UUID, Copy> copies = new ConcurrentHashMap<>();
    private final NodeFolders folders;
    private final Identity identity;
    private final RaftFiles files;
    private final RatisLog log;
    private final OpenWorlds worlds;

    CopySource(NodeFolders folders, Identity identity, RaftFiles files, RatisLog log, OpenWorlds worlds) {
        this.folders = folders;
        this.identity = identity;
        this.files = files;
        this.log = log;
        this.worlds = worlds;
    }

    CopyAnswer next(CopyRequest request) throws IOException {
        UUID id = Fields.id(request.getCopy());
        Copy copy = request.getBatches() > 0
                ? copies.get(id)
                : request.hasTemplate() ? begin(id, request.getTemplate()) : begin(id);
        if (copy == null) throw new IOException("it no longer has the copy that was begun");
        CopyAnswer answer = copy.next(request.getBatches());
        if (answer.hasEnd()) drop(id);
        return answer;
    }

    private Copy begin(UUID id) throws IOException {
        if (!(log.position() instanceof RaftPosition position) || !(files.configuration() instanceof byte[] members))
            throw new IOException("it has not applied an entry yet");
        CopyEnd.Builder end = CopyEnd.newBuilder()
                .setCluster(identity.cluster())
                .setAwaited(identity.get().awaited())
                .setPosition(position)
                .setConfiguration(Fields.of(members));
        // The position was read first, so the files are not behind it.
        return begin(id, end, folder -> worlds.machine().atRest(image -> link(image, folder)));
    }

    private Copy begin(UUID id, Template template) {
        CopyEnd.Builder end = CopyEnd.newBuilder();
        return begin(
                id,
                end,
                folder -> CompletableFuture.supplyAsync(
                        () -> {
                            try {
                                Files.createDirectories(folders.scratch());
                                end.setTemplate(worlds.questions().link(template, folder));
                                return new TreeSender(folder);
                            } catch (IOException e) {
                                throw new CompletionException(e);
                            }
                        },
                        Thread::startVirtualThread));
    }

    private Copy begin(UUID id, CopyEnd.Builder end, Function<Path, CompletableFuture<TreeSender>> link) {
        return copies.computeIfAbsent(id, _ -> {
            // An abandoned copy of the same id may still be being removed.
            Path folder = folders.scratch().resolve(UUID.randomUUID().toString());
            return new Copy(folder, end, link.apply(folder));
        });
    }

    void dropAbandoned() {
        copies.forEach((id, copy) -> {
            if (System.nanoTime() - copy.askedNanos > ABANDONED_NANOS) drop(id);
        });
    }

    @Override
    public void close() {
        copies.keySet().forEach(this::drop);
    }

    private void drop(UUID id) {
        if (copies.remove(id) instanceof Copy copy) {
            var _ = copy.reader.whenCompleteAsync((reader, _) -> copy.remove(reader), Thread::startVirtualThread);
        }
    }

    private TreeSender link(StateImage image, Path folder) throws IOException {
        Volume volume = worlds.volume();
        for (Path part : folders.copied()) Files.createDirectories(folders.within(folder, part));
        for (String name : worlds.catalogue().names()) link(folders.worlds().resolve(name), folder);
        for (Path part : List.of(folders.ids(), folders.snapshots(), folders.uploads(), folders.relights())) {
            if (Files.isDirectory(part)) link(part, folder);
        }
        new ImageFile(volume, folders.within(folder, folders.image())).write(image);
        worlds.history().copyInto(folders.within(folder, folders.journal()), image.getIndex());
        // A step that failed before this one would be missing.
        volume.checkWritable();
        return new TreeSender(folder);
    }

    /** A file with two names is copied before it is written. Unlike a snapshot's, these links need not outlast a crash. */
    private void link(Path path, Path folder) throws IOException {
        Path target = folders.within(folder, path);
        if (Files.isDirectory(path)) {
            Files.createDirectories(target);
            for (String name : worlds.volume().list(path)) link(path.resolve(name), folder);
        } else if (!path.toString().endsWith(Volume.PARTIAL)) {
            Files.createLink(target, path);
        }
    }

    private final class Copy {
        private final Path folder;
        private final CopyEnd.Builder end;
        private final CompletableFuture<TreeSender> reader;
        private volatile long askedNanos = System.nanoTime();

        @GuardedBy("this")
        private long sent;

        @GuardedBy("this")
        private CopyAnswer last = CopyAnswer.getDefaultInstance();

        Copy(Path folder, CopyEnd.Builder end, CompletableFuture<TreeSender> reader) {
            this.folder = folder;
            this.end = end;
            this.reader = reader;
        }

        synchronized CopyAnswer next(long received) throws IOException {
            askedNanos = System.nanoTime();
            if (received == sent - 1) return last;
            if (received != sent) throw new IOException("it has sent " + sent + " batches, not " + received);
            var _ = reader.handle((_, _) -> true)
                    .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                    .join();
            if (!reader.isDone()) return CopyAnswer.getDefaultInstance();
            TreeSender tree = Futures.await(reader);
            last = tree.next() instanceof TreeBatch batch
                    ? CopyAnswer.newBuilder().setBatch(batch).build()
                    : CopyAnswer.newBuilder().setEnd(end.setSize(tree.size())).build();
            sent++;
            return last;
        }

        synchronized void remove(@Nullable TreeSender tree) {
            try {
                if (tree != null) tree.close();
                new Volume(folders.disk()).deleteTree(folder);
            } catch (IOException e) {
                LOG.warn("Could not remove {}, which the next start will: {}", folder, e.toString());
            }
        }
    }
}
