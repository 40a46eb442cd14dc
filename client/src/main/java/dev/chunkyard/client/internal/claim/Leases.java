package dev.chunkyard.client.internal.claim;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.internal.minestom.TickThreads;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.client.internal.rpc.ClaimCalls;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.Box;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The claims of one connection, from their grant until they are closed, and the thread that renews them meanwhile. */
public final class Leases {
    /** A loader whose edits are made under these claims. It hears only of those that concern it. */
    public interface Editor {
        Target target();

        /** Whether it could not do its part on another thread, for a lock that this one holds. */
        default boolean needsThisThread() {
            return false;
        }

        /** The claim is about to begin or end: every edit so far must be found, so as to keep what it was made under. */
        void changing(Lease lease);

        /** Returns once what is loaded under a new claim is up to date, and its edits are made under the claim. */
        void began(Lease lease);

        /** Returns once the edits that were made under the claim are stored, if this loader saves by itself. */
        void ended(Lease lease);

        void lost(Lease lease);
    }

    private static final long RETRY_NANOS = 250_000_000;
    private static final Duration LAST_TRY = Duration.ofSeconds(2);
    private static final Logger LOG = LoggerFactory.getLogger(Leases.class);

    private final Link link;
    private final ClaimCalls calls;
    private final Duration term;
    private final Supplier<List<Editor>> editors;

    /** By world id, the claims that edits are made under. A list is replaced, never changed. */
    private final Map<String, List<Lease>> open = new ConcurrentHashMap<>();

    /** Those, and the ones whose last edits are being saved. Each completes when it is let go of. */
    private final Map<Lease, CompletableFuture<@Nullable Void>> held = new ConcurrentHashMap<>();

    private final Set<Lease> closing = ConcurrentHashMap.newKeySet();

    @GuardedBy("this")
    private @Nullable Thread renewer;

    public Leases(Link link, Duration term, Supplier<List<Editor>> editors) {
        this.link = link;
        this.calls = new ClaimCalls(link);
        this.term = term;
        this.editors = editors;
    }

    public Fences fences(Target target) {
        return new Fences(target, open.getOrDefault(target.id(), List.of()));
    }

    public Lease acquire(Target target, @Nullable Box area, Duration wait) {
        Lease lease = new Lease(target, area, calls.acquire(target, area, term, wait));
        synchronized (this) {
            held.put(lease, new CompletableFuture<>());
            // A platform thread, so that a shard whose virtual threads are all busy still renews.
            if (renewer == null)
                renewer = Thread.ofPlatform().daemon().name("chunkyard-claims").start(this::renewWhileHeld);
        }
        try {
            tell(lease, Editor::changing);
            open.merge(
                    target.id(),
                    List.of(lease),
                    (others, one) ->
                            Stream.concat(others.stream(), one.stream()).toList());
            tell(lease, Editor::began);
            return lease;
        } catch (RuntimeException e) {
            giveUp(lease, e);
            throw e;
        }
    }

    /** Lets go even if edits could not be saved, and then throws. They keep the claim, and so will be refused. */
    public void release(Lease lease) {
        if (!(held.get(lease) instanceof CompletableFuture<@Nullable Void> gone)) return;
        if (!closing.add(lease)) {
            try (var _ = TickThreads.waiting()) {
                gone.join();
            }
            return;
        }
        try {
            tell(lease, Editor::changing);
            close(lease);
            tell(lease, Editor::ended);
            // If it ended before this, edits were refused, and its holder has not been told.
            if (!lease.isLost()
                    && !calls.renew(worlds(List.of(lease)), LAST_TRY).ended().isEmpty()) lose(lease);
            calls.release(lease.target(), lease.token());
            forget(lease);
        } catch (RuntimeException e) {
            giveUp(lease, e);
            throw e;
        }
    }

    /** One task for each claim. */
    public List<Runnable> releases() {
        return held.keySet().stream()
                .<Runnable>map(lease -> () -> release(lease))
                .toList();
    }

    /** Asks the server at once if the feed no longer lists one of our claims. The list itself may be out of date. */
    public void checkSoonIfMissing(Target target, List<ClaimCalls.Listed> listed) {
        if (fences(target).leases().stream()
                .noneMatch(lease -> lease.concerns(target)
                        && !lease.isLost()
                        && listed.stream().noneMatch(claim -> claim.token() == lease.token()))) return;
        synchronized (this) {
            LockSupport.unpark(renewer);
        }
    }

    private void tell(Lease lease, BiConsumer<Editor, Lease> news) {
        List<Editor> concerned = editors.get().stream()
                .filter(editor -> lease.concerns(editor.target()))
                .toList();
        Parallel.run(
                Lists.transform(concerned, editor -> () -> news.accept(editor, lease)),
                concerned.stream().anyMatch(Editor::needsThisThread));
    }

    private void giveUp(Lease lease, RuntimeException cause) {
        close(lease);
        try {
            calls.tryToRelease(lease.target(), lease.token(), LAST_TRY);
        } catch (RuntimeException e) {
            cause.addSuppressed(e);
        }
        forget(lease);
    }

    private void close(Lease lease) {
        open.computeIfPresent(lease.target().id(), (_, all) -> {
            List<Lease> rest =
                    all.stream().filter(other -> !other.equals(lease)).toList();
            return rest.isEmpty() ? null : rest;
        });
    }

    private void forget(Lease lease) {
        if (held.remove(lease) instanceof CompletableFuture<@Nullable Void> gone) gone.complete(null);
        closing.remove(lease);
    }

    private void lose(Lease lease) {
        if (!lease.markLost()) return;
        LOG.warn("The {} expired or was revoked. Edits that are made under it are refused.", lease);
        tell(lease, Editor::lost);
    }

    private void renewWhileHeld() {
        Duration period = term.dividedBy(5);
        for (boolean answered = true; ; answered = renew(period)) {
            LockSupport.parkNanos(answered ? period.toNanos() : Math.min(period.toNanos(), RETRY_NANOS));
            synchronized (this) {
                if (held.isEmpty() || link.isClosed()) {
                    renewer = null;
                    return;
                }
            }
        }
    }

    private static Map<Long, String> worlds(List<Lease> leases) {
        return leases.stream()
                .collect(Collectors.toMap(Lease::token, lease -> lease.target().world(), (one, _) -> one));
    }

    private boolean renew(Duration period) {
        List<Lease> live =
                held.keySet().stream().filter(lease -> !lease.isLost()).toList();
        try {
            ClaimCalls.Renewal renewal = calls.renew(worlds(live), period.multipliedBy(2));
            for (Lease lease : live) {
                if (renewal.ended().contains(lease.token()) && !closing.contains(lease) && held.containsKey(lease))
                    lose(lease);
            }
            return renewal.whole();
        } catch (RuntimeException e) {
            LOG.debug("Could not renew claims", e);
            return false;
        }
    }
}
