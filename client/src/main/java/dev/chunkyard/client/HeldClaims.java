package dev.chunkyard.client;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.AcquireResponse;
import dev.chunkyard.v1.BlockBox;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.ClaimTokens;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The claims of one connection, from their grant until they are closed, and the thread that renews them meanwhile. */
final class HeldClaims {
    private static final long POLL_NANOS = 50_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(HeldClaims.class);

    private final Link link;
    private final Duration lease;
    private final LocalShard shard;
    private final List<Claim> claims = new CopyOnWriteArrayList<>();
    /** Being closed, or left to expire: their end is no news. */
    private final Set<Claim> ending = ConcurrentHashMap.newKeySet();

    private final AtomicLong requests = new AtomicLong();

    @GuardedBy("this")
    private @Nullable Thread renewer;

    HeldClaims(Link link, Duration lease, LocalShard shard) {
        this.link = link;
        this.lease = lease;
        this.shard = shard;
    }

    Claim acquire(Target target, @Nullable Box area, Duration wait) {
        AcquireRequest.Builder request = AcquireRequest.newBuilder()
                .setDimension(target.name())
                .setRequest(requests.incrementAndGet())
                .setLeaseMillis(Math.clamp(lease.toMillis(), 0, Integer.MAX_VALUE));
        if (area != null)
            request.getAreaBuilder()
                    .setMinX(area.minX())
                    .setMinY(area.minY())
                    .setMinZ(area.minZ())
                    .setMaxX(area.maxX())
                    .setMaxY(area.maxY())
                    .setMaxZ(area.maxZ());
        long start = System.nanoTime();
        while (true) {
            AcquireResponse answer =
                    link.call("claim " + target, () -> link.claims().acquire(request.build()));
            if (answer.hasGranted())
                return takeOver(
                        new Claim(this, target, area, answer.getGranted().getToken()));
            if (Duration.ofNanos(System.nanoTime() - start).compareTo(wait) >= 0
                    || Thread.currentThread().isInterrupted()) {
                ClaimInfo other = answer.getBusy();
                throw new BusyException(
                        "Shard '" + other.getHolder() + "'" + (other.getOwn() ? " (this one)" : "")
                                + " holds a claim on " + (other.hasArea() ? box(other.getArea()) + " of " : "")
                                + target,
                        other.getHolder());
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    void release(Claim claim) {
        if (!claims.contains(claim)) return;
        try {
            Parallel.run(shard.liveUnder(claim).stream()
                    .<Runnable>map(loader -> loader::saveEverything)
                    .toList());
            ending.add(claim);
            link.call(
                    "release " + claim,
                    () -> link.claims()
                            .release(ClaimTokens.newBuilder()
                                    .addTokens(claim.token())
                                    .build()));
        } finally {
            drop(claim);
        }
    }

    void releaseAll() {
        Parallel.run(
                claims.stream().<Runnable>map(claim -> () -> release(claim)).toList());
    }

    void abandonAll() {
        claims.forEach(this::drop);
    }

    /** The newest claim, lost or not, that edits of a chunk are made under. */
    @Nullable
    Claim covering(Target target, ChunkPos pos) {
        return newest(claim -> claim.covers(target, pos));
    }

    long fence(Target target, ChunkPos pos) {
        return covering(target, pos) instanceof Claim claim ? claim.token() : 0;
    }

    long worldFence(Target target) {
        return newest(claim -> claim.isWholeWorld() && claim.concerns(target)) instanceof Claim claim
                ? claim.token()
                : 0;
    }

    /** Asks the server at once if the feed no longer lists one of our claims. The list itself may be out of date. */
    void checkSoonIfMissing(Target target, List<ClaimInfo> listed) {
        if (newest(claim -> claim.concerns(target)
                        && !claim.isLost()
                        && listed.stream().noneMatch(info -> info.getToken() == claim.token()))
                == null) return;
        synchronized (this) {
            LockSupport.unpark(renewer);
        }
    }

    static Box box(BlockBox box) {
        return new Box(box.getMinX(), box.getMinY(), box.getMinZ(), box.getMaxX(), box.getMaxY(), box.getMaxZ());
    }

    private @Nullable Claim newest(Predicate<Claim> test) {
        Claim newest = null;
        for (Claim claim : claims) {
            if (test.test(claim) && (newest == null || claim.token() > newest.token())) newest = claim;
        }
        return newest;
    }

    private Claim takeOver(Claim claim) {
        synchronized (this) {
            claims.add(claim);
            // A platform thread, so that a shard whose virtual threads are all busy still renews.
            if (renewer == null)
                renewer = Thread.ofPlatform().daemon().name("chunkyard-claims").start(this::renewWhileHeld);
        }
        try {
            shard.catchUp(claim);
            return claim;
        } catch (RuntimeException e) {
            drop(claim);
            throw e;
        }
    }

    private void drop(Claim claim) {
        claims.remove(claim);
        ending.remove(claim);
        shard.liveUnder(claim).forEach(LiveLoader::claimsChanged);
    }

    private void renewWhileHeld() {
        long period = lease.toNanos() / 5;
        for (boolean answered = true; ; answered = renew(period)) {
            if (answered) LockSupport.parkNanos(period);
            else link.pause(Math.min(period, POLL_NANOS * 5));
            synchronized (this) {
                if (claims.isEmpty() || link.isClosed()) {
                    renewer = null;
                    return;
                }
            }
        }
    }

    private boolean renew(long period) {
        List<Claim> held = claims.stream().filter(claim -> !claim.isLost()).toList();
        try {
            ClaimTokens tokens = ClaimTokens.newBuilder()
                    .addAllTokens(held.stream().map(Claim::token).toList())
                    .build();
            Set<Long> ended = Set.copyOf(link.claims()
                    .withDeadlineAfter(period * 2, TimeUnit.NANOSECONDS)
                    .renew(tokens)
                    .getTokensList());
            for (Claim claim : held) {
                if (!ended.contains(claim.token())
                        || ending.contains(claim)
                        || !claims.contains(claim)
                        || !claim.markLost()) continue;
                LOG.warn("The {} expired or was revoked. Saves under it are refused until it is closed.", claim);
                shard.liveUnder(claim).forEach(loader -> loader.lost(claim));
            }
            return true;
        } catch (RuntimeException e) {
            LOG.debug("Could not renew claims", e);
            return false;
        }
    }
}
