package dev.chunkyard.world;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.schedule.Futures;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Grants and ends claims. Both are records in the journal, ordered with the commits under this object's monitor, so a
 * save falls wholly before or after each. Renewals are not recorded: after a restart every lease starts afresh.
 */
public final class Claims {
    public static final int MIN_LEASE_MILLIS = 1000;
    public static final int MAX_LEASE_MILLIS = 600_000;

    /** A claim, and how long it lasts without a renewal. */
    public record Held(Claim claim, long expiresInMillis) {}

    /** The caller's new claim, or one that is in its way. */
    public record Acquired(boolean granted, Held held) {}

    private static final int MAX_CLAIMS = 50_000;
    private static final Logger LOG = LoggerFactory.getLogger(Claims.class);

    private static final class Lease {
        final Claim claim;
        CompletableFuture<@Nullable Void> synced = CompletableFuture.completedFuture(null);
        long expiresNanos;

        Lease(Claim claim) {
            this.claim = claim;
            renew();
        }

        void renew() {
            expiresNanos = System.nanoTime() + claim.leaseMillis() * 1_000_000L;
        }

        Held held() {
            return new Held(claim, Math.max(0, (expiresNanos - System.nanoTime()) / 1_000_000));
        }
    }

    private final Journal journal;
    private final Feed feed;
    private final Counter expired;
    private final Map<WorldRef, ClaimSet> byWorld = new ConcurrentHashMap<>();

    @GuardedBy("this")
    private final Map<Long, Lease> leases = new TreeMap<>();

    @GuardedBy("this")
    private long lastToken;

    Claims(Journal journal, Feed feed, MeterRegistry registry) {
        this.journal = journal;
        this.feed = feed;
        expired = Counter.builder("chunkyard.claims.expired")
                .description("Claims whose holder stopped renewing them")
                .register(registry);
        Gauge.builder("chunkyard.claims", this, Claims::count)
                .description("Claims that are held")
                .register(registry);
    }

    public Acquired acquire(
            World world, Claim.@Nullable Area area, String holder, UUID connection, long request, int leaseMillis)
            throws IOException {
        if (leaseMillis < MIN_LEASE_MILLIS || leaseMillis > MAX_LEASE_MILLIS) {
            throw new Refusal(
                    Refusal.Kind.INVALID, "a lease of " + leaseMillis + " ms is not between 1 second and 10 minutes");
        }
        journal.checkWritable();
        Lease lease;
        synchronized (this) {
            world.checkWritable();
            Claim first = of(world.ref()).claims().stream()
                    .filter(claim -> claim.overlaps(area))
                    .findFirst()
                    .orElse(null);
            if (first == null) {
                if (leases.size() >= MAX_CLAIMS)
                    throw new Refusal(
                            Refusal.Kind.PRECONDITION, "the server holds its limit of " + MAX_CLAIMS + " claims");
                Claim claim = new Claim(lastToken + 1, world.ref(), area, holder, connection, request, leaseMillis);
                lease = add(claim);
                lease.synced = record(new JournalRecord.Granted(claim), claim.world());
            } else {
                lease = requireNonNull(leases.get(first.token()));
                if (!first.connection().equals(connection) || first.request() != request)
                    return new Acquired(false, lease.held());
            }
        }
        Futures.await(lease.synced);
        synchronized (this) {
            lease.renew();
            return new Acquired(true, lease.held());
        }
    }

    /** Starts a connection's leases afresh, and returns the tokens that it no longer holds. */
    public synchronized List<Long> renew(UUID connection, List<Long> tokens) {
        List<Long> ended = new ArrayList<>();
        for (long token : tokens) {
            if (leases.get(token) instanceof Lease lease
                    && lease.claim.connection().equals(connection)) lease.renew();
            else ended.add(token);
        }
        return ended;
    }

    /** Ends a claim, if it is held, and returns once that is durable. */
    public void release(long token) throws IOException {
        journal.checkWritable();
        Futures.await(end(token));
    }

