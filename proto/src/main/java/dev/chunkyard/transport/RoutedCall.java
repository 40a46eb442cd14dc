package dev.chunkyard.transport;

import com.google.common.cache.Cache;
import com.google.common.primitives.Ints;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A call that picks its node when its first message names a world. While that is all it has sent, it goes again where a
 * node says that nothing was done, or from a follower that fails to the leader.
 */
final class RoutedCall<Q, A> extends ClientCall<Q, A> {
    /** What the calls of one channel share. */
    record Shared(Routes routes, Cache<String, Integer> movedNames, Set<RoutedCall<?, ?>> open) {
        int slotOf(String world) {
            if (world.isEmpty()) return 0;
            return movedNames.getIfPresent(world) instanceof Integer slot ? slot : Slots.of(world);
        }
    }

    static final CallOptions.Key<Integer> SLOT = CallOptions.Key.create("slot");
    static final CallOptions.Key<Boolean> ANY_COPY = CallOptions.Key.createWithDefault("any copy", false);

    private static final int MOST_REDIRECTS = 4;
    private static final Executor AFTER_A_PAUSE =
            CompletableFuture.delayedExecutor(25, TimeUnit.MILLISECONDS, Thread::startVirtualThread);

    private final Shared shared;
    private final MethodDescriptor<Q, A> method;
    private final CallOptions options;
    private final long patienceEndNanos;
    private final Context context = Context.current();
    private final Metadata headers = new Metadata();
    private final AtomicReference<@Nullable RuntimeException> thrown = new AtomicReference<>();

    /** Guards the fields below. It never waits, so a listener may run within it and take its own locks. */
    private final SynchronizationContext turns = new SynchronizationContext((_, e) -> abort(e));

    private Listener<A> listener = new Listener<>() {};
    private @Nullable Q first;
    private int requested;
    private boolean halfClosed;
    private boolean begun;
    private int redirects;
    private volatile boolean repeatable = true;
    private volatile @Nullable Attempt attempt;

    /** {@code patience} is how long it waits for a group that has no leader. */
    RoutedCall(Shared shared, MethodDescriptor<Q, A> method, CallOptions options, Duration patience) {
        this.shared = shared;
        this.method = method;
        this.options = options;
        patienceEndNanos = System.nanoTime() + patience.toNanos();
    }

    @Override
    public void start(Listener<A> to, Metadata request) {
        turns.execute(() -> {
            listener = to;
            headers.merge(request);
        });
    }

    @Override
    public void request(int messages) {
        turns.execute(() -> {
            requested = Ints.saturatedCast((long) requested + messages);
            if (attempt instanceof Attempt current) current.call.request(messages);
        });
    }

    @Override
    public void sendMessage(Q message) {
        turns.execute(() -> {
            if (begun) {
                Attempt last = last();
                last.call.sendMessage(message);
            } else {
                first = message;
                var _ = begin();
            }
        });
        if (thrown.getAndSet(null) instanceof RuntimeException failure) throw failure;
    }

    @Override
    public void halfClose() {
        turns.execute(() -> {
            halfClosed = true;
            if (attempt instanceof Attempt current) current.call.halfClose();
            else if (!begun) {
                var _ = begin();
            }
        });
    }

    @Override
    public void cancel(@Nullable String message, @Nullable Throwable cause) {
        turns.execute(() -> {
            if (attempt == null) first = null;
            halfClosed = false;
            last().call.cancel(message, cause);
        });
    }

    @Override
    public boolean isReady() {
        return !(attempt instanceof Attempt current) || current.call.isReady();
    }

    /** Fails the call if the cluster has gone on without its node. */
    void checkNode() {
        if (!(attempt instanceof Attempt current)
                || !shared.routes().isPassedOver(current.node, current.slot, current.asReader)) return;
        current.passedOver = true;
        turns.execute(() -> current.call.cancel("its node was passed over", null));
    }

    /** What an interceptor throws, such as a token's supplier, belongs to whoever made the call. */
    private void abort(Throwable failure) {
        thrown.set(failure instanceof RuntimeException e ? e : new IllegalStateException(failure));
    }

    /** The attempt after which there is no other. */
    private Attempt last() {
        repeatable = false;
        Attempt current = attempt instanceof Attempt present ? present : begin();
        first = null;
        return current;
    }

