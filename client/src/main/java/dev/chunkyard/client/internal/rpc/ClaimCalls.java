package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.client.BusyException;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.AcquireResponse;
import dev.chunkyard.v1.BlockBox;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.ClaimTokens;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The calls on claims. */
public final class ClaimCalls {
    /** A claim as the server lists it. Without an area it is on a whole world. */
    public record Listed(long token, @Nullable Box area, String holder, boolean own) {
        public boolean touches(ChunkPos pos) {
            return area == null || area.touches(pos);
        }

        static Listed of(ClaimInfo info) {
            BlockBox box = info.getArea();
            return new Listed(
                    info.getToken(),
                    info.hasArea()
                            ? new Box(
                                    box.getMinX(),
                                    box.getMinY(),
                                    box.getMinZ(),
                                    box.getMaxX(),
                                    box.getMaxY(),
                                    box.getMaxZ())
                            : null,
                    info.getHolder(),
                    info.getOwn());
        }
    }

    private static final long POLL_NANOS = 50_000_000;

    private final Link link;
    private final AtomicLong requests = new AtomicLong();

    public ClaimCalls(Link link) {
        this.link = link;
    }

    /**
     * Returns the new claim's token.
     *
     * @throws BusyException if another is still in the way after {@code wait}
     */
    public long acquire(Target target, @Nullable Box area, Duration lease, Duration wait) {
        AcquireRequest.Builder request = AcquireRequest.newBuilder()
                .setDimension(target.wire())
                .setRequest(requests.incrementAndGet())
                .setLeaseMillis(Math.clamp(lease.toMillis(), 0, Integer.MAX_VALUE));
        if (area != null) request.setArea(wire(area));
        long start = System.nanoTime();
        while (true) {
            AcquireResponse answer =
                    link.call("claim " + target, () -> link.claims().acquire(request.build()));
            if (answer.hasGranted()) return answer.getGranted().getToken();
            if (Duration.ofNanos(System.nanoTime() - start).compareTo(wait) >= 0
                    || Thread.currentThread().isInterrupted()) {
                Listed other = Listed.of(answer.getBusy());
                throw new BusyException(
                        "Shard '" + other.holder() + "'" + (other.own() ? " (this one)" : "") + " holds a claim on "
                                + (other.area() == null ? "" : other.area() + " of ") + target,
                        other.holder());
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    /** Returns the tokens of the claims that have ended, or null if the server is away. */
    public @Nullable List<Long> renew(List<Long> tokens, Duration timeout) {
        return link.callOnce(
                "renew claims",
                () -> link.claims()
                        .withDeadlineAfter(timeout)
                        .renew(wire(tokens))
                        .getTokensList());
    }

    public void release(long token) {
        link.call("release claim " + token, () -> link.claims().release(wire(List.of(token))));
    }

    /** Leaves the claim to expire if the server is away. */
    public void tryToRelease(long token, Duration timeout) {
        link.callOnce(
                "release claim " + token,
                () -> link.claims().withDeadlineAfter(timeout).release(wire(List.of(token))));
    }

    static BlockBox wire(Box box) {
        return BlockBox.newBuilder()
                .setMinX(box.minX())
                .setMinY(box.minY())
                .setMinZ(box.minZ())
                .setMaxX(box.maxX())
                .setMaxY(box.maxY())
                .setMaxZ(box.maxZ())
                .build();
    }

    private static ClaimTokens wire(List<Long> tokens) {
        return ClaimTokens.newBuilder().addAllTokens(tokens).build();
    }
}
