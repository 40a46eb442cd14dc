package dev.chunkyard.client.internal.rpc;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.client.BusyException;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.AcquireResponse;
import dev.chunkyard.v1.BlockBox;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.ClaimServiceGrpc;
import dev.chunkyard.v1.ClaimTokens;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Collectors;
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

    /** The tokens of the claims that have ended. Unless it is {@code whole}, some could not be asked about. */
    public record Renewal(List<Long> ended, boolean whole) {}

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

    /** Renews claims, given as worlds by token. Each group is asked at once, so that one that is away holds up no other. */
    public Renewal renew(Map<Long, String> worlds, Duration timeout) {
        return renew(worlds, link.channel()::groupOf, timeout);
    }

    private Renewal renew(Map<Long, String> worlds, Function<String, Object> batchOf, Duration timeout) {
        var stub = ClaimServiceGrpc.newFutureStub(link.channel()).withDeadlineAfter(timeout);
        Map<Map<Long, String>, ListenableFuture<ClaimTokens>> asked = Maps.toMap(
                worlds.entrySet().stream()
                        .collect(Collectors.groupingBy(
                                claim -> batchOf.apply(claim.getValue()),
                                Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)))
                        .values(),
                some -> stub.renew(wire(some)));
        List<Long> ended = new ArrayList<>();
        boolean whole = true;
        for (var call : asked.entrySet()) {
            Renewal part = link.callOnce("renew claims", () -> answer(call.getKey(), call.getValue(), timeout));
            if (part != null) ended.addAll(part.ended());
            whole &= part != null && part.whole();
        }
        return new Renewal(ended, whole);
    }

    public void release(Target target, long token) {
        link.call("release claim " + token, () -> link.claims().release(wire(Map.of(token, target.world()))));
    }

    /** Leaves the claim to expire if the server is away. */
    public void tryToRelease(Target target, long token, Duration timeout) {
        link.callOnce(
                "release claim " + token,
                () -> link.claims().withDeadlineAfter(timeout).release(wire(Map.of(token, target.world()))));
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

    private static ClaimTokens wire(Map<Long, String> worlds) {
        return ClaimTokens.newBuilder()
                .addAllTokens(worlds.keySet())
                .addAllWorlds(Set.copyOf(worlds.values()))
                .build();
    }

    private Renewal answer(Map<Long, String> worlds, ListenableFuture<ClaimTokens> call, Duration timeout) {
        try {
            return new Renewal(Uninterruptibles.getUninterruptibly(call).getTokensList(), true);
        } catch (ExecutionException e) {
            // The group itself has answered, so one of these names has left it. Alone, each is told where it went.
            if (Status.trailersFromThrowable(e) instanceof Metadata trailers
                    && trailers.containsKey(Slots.END)
                    && Set.copyOf(worlds.values()).size() > 1) return renew(worlds, world -> world, timeout);
            throw Status.fromThrowable(e).asRuntimeException();
        }
    }
}
