package dev.chunkyard.client.internal.live;

import com.google.common.collect.MapMaker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.ConflictException;
import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.minestom.Shown;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.rpc.ClientMetrics;
import dev.chunkyard.client.internal.rpc.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.minestom.server.event.Event;
import net.minestom.server.event.EventDispatcher;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;

/** What a live instance has to tell game code: events, gathered from any thread, and the conflicts that saves throw. */
public final class Reports {
    /** Makes the public events. */
    public interface Events {
        Event changed(Chunk chunk, Shown shown);

        Event refused(List<Conflict> conflicts);

        Event lost(Lease lease);

        Event gone();
    }

    /** The most conflicts that are kept for the next explicit save to throw. Events carry them all. */
    private static final int UNREPORTED = 10_000;

    private final Instance instance;
    private final Target target;
    private final ClientMetrics metrics;
    private final Events events;
    private final Queue<Event> waiting = new ConcurrentLinkedQueue<>();

    @GuardedBy("this")
    private final List<Conflict> unreported = new ArrayList<>();

    /** What each explicit save that is under way will throw. Any of them may be waiting for the refused edit. */
    @GuardedBy("this")
    private final Set<List<Conflict>> saves = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The edits whose conflicts have a future of their own to fail. */
    private final Set<Replica.Pending> atomic =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    Reports(Instance instance, Target target, ClientMetrics metrics, Events events) {
        this.instance = instance;
        this.target = target;
        this.metrics = metrics;
        this.events = events;
    }

    void changed(Chunk chunk, Shown shown) {
        if (!shown.isEmpty() && chunk.isLoaded()) waiting.add(events.changed(chunk, shown));
    }

    void reportedApart(List<Replica.Pending> edits) {
        atomic.addAll(edits);
    }

    void refused(List<Replica.Pending> edits) {
        if (edits.isEmpty()) return;
        List<Conflict> all = new ArrayList<>(), untold = new ArrayList<>();
        for (Replica.Pending edit : edits) {
            all.addAll(edit.conflicts());
            if (!atomic.contains(edit)) keep(edit.conflicts(), untold);
        }
        report(all, untold);
    }

    /** For edits that never reached a chunk. */
    void refusedUnsent(List<Conflict> conflicts) {
        report(conflicts, conflicts);
    }

    void lost(Lease lease) {
        raise(events.lost(lease));
    }

    void gone() {
        raise(events.gone());
    }

    void dispatch() {
        for (Event event; (event = waiting.poll()) != null; ) EventDispatcher.call(event);
    }

    /** Makes a save, to be run once, throw the conflicts that none has thrown by now, and all that come until it ends. */
    synchronized Runnable reporting(Runnable save) {
        List<Conflict> report = new ArrayList<>(unreported);
        saves.add(report);
        return () -> {
            boolean saved = false;
            try {
                save.run();
                saved = true;
            } finally {
                end(report, saved);
            }
            if (!report.isEmpty()) throw new ConflictException(target.toString(), report, false);
        };
    }

    private void report(List<Conflict> conflicts, List<Conflict> forTheNextSave) {
        synchronized (this) {
            keep(forTheNextSave, unreported);
            saves.forEach(save -> keep(conflicts, save));
        }
        metrics.conflicts(conflicts.size());
        raise(events.refused(Collections.unmodifiableList(conflicts)));
    }

    private synchronized void end(List<Conflict> report, boolean thrown) {
        saves.remove(report);
        if (thrown) unreported.clear();
    }

    private static void keep(List<Conflict> conflicts, List<Conflict> kept) {
        kept.addAll(conflicts.subList(0, Math.min(conflicts.size(), UNREPORTED - kept.size())));
    }

    private void raise(Event event) {
        waiting.add(event);
        // No tick will come, and the caller may hold a chunk's lock.
        if (!instance.isRegistered()) Thread.startVirtualThread(this::dispatch);
    }
}