    public synchronized @Nullable Claim find(long token) {
        return leases.get(token) instanceof Lease lease ? lease.claim : null;
    }

    /** The claims of all worlds, oldest first. */
    public synchronized List<Held> list() {
        return leases.values().stream().map(Lease::held).toList();
    }

    public synchronized List<Held> list(WorldRef world) {
        List<Held> held = new ArrayList<>();
        for (Claim claim : of(world).claims())
            held.add(requireNonNull(leases.get(claim.token())).held());
        return held;
    }

    /** Ends the claims that were not renewed in time. */
    synchronized void expire() {
        for (Lease lease : List.copyOf(leases.values())) {
            if (lease.expiresNanos - System.nanoTime() > 0) continue;
            LOG.warn(
                    "Claim {} of shard {} on world {} expired",
                    lease.claim.token(),
                    Names.quote(lease.claim.holder()),
                    Names.quote(lease.claim.world().name()));
            expired.increment();
            var _ = end(lease.claim.token());
        }
    }

    /** Gives every holder a whole lease to come back in, once the server can hear it. */
    synchronized void renewAll() {
        leases.values().forEach(Lease::renew);
    }

    ClaimSet of(WorldRef world) {
        return byWorld.getOrDefault(world, ClaimSet.NONE);
    }

    /** Runs the step that orders a commit, unless the claims that it was judged by have changed. */
    @SuppressWarnings("ReferenceEquality")
    synchronized boolean ifUnchanged(World world, ClaimSet seen, Runnable order) {
        world.checkWritable();
        if (of(world.ref()) != seen) return false;
        order.run();
        return true;
    }

    /** Lets no more commits or claims be ordered for a world. */
    synchronized void freezeUnclaimed(World world) {
        world.checkWritable();
        for (Claim claim : of(world.ref()).claims()) {
            throw new Refusal(
                    Refusal.Kind.CLAIMED,
                    world + " is claimed by shard " + Names.quote(claim.holder()) + "; see `chunkyard claims`");
        }
        world.setFrozen(true);
    }

    /** Records all that must outlive the records that it came in. */
    synchronized CompletableFuture<@Nullable Void> recordAll() {
        return journal.append(RecordCodec.encode(new JournalRecord.AllClaims(
                lastToken, leases.values().stream().map(lease -> lease.claim).toList())));
    }

    synchronized void restore(JournalRecord.ClaimRecord record) {
        switch (record) {
            case JournalRecord.Granted(Claim claim) -> add(claim);
            case JournalRecord.Released(long token) -> remove(token);
            case JournalRecord.AllClaims(long last, List<Claim> claims) -> {
                leases.clear();
                byWorld.clear();
                claims.forEach(this::add);
                lastToken = last;
            }
        }
    }

    private synchronized int count() {
        return leases.size();
    }

    private synchronized CompletableFuture<@Nullable Void> end(long token) {
        Claim claim = remove(token);
        return claim == null
                ? CompletableFuture.completedFuture(null)
                : record(new JournalRecord.Released(token), claim.world());
    }

    private CompletableFuture<@Nullable Void> record(JournalRecord record, WorldRef world) {
        return journal.append(RecordCodec.encode(record), () -> feed.worldChanged(world, false));
    }

    @CanIgnoreReturnValue
    @GuardedBy("this")
    private Lease add(Claim claim) {
        Lease lease = new Lease(claim);
        leases.put(claim.token(), lease);
        byWorld.put(claim.world(), of(claim.world()).with(claim));
        lastToken = Math.max(lastToken, claim.token());
        return lease;
    }

    @CanIgnoreReturnValue
    @GuardedBy("this")
    private @Nullable Claim remove(long token) {
        Lease lease = leases.remove(token);
        if (lease == null) return null;
        ClaimSet rest = of(lease.claim.world()).without(token);
        if (rest.claims().isEmpty()) byWorld.remove(lease.claim.world());
        else byWorld.put(lease.claim.world(), rest);
        return lease.claim;
    }
}
