package dev.chunkyard.state;

import dev.chunkyard.command.FileNote;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.writeback.FileJournal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the part of a command that works on folders, in the log's order, on a thread of its own so that saves go on. The
 * end of each step is noted before the next begins. So a replay skips all that have ended, and only one can find its own
 * work done in part.
 */
public final class FolderSteps implements AutoCloseable {
    /** Returns whether it had an effect. */
    interface Step {
        boolean run() throws IOException;
    }

    /** The failure of a step that only changes how this node stores a world, so that it leaves no two nodes different. */
    static final class LocalFailure extends IOException {
        LocalFailure(Exception cause) {
            super(cause.getMessage(), cause);
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(FolderSteps.class);

    private final FileJournal journal;
    private final long endedBeforeStart;
    private final Divergence divergence;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofVirtual().name("chunkyard-folders").factory());

    private final ExecutorService sweepers = Executors.newVirtualThreadPerTaskExecutor();

    /** What the running step has left to remove. Only {@link #thread} uses it. */
    private final List<Runnable> trash = new ArrayList<>();

    /** For a world that is being made, renamed or deleted, the last such step. */
    private final Map<UUID, CompletableFuture<Boolean>> moves = new ConcurrentHashMap<>();

    private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(true);

    public FolderSteps(FileJournal journal, long endedBeforeStart, Divergence divergence) {
        this.divergence = divergence;
        this.journal = journal;
        this.endedBeforeStart = endedBeforeStart;
    }

    boolean hasEnded(long index) {
        return index <= endedBeforeStart;
    }

    /** {@code moved} is the world whose folder the step makes or moves, if any. The result waits for its trash too. */
    CompletableFuture<Boolean> submit(long index, @Nullable UUID moved, Step step) {
        CompletableFuture<Boolean> worked = new CompletableFuture<>();
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        CompletableFuture<Boolean> swept = new CompletableFuture<>();
        if (moved != null) moves.put(moved, worked);
        last = ended;
        thread.execute(() -> {
            try {
                worked.complete(step.run());
            } catch (IOException | RuntimeException | Error e) {
                LOG.error("Command {} could not be carried out in the folders: {}", index, e.toString());
                // What an earlier command removed is missing on every node alike.
                if (!(e instanceof LocalFailure)
                        && !(e instanceof Refusal refusal && refusal.kind() == Refusal.Kind.NOT_FOUND))
                    divergence.found("command " + index + " could not be carried out in the folders: " + e);
                worked.completeExceptionally(e);
            }
            if (moved != null) moves.remove(moved, worked);
            sweep(ended, swept);
            try {
                journal.note(FileNote.newBuilder().setStepEnded(index).build());
                ended.complete(Futures.await(worked));
            } catch (IOException | RuntimeException e) {
                ended.completeExceptionally(e);
            }
        });
        return swept.thenCompose(_ -> ended);
    }

    /** For a step: removes files that are out of sight already, while later steps and checkpoints go on. */
    void discard(Runnable removal) {
        trash.add(removal);
    }

    private void sweep(CompletableFuture<Boolean> ended, CompletableFuture<Boolean> swept) {
        List<Runnable> removals = List.copyOf(trash);
        trash.clear();
        if (removals.isEmpty()) {
            swept.complete(true);
            return;
        }
        sweepers.execute(() -> {
            // The step's note goes first, unless it is waiting for this very room.
            ended.exceptionally(_ -> false)
                    .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                    .join();
            try {
                removals.forEach(Runnable::run);
            } finally {
                swept.complete(true);
            }
        });
    }

    /** Takes a turn among the steps, for work that is no command's and changes no world. */
    <T> CompletableFuture<T> between(Callable<T> work) {
        CompletableFuture<T> ended = new CompletableFuture<>();
        last = ended;
        thread.execute(() -> {
            try {
                ended.complete(work.call());
            } catch (Exception | Error e) {
                ended.completeExceptionally(e);
            }
        });
        return ended;
    }

    /** Waits until the world's folder is where the commands so far put it. A leader proposes nothing for it until then. */
    void awaitMoves(UUID world) {
        if (moves.get(world) instanceof CompletableFuture<Boolean> move)
            move.exceptionally(_ -> false).join();
    }

    /** Completes when the steps so far have ended, in whatever way. */
    CompletableFuture<?> idle() {
        return last.handle((_, _) -> true);
    }

    @Override
    public void close() {
        thread.close();
        sweepers.close();
    }
}
