package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.minestom.MinestomInternals;
import dev.chunkyard.client.internal.minestom.Shown;
import dev.chunkyard.client.internal.replica.Replica;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import net.minestom.server.instance.InstanceContainer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The end of a tick: all that a live instance does to the game, in the one moment when no game code is half done. */
final class TickEnd {
    /** Every chunk is searched for unannounced changes once in this many ticks. */
    private static final int SWEEP_TICKS = 30;

    private static final long LOCK_NANOS = 500_000;
    private static final Logger LOG = LoggerFactory.getLogger(TickEnd.class);

    private final InstanceContainer instance;
    private final LiveChunks chunks;
    private final Recorder recorder;
    private final Sender sender;
    private final Adoptions adoptions;
    private final RollbackEpoch epoch;
    private final WriteAccess access;
    private final IdleChunks idle;
    private final Reports reports;
    private final TickBudget budget;
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private long ticks;

    TickEnd(
            InstanceContainer instance,
            LiveChunks chunks,
            Recorder recorder,
            Sender sender,
            Adoptions adoptions,
            RollbackEpoch epoch,
            WriteAccess access,
            IdleChunks idle,
            Reports reports,
            TickBudget budget) {
        this.instance = instance;
        this.chunks = chunks;
        this.recorder = recorder;
        this.sender = sender;
        this.adoptions = adoptions;
        this.epoch = epoch;
        this.access = access;
        this.idle = idle;
        this.reports = reports;
        this.budget = budget;
    }

    /** See {@link TickEnds.End}. */
    boolean run(boolean early) {
        BooleanSupplier hasTime = early ? () -> true : budget.start();
        List<Replica> adopted = new ArrayList<>();
        boolean whole;
        synchronized (instance) {
            whole = recorder.endTick();
            sender.start();
            for (Replica replica : adoptions.next(early)) {
                if (Waits.holding(replica.tracker().lock().writeLock(), LOCK_NANOS, () -> adopt(replica, hasTime)))
                    adopted.add(replica);
                if (!hasTime.getAsBoolean()) break;
            }
            if (!adopted.isEmpty()) MinestomInternals.forgetRecentlySet(instance);
            // The rest of a tick that is not whole must get the same stamps.
            if (whole) epoch.update();
            whole &= access.update();
        }
        adopted.forEach(replica -> replica.tracker().dropCachedPacket());
        if (early) return whole;
        if (++ticks % SWEEP_TICKS == 0 && sweeping.compareAndSet(false, true)) Thread.startVirtualThread(this::sweep);
        idle.unloadSome(hasTime);
        reports.dispatch();
        return whole;
    }

    private void adopt(Replica replica, BooleanSupplier hasTime) {
        try {
            recorder.record(replica);
            if (!(replica.adopt(LOCK_NANOS, hasTime) instanceof Shown shown)) return;
            if (chunks.at(replica.pos()) instanceof LiveChunk live && live.replica.equals(replica))
                reports.changed(live.chunk, shown);
        } catch (RuntimeException e) {
            LOG.error("Could not apply an update to {}", replica, e);
        }
        if (replica.owed() == 0) reports.refused(replica.takeRefused());
        adoptions.shown(replica);
    }

    private void sweep() {
        try {
            chunks.scan(chunks.all());
            chunks.all().forEach(chunks::dropIfSaved);
            idle.find();
        } finally {
            sweeping.set(false);
        }
    }
}
