package dev.chunkyard.client;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a {@link LiveInstance} has to tell game code, gathered from any thread and raised on its tick. */
final class LiveEvents {
    /** The most conflicts that are kept for the next explicit save to throw. Events carry them all. */
    private static final int UNREPORTED = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(LiveEvents.class);

    private final Target target;
    private final ClientMetrics metrics;
    private final Queue<Event> waiting = new ConcurrentLinkedQueue<>();
    private volatile @Nullable LiveInstance instance;

    @GuardedBy("this")
    private final List<Conflict> unreported = new ArrayList<>();

    /** What each explicit save that is under way will throw. Any of them may be waiting for the refused edit. */
    @GuardedBy("this")
    private final Set<List<Conflict>> reports = Collections.newSetFromMap(new IdentityHashMap<>());

    LiveEvents(Target target, ClientMetrics metrics) {
        this.target = target;
        this.metrics = metrics;
    }

    void start(LiveInstance started) {
        instance = started;
    }

    /** Called under the chunk's lock, so it only queues. */
    void changed(Chunk chunk, Shown shown) {
        if (!shown.isEmpty()) {
            waiting.add(new RemoteChangeEvent(
                    requireNonNull(instance),
                    chunk,
                    Collections.unmodifiableMap(shown.blocks()),
                    shown.biomes(),
                    Collections.unmodifiableSet(shown.tags())));
        }
    }

    void refused(List<Conflict> conflicts) {
        metrics.conflicts(conflicts.size());
        if (LOG.isDebugEnabled()) LOG.debug("{}", ConflictException.describe(target, conflicts));
        synchronized (this) {
            keep(conflicts, unreported);
            reports.forEach(report -> keep(conflicts, report));
        }
        raise(new ConflictEvent(requireNonNull(instance), List.copyOf(conflicts)));
    }

    void lost(Claim claim) {
        raise(new ClaimLostEvent(requireNonNull(instance), claim));
    }

    void dispatch() {
        for (Event event; (event = waiting.poll()) != null; ) EventDispatcher.call(event);
    }

    /** Makes a save, to be run once, throw the conflicts that none has thrown by now, and all that come until it ends. */
    synchronized Runnable reporting(Runnable save) {
        List<Conflict> report = new ArrayList<>(unreported);
        reports.add(report);
        return () -> {
            boolean saved = false;
            try {
                save.run();
                saved = true;
            } finally {
                end(report, saved);
            }
            if (!report.isEmpty()) throw new ConflictException(target, report);
        };
    }

    private synchronized void end(List<Conflict> report, boolean thrown) {
        reports.remove(report);
        if (thrown) unreported.clear();
    }

    private static void keep(List<Conflict> conflicts, List<Conflict> kept) {
        kept.addAll(conflicts.subList(0, Math.min(conflicts.size(), UNREPORTED - kept.size())));
    }

    private void raise(Event event) {
        waiting.add(event);
        // No tick will come, and the caller may hold a chunk's lock.
        if (!requireNonNull(instance).isRegistered()) Thread.startVirtualThread(this::dispatch);
    }
}