    private Attempt begin() {
        begun = true;
        Routes routes = shared.routes();
        Integer given = options.getOption(SLOT);
        // A single server needs no slot, and is spared the work.
        String world = given == null && routes.isClustered() ? Slots.worldOf(first) : "";
        int slot = given != null ? given : shared.slotOf(world);
        Routes.Node leader = routes.leader(slot);
        Routes.Node node = redirects == 0 && options.getOption(ANY_COPY) ? routes.anyCopy(slot) : leader;
        Metadata sent = new Metadata();
        sent.merge(headers);
        if (given != null || !world.isEmpty()) sent.put(Slots.SLOT, Integer.toString(slot));
        if (!node.equals(leader)) sent.put(Slots.ANY_COPY, "1");
        Context before = context.attach();
        Attempt next;
        try {
            next = new Attempt(node, slot, !node.equals(leader), node.channel.newCall(method, options));
        } finally {
            context.detach(before);
        }
        attempt = next;
        shared.open().add(this);
        next.call.start(next, sent);
        if (requested > 0) next.call.request(requested);
        if (first != null) next.call.sendMessage(first);
        if (halfClosed) next.call.halfClose();
        return next;
    }

    /** Null if the failure stands. */
    private @Nullable Executor again(Attempt failed, Status status, Metadata trailers) {
        if (!repeatable
                || status.getCode() != Status.Code.UNAVAILABLE
                || shared.routes().isClosed()) return null;
        if (failed.asReader) {
            redirects++;
            return Thread::startVirtualThread;
        }
        if (!(Slots.read(trailers, Slots.SLOT) instanceof Integer slot)) return null;
        String world = Slots.worldOf(first);
        if (slot != failed.slot && !world.isEmpty() && redirects++ < MOST_REDIRECTS) {
            if (slot == Slots.of(world)) shared.movedNames().invalidate(world);
            else shared.movedNames().put(world, slot);
            return Thread::startVirtualThread;
        }
        return patienceEndNanos - System.nanoTime() > 0 ? AFTER_A_PAUSE : null;
    }

    private final class Attempt extends Listener<A> {
        private final Routes.Node node;
        private final int slot;
        private final boolean asReader;
        private final ClientCall<Q, A> call;
        private volatile boolean passedOver;

        Attempt(Routes.Node node, int slot, boolean asReader, ClientCall<Q, A> call) {
            this.node = node;
            this.slot = slot;
            this.asReader = asReader;
            this.call = call;
        }

        @Override
        public void onHeaders(Metadata answer) {
            repeatable = false;
            if (answer.containsKey(Slots.CLUSTER)) shared.routes().noteCluster();
            listener.onHeaders(answer);
        }

        @Override
        public void onMessage(A message) {
            listener.onMessage(message);
        }

        @Override
        public void onReady() {
            listener.onReady();
        }

        @Override
        public void onClose(Status ending, Metadata trailers) {
            if (trailers.containsKey(Slots.CLUSTER)) shared.routes().noteCluster();
            Status status = passedOver && ending.getCode() == Status.Code.CANCELLED
                    ? Status.UNAVAILABLE.withDescription("the cluster has gone on without the node that was called")
                    : ending;
            if (status.getCode() != Status.Code.UNAVAILABLE || !repeatable) {
                close(status, trailers);
                return;
            }
            turns.execute(() -> {
                if (!(again(this, status, trailers) instanceof Executor later)) {
                    // A blocking stub hears only through its executor.
                    Objects.<Executor>requireNonNullElse(options.getExecutor(), Runnable::run)
                            .execute(() -> close(status, trailers));
                    return;
                }
                attempt = null;
                later.execute(() -> turns.execute(this::repeat));
            });
        }

        private void repeat() {
            try {
                if (attempt == null) {
                    var _ = begin();
                }
            } catch (RuntimeException e) {
                Objects.<Executor>requireNonNullElse(options.getExecutor(), Runnable::run)
                        .execute(() -> close(Status.fromThrowable(e), new Metadata()));
            }
        }

        private void close(Status status, Metadata trailers) {
            shared.open().remove(RoutedCall.this);
            listener.onClose(status, trailers);
        }
    }
}
