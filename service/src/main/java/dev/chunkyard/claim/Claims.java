package dev.chunkyard.claim;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.command.Command;
import dev.chunkyard.commit.PendingWrites;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.state.Claim;
import dev.chunkyard.state.ClaimSet;
import dev.chunkyard.state.ClaimTable;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Grants and ends claims. Both are commands, so a save falls wholly before or after each. Renewals are not: only the
 * leader knows when a lease runs out, and each new term starts them all afresh.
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

    /** When each claim runs out, by {@link System#nanoTime}. One whose end is ordered is not here. */
    private final Map<Long, Long> deadlines = new ConcurrentHashMap<>();

    private final Counter expired;
    private final ClaimTable table;
    private final Proposer proposer;

    public Claims(ClaimTable table, Proposer proposer, MeterRegistry registry) {
        this.table = table;
        this.proposer = proposer;
        expired = Counter.builder("chunkyard.claims.expired")
                .description("Claims whose holder stopped renewing them")
                .register(registry);
        Gauge.builder("chunkyard.claims", table, all -> all.all().size())
                .description("Claims that are held")
                .register(registry);
    }

    public Acquired acquire(
            World world, Claim.@Nullable Area area, String holder, UUID connection, long request, int leaseMillis)
            throws IOException {
        if (leaseMillis < MIN_LEASE_MILLIS || leaseMillis > MAX_LEASE_MILLIS) {
            throw Refusal.invalid("a lease of " + leaseMillis + " ms is not between 1 second and 10 minutes");
        }
        PendingWrites pending = proposer.pending(world);
        Claim claim;
        try (var _ = pending.changeRules(world.id())) {
            pending.checkWritable(world);
            ClaimSet claims = pending.claims(world.id());
            claim = claims.first(held -> held.overlaps(area));
            if (claim == null) {
                if (deadlines.size() >= MAX_CLAIMS)
                    throw Refusal.precondition("the server holds its limit of " + MAX_CLAIMS + " claims");
                claim = new Claim(pending.nextToken(), world.ref(), area, holder, connection, request, leaseMillis);
                pending.orderClaims(
                        world.id(),
                        claims.with(claim),
                        proposer.prepare(Command.newBuilder().setGrantClaim(claim.toGrant())));
                deadlines.put(claim.token(), deadline(claim));
            }
        }
        proposer.await(pending.claimsApplied(world.id()));
        boolean granted = claim.connection().equals(connection) && claim.request() == request;
        if (granted) renew(claim);
        return new Acquired(granted, held(claim));
    }

    /** Starts a connection's leases afresh, and returns the tokens that it no longer holds. */
    public List<Long> renew(UUID connection, List<Long> tokens) {
        return tokens.stream()
                .filter(token -> !(table.find(token) instanceof Claim claim
                        && claim.connection().equals(connection)
                        && renew(claim)))
                .toList();
    }

    /** Ends a claim, if it is held, and returns once that is durable. */
    public void release(long token) throws IOException {
        PendingWrites pending = proposer.pending();
        if (table.find(token) instanceof Claim claim) proposer.await(end(pending, claim));
    }

    public @Nullable Claim find(long token) {
        return table.find(token);
    }

    /** The claims of all worlds, oldest first. */
    public List<Held> list() {
        return table.all().stream().map(this::held).toList();
    }

    public List<Held> list(WorldRef world) {
        return table.of(world.id()).claims().stream().map(this::held).toList();
    }

    /** Gives every holder a whole lease to find this leader in. */
    public void startLeases() {
        deadlines.clear();
        table.all().forEach(claim -> deadlines.put(claim.token(), deadline(claim)));
    }

    /** Ends the claims that were not renewed in time. */
    public void expire() throws IOException {
        if (table.all().stream().noneMatch(this::isDue)) return;
        // A leader that is cut off has refused the renewals itself.
        proposer.confirm();
        PendingWrites pending = proposer.pending();
        CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
        for (Claim claim : table.all()) {
            if (!(deadlines.get(claim.token()) instanceof Long deadline)
                    || deadline - System.nanoTime() > 0
                    || !deadlines.remove(claim.token(), deadline)) continue;
            LOG.warn(
                    "Claim {} of shard {} on world {} expired",
                    claim.token(),
                    Names.quote(claim.holder()),
                    Names.quote(claim.world().name()));
            expired.increment();
            last = end(pending, claim);
        }
        proposer.await(last);
    }

    private boolean isDue(Claim claim) {
        return deadlines.get(claim.token()) instanceof Long deadline && deadline - System.nanoTime() <= 0;
    }

    private CompletableFuture<Boolean> end(PendingWrites pending, Claim claim) throws IOException {
        UUID world = claim.world().id();
        try (var _ = pending.changeRules(world)) {
            deadlines.remove(claim.token());
            ClaimSet claims = pending.claims(world);
            if (claims.first(held -> held.token() == claim.token()) != null)
                pending.orderClaims(
                        world,
                        claims.without(claim.token()),
                        proposer.prepare(Command.newBuilder().setEndClaim(claim.token())));
            return pending.claimsApplied(world);
        }
    }

    @CanIgnoreReturnValue
    private boolean renew(Claim claim) {
        return deadlines.replace(claim.token(), deadline(claim)) != null;
    }

    private Held held(Claim claim) {
        return new Held(
                claim,
                deadlines.get(claim.token()) instanceof Long deadline
                        ? Math.max(0, (deadline - System.nanoTime()) / 1_000_000)
                        : 0);
    }

    private static long deadline(Claim claim) {
        return System.nanoTime() + claim.leaseMillis() * 1_000_000L;
    }
}
