package dev.chunkyard.checkpoint;

import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.writeback.Backpressure;
import dev.chunkyard.writeback.DirtyWorld;
import dev.chunkyard.writeback.FileJournal;
import dev.chunkyard.writeback.Writeback;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves what the log holds into plain Anvil and an image of the tables, and then lets the log drop it. What a world's
 * folder will not take goes into the image instead, so that one world's fault never keeps the log from shrinking.
 */
public final class Checkpoints {
    private final ReentrantLock running = new ReentrantLock(true);
    private final Timer runs;

    /** The index of the last checkpoint that wrote every world. */
    private volatile long writtenIndex;

    private final CommandLog log;
    private final StateMachine machine;
    private final Writeback writeback;
    private final FileJournal journal;
    private final ImageFile imageFile;
    private final Catalogue catalogue;
    private final ChunkCache cache;
    private final Lighting lighting;
    private final Backpressure backpressure;

    public Checkpoints(
            CommandLog log,
            StateMachine machine,
            Writeback writeback,
            FileJournal journal,
            ImageFile imageFile,
            Catalogue catalogue,
            ChunkCache cache,
            Lighting lighting,
            Backpressure backpressure,
            long writtenIndex,
            MeterRegistry registry) {
        this.log = log;
        this.machine = machine;
        this.writeback = writeback;
        this.journal = journal;
        this.imageFile = imageFile;
        this.catalogue = catalogue;
        this.cache = cache;
        this.lighting = lighting;
        this.backpressure = backpressure;
        this.writtenIndex = writtenIndex;
        runs = Histograms.timer(registry, "chunkyard.checkpoint", "One checkpoint, with its rests");
    }

    /** A checkpoint at full speed. It throws at its end if a world could not be written. */
    public void run() throws IOException {
        run(() -> true);
    }

    /** Leaves the journals without any record of a world, not even a header, provided that nobody is saving. */
    public void drain() throws IOException {
        exclusively(() -> {
            run();
            if (hasWork()) run();
        });
    }

    /** Runs {@code action} while no checkpoint does. */
    public void exclusively(DiskAction action) throws IOException {
        try (var _ = Locked.hold(running)) {
            action.run();
        }
    }

    /** Runs {@code action} while the world's files stand still and hold every save that was answered before this call. */
    public void atRest(World world, DiskAction action) throws IOException {
        try (var _ = Locked.hold(world.files())) {
            world.checkPresent();
            if (!world.isDirty()) {
                action.run();
                return;
            }
        }
        lighting.settle();
        writeback.write(machine.cut(world), action);
    }

    /** Writes every save of a world that was answered before this call into its files. */
    public void flush(World world) throws IOException {
        atRest(world, () -> {});
    }

    /** Runs a step of a job that must not give up: if it is refused as overloaded, again after a checkpoint. */
    public void withRoom(World world, DiskAction step) throws IOException {
        while (true) {
            try {
                step.run();
                return;
            } catch (Refusal e) {
                if (e.kind() != Refusal.Kind.OVERLOADED) throw e;
                var _ = checkpoint(() -> true);
                backpressure.checkWritten(world);
            }
        }
    }

    /** A checkpoint that keeps to the duty cycle, until someone waits for it or room runs short. */
    void runPaced() throws IOException {
        run(() -> running.hasQueuedThreads() || backpressure.isTight());
    }

    boolean hasWork() {
        return machine.appliedIndex() != writtenIndex || journal.hasNotes() || cache.dirtyBytes() > 0;
    }

    private void run(BooleanSupplier urgent) throws IOException {
        if (checkpoint(urgent) instanceof UnwrittenWorldException failure) throw failure;
    }

    /** Returns the failure of the first world that could not be written, if any. */
    private @Nullable UnwrittenWorldException checkpoint(BooleanSupplier urgent) throws IOException {
        try (var _ = Locked.hold(running)) {
            log.checkWritable();
            long start = System.nanoTime();
            Refusal closed = machine.retryClosed();
            lighting.settle();
            writtenIndex = -1;
            Set<UUID> deleted = catalogue.deleted();
            // In this order, each note that is dropped below is of a command that the image stands for.
            journal.cut();
            FileNote[] owed = machine.owedNotes().toArray(FileNote[]::new);
            if (owed.length > 0) journal.note(owed);
            log.roll();
            StateMachine.Cut cut = machine.cut();
            cut.steps().join();
            StateImage.Builder image = cut.image().toBuilder();
            UnwrittenWorldException failure = closed == null ? null : new UnwrittenWorldException(closed);
            for (DirtyWorld dirty : cut.worlds()) {
                try {
                    writeback.write(dirty, urgent);
                } catch (IOException | RuntimeException e) {
                    // One that was renamed meanwhile was written for that.
                    if (dirty.world().isRetired()) continue;
                    image.addAllUnwritten(writeback.unwritten(dirty));
                    if (failure == null) failure = new UnwrittenWorldException(dirty.world(), e);
                }
            }
            machine.secure(image.getIndex());
            imageFile.write(image.addAllUnwritten(cut.owed()).build());
            log.discardThrough(image.getIndex());
            journal.dropOld();
            deleted.forEach(catalogue::release);
            if (failure == null) writtenIndex = image.getIndex();
            backpressure.noteProgress();
            Histograms.lap(runs, start);
            return failure;
        }
    }

    /** The checkpoint has ended, and only this world is not in its files. */
    static final class UnwrittenWorldException extends IOException {
        UnwrittenWorldException(World world, Exception cause) {
            super("could not write " + world + ": " + cause, cause);
        }

        UnwrittenWorldException(Refusal closed) {
            super(closed.getMessage(), closed);
        }
    }
}
