package dev.chunkyard.transport;

import com.google.common.cache.CacheBuilder;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/**
 * A channel to a single server, or to whichever node of a cluster leads the group of each call's world. Once it is given
 * several addresses or an answer comes from a cluster, it has every node say what it leads. So a leader that has frozen or
 * been cut off is left as soon as another is elected, and the calls that wait for it fail with {@code UNAVAILABLE}. Retrying
 * those is the caller's job.
 */
public final class LeaderChannel extends ManagedChannel {
    /** One group's answer, and the first slot after that group's. */
    public record Part<T>(T answer, int endSlot) {}

    /** Lets a follower take a read. It is as fresh as the leader's, and costs the follower a question to the leader. */
    public static final CallOptions.Key<Boolean> ANY_COPY = RoutedCall.ANY_COPY;

    private final Set<RoutedCall<?, ?>> open = ConcurrentHashMap.newKeySet();
    private final Routes routes;
    private final RoutedCall.Shared shared;
    private volatile Duration patience = Duration.ZERO;

    /** {@code opener} makes a channel to one address. */
    public LeaderChannel(List<ServerAddress> addresses, Function<ServerAddress, ManagedChannel> opener) {
        routes = new Routes(addresses, opener, () -> open.forEach(RoutedCall::checkNode));
        shared = new RoutedCall.Shared(
                routes, CacheBuilder.newBuilder().maximumSize(10_000).build(), open);
    }

    /** Whether a cluster has answered. */
    public boolean isClustered() {
        return routes.isClustered();
    }

    /**
     * Waits until a leader is known, or no node of a cluster can be reached, or the time is up. From now on each call waits
     * as long for the leader of its own group. Returns this channel.
     */
    public LeaderChannel awaitLeader(Duration time) {
        long start = System.nanoTime();
        routes.await(true, time);
        patience = time.minusNanos(System.nanoTime() - start);
        return this;
    }

    /** Waits until any node answers, or none can be reached, or the time is up. Returns this channel. */
    public LeaderChannel awaitNode(Duration time) {
        routes.await(false, time);
        return this;
    }

    /** A number that is the same for worlds of one group, as far as this channel knows. */
    public int groupOf(String world) {
        return routes.route(shared.slotOf(world)) instanceof Routes.Route route
                ? route.group().getFirstSlot()
                : -1;
    }

    /** Makes a call that names no world at the group that has a slot. A single server has them all. */
    public <T> Part<T> atSlot(int slot, Function<Channel, T> call) {
        AtomicReference<Metadata> trailers = new AtomicReference<>();
        ClientInterceptor aim = new ClientInterceptor() {
            @Override
            public <Q, A> ClientCall<Q, A> interceptCall(
                    MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
                return next.newCall(method, options.withOption(RoutedCall.SLOT, slot));
            }
        };
        T answer = call.apply(ClientInterceptors.intercept(
                this, aim, MetadataUtils.newCaptureMetadataInterceptor(new AtomicReference<>(), trailers)));
        return new Part<>(
                answer,
                trailers.get() instanceof Metadata last && Slots.read(last, Slots.END) instanceof Integer end
                        ? end
                        : Slots.COUNT);
    }

    /** As {@link #atSlot}, for every group in turn. Each call must have ended when its function returns. */
    public <T> List<T> atEachGroup(Function<Channel, T> call) {
        List<T> answers = new ArrayList<>();
        for (int slot = 0; slot < Slots.COUNT; ) {
            Part<T> part = atSlot(slot, call);
            answers.add(part.answer());
            slot = part.endSlot();
        }
        return answers;
    }

    @Override
    public <Q, A> ClientCall<Q, A> newCall(MethodDescriptor<Q, A> method, CallOptions options) {
        return new RoutedCall<>(shared, method, options, patience);
    }

    @Override
    public String authority() {
        return routes.fallback().channel.authority();
    }

    @Override
    public void resetConnectBackoff() {
        routes.fallback().channel.resetConnectBackoff();
    }

    @Override
    public ManagedChannel shutdown() {
        return shutdownNow();
    }

    @Override
    public ManagedChannel shutdownNow() {
        routes.close();
        return this;
    }

    @Override
    public boolean isShutdown() {
        return routes.isClosed();
    }

    @Override
    public boolean isTerminated() {
        return routes.channels().stream().allMatch(ManagedChannel::isTerminated);
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        long deadline = System.nanoTime() + unit.toNanos(timeout);
        for (ManagedChannel channel : routes.channels())
            channel.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        return isTerminated();
    }
}
