package dev.chunkyard.client.internal.live;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.ConflictException;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.minestom.MinestomInternals;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.rpc.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import net.minestom.server.instance.InstanceContainer;
import org.jspecify.annotations.Nullable;

/** Runs game code whose edits are all stored or all undone. */
final class AtomicEdits {
    private static final ScopedValue<AtomicEdits> INNERMOST = ScopedValue.newInstance();

    /** How long to wait for another thread to finish writing a chunk. */
    private static final long LOCK_NANOS = 2_000_000_000;

    /** The edit whose code is running. */
    private final class Running {
        final Thread thread = Thread.currentThread();
        final List<Replica.Pending> edits = new ArrayList<>();
        final CompletableFuture<Outbox.Step> step = new CompletableFuture<>();
        final CompletableFuture<Void> result = ticks.async(() -> {
            if (isRunning() && !step.isDone()) throw new IllegalStateException("An atomic edit cannot await itself");
            awaitOutcome(step.join());
        });

        @Nullable
        Throwable failure;

        void fail(Throwable cause) {
            if (failure == null) failure = cause;
        }
    }

    private final InstanceContainer instance;
    private final Target target;
    private final Recorder recorder;
    private final Outbox outbox;
    private final Adoptions adoptions;
    private final Reports reports;
    private final TickEnds ticks;
    private final Saves saves;
    private volatile @Nullable Running running;

    AtomicEdits(
            InstanceContainer instance,
            Target target,
            Recorder recorder,
            Outbox outbox,
            Adoptions adoptions,
            Reports reports,
            TickEnds ticks,
            Saves saves) {
        this.instance = instance;
        this.target = target;
        this.recorder = recorder;
        this.outbox = outbox;
        this.adoptions = adoptions;
        this.reports = reports;
        this.ticks = ticks;
        this.saves = saves;
    }

    /** Whether this thread is inside one. */
    boolean isRunning() {
        return running instanceof Running open && open.thread.equals(Thread.currentThread());
    }

    /** Fails another instance's atomic edit that this thread is in: an edit here could not be undone with it. */
    void refuseAnothers() {
        if (!INNERMOST.isBound() || INNERMOST.get().equals(this)) return;
        var failure = new IllegalStateException(
                "An atomic edit of " + INNERMOST.get().target + " cannot edit another instance, of " + target);
        INNERMOST.get().fail(failure);
        throw failure;
    }

    /** Has the running edit undone once its code returns. */
    void fail(RuntimeException cause) {
        requireNonNull(running).fail(cause);
    }

    CompletableFuture<Void> run(Runnable code) {
        synchronized (instance) {
            Running outer = running;
            Running open = outer != null ? outer : new Running();
            if (outer == null && !recorder.record(LOCK_NANOS)) {
                open.step.completeExceptionally(busy());
                return open.result;
            }
            running = open;
            recorder.divert(open.edits);
            try {
                ScopedValue.where(INNERMOST, this).run(() -> ticks.undivided(code));
            } catch (Throwable e) {
                open.fail(e);
            } finally {
                running = outer;
            }
            if (outer == null) end(open);
            return open.result;
        }
    }

    private void end(Running open) {
        List<Replica.Pending> edits = open.edits;
        try {
            if (!recorder.record(LOCK_NANOS)) open.fail(busy());
        } finally {
            recorder.divert(null);
        }
        reports.reportedApart(edits);
        if (open.failure instanceof Throwable failure) {
            edits.reversed().forEach(this::undo);
            MinestomInternals.forgetRecentlySet(instance);
            open.step.completeExceptionally(failure);
            return;
        }
        Outbox.Step step = new Outbox.Step(Outbox.Kind.ATOMIC, edits);
        outbox.add(step);
        open.step.complete(step);
    }

    private void undo(Replica.Pending edit) {
        Replica replica = edit.replica();
        if (!Waits.holding(replica.tracker().lock().writeLock(), LOCK_NANOS, () -> replica.undo(edit))) {
            replica.compare();
            replica.withdraw(edit, null);
        }
        adoptions.addUndone(replica);
    }

    /** However long the server is away: a failure must mean that nothing is stored. */
    private void awaitOutcome(Outbox.Step step) {
        try {
            while (!step.answered.isDone() && !isSealed()) {}
            step.answered.join();
        } finally {
            saves.awaitShown(false);
        }
        List<Conflict> conflicts =
                step.edits.stream().flatMap(edit -> edit.conflicts().stream()).toList();
        if (!conflicts.isEmpty()) throw new ConflictException(target.toString(), conflicts, true);
    }

    private boolean isSealed() {
        try {
            ticks.await();
            return true;
        } catch (UnavailableException _) {
            return false;
        }
    }

    private static IllegalStateException busy() {
        return new IllegalStateException(
                "Another thread kept a chunk locked, so the edits could not be told from its own");
    }
}
