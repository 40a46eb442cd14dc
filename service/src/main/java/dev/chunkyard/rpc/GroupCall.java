package dev.chunkyard.rpc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One call at one group. Each of its messages is let through only while this node can show that it is up to date, so neither a
 * load nor a barrier of the feed gets less than a save that another leader has answered. A save shows that by its own entry,
 * so only its refusal needs another. The call may be ended while its
 * handler is sending on another thread, so the two take turns, and what comes after the end is dropped.
 */
final class GroupCall<Q, A> extends SimpleForwardingServerCall<Q, A> {
    /** Returns only if this node has all that was answered before the call. */
    interface Freshness {
        void confirm() throws IOException;
    }

    /** What is confirmed before each message, and before the handler's refusal goes out. */
    record Proofs(Freshness ofMessage, Freshness ofRefusal) {}

    /** A group, as its calls need it. {@code open} holds those that are under way. */
    record Target(PlacementTable placement, OtherGroups others, Set<GroupCall<?, ?>> open) {}

    /** A caller that has stopped must not keep a group from moving for ever. */
    private static final long LONGEST_JOB_NANOS = Duration.ofHours(1).toNanos();

    private static final Set<String> SHARD_SERVICES =
            Set.of(ChunkServiceGrpc.SERVICE_NAME, MapServiceGrpc.SERVICE_NAME);

    private final long startNanos = System.nanoTime();
    private final Target group;
    private final Proofs proofs;
    private final @Nullable Integer slot;
    private final boolean leading;
    private final int endSlot;
    private volatile String world = "";
    private volatile boolean refused;

    @GuardedBy("this")
    private boolean closed;

    /** {@code slot} is null if the caller named none. */
    GroupCall(ServerCall<Q, A> call, Target group, @Nullable Integer slot, boolean leading, Proofs proofs) {
        super(call);
        this.group = group;
        this.slot = slot;
        this.leading = leading;
        this.proofs = proofs;
        endSlot = group.placement().endSlot();
    }

    /** The trailers of a refusal after which the call may be sent to a slot again. */
    static Metadata again(int slot) {
        Metadata trailers = new Metadata();
        trailers.put(Slots.CLUSTER, "1");
        trailers.put(Slots.SLOT, Integer.toString(slot));
        return trailers;
    }

    Listener<Q> start(ServerCallHandler<Q, A> handler, Metadata headers) {
        group.open().add(this);
        Context context = Context.current()
                .withValue(Caller.SOME_WORLDS, !group.placement().isWhole());
        return new SimpleForwardingServerCallListener<>(Contexts.interceptCall(context, this, headers, handler)) {
            private boolean first = true;

            @Override
            public void onMessage(Q message) {
                if (refused) return;
                try {
                    proofs.ofMessage().confirm();
                    if (first) admit(message);
                } catch (IOException | RuntimeException e) {
                    end(
                            Statuses.of(e),
                            first && e instanceof IOException
                                    ? again(Objects.requireNonNullElse(slot, 0))
                                    : new Metadata());
                }
                first = false;
                if (!refused) super.onMessage(message);
            }

            @Override
            public void onHalfClose() {
                if (!refused) super.onHalfClose();
            }

            @Override
            public void onCancel() {
                group.open().remove(GroupCall.this);
                super.onCancel();
            }

            @Override
            public void onComplete() {
                group.open().remove(GroupCall.this);
                if (refused) super.onCancel();
                else super.onComplete();
            }
        };
    }

    /** Whether it is an operator's stream. Shards resume theirs by themselves. */
    boolean isJob() {
        MethodDescriptor<Q, A> method = getMethodDescriptor();
        return method.getType() != MethodDescriptor.MethodType.UNARY
                && !SHARD_SERVICES.contains(String.valueOf(method.getServiceName()))
                && System.nanoTime() - startNanos < LONGEST_JOB_NANOS;
    }

    /** Ends the call over its handler's head. */
    void end(Status status, Metadata trailers) {
        refused = true;
        finish(status, trailers);
    }

    @Override
    public synchronized void sendHeaders(Metadata headers) {
        headers.put(Slots.CLUSTER, "1");
        if (!closed) super.sendHeaders(headers);
    }

    @Override
    public synchronized void sendMessage(A message) {
        endIfSplit();
        if (!closed) super.sendMessage(message);
    }

    @Override
    public void close(Status status, Metadata trailers) {
        // An upload may have taken effect before its world left.
        if (getMethodDescriptor().getType().clientSendsOneMessage()
                && status.getCause() instanceof Refusal refusal
                && refusal.kind() == Refusal.Kind.ELSEWHERE
                && !world.isEmpty()
                && !group.placement().has(world)) {
            finish(status, again(group.placement().place(world).getSlot()));
            return;
        }
        try {
            if (!status.isOk()) proofs.ofRefusal().confirm();
        } catch (IOException e) {
            end(Statuses.of(e), new Metadata());
        }
        endIfSplit();
        trailers.put(Slots.END, Integer.toString(endSlot));
        finish(status, trailers);
    }

    /** What the handler found may have been what the split left. */
    private void endIfSplit() {
        if (group.placement().endSlot() != endSlot)
            end(
                    Status.UNAVAILABLE.withDescription(
                            "the group was split during the call, so the outcome is unknown"),
                    new Metadata());
    }

    private synchronized void finish(Status status, Metadata trailers) {
        if (closed) return;
        closed = true;
        if (!status.isOk()) trailers.put(Slots.CLUSTER, "1");
        super.close(status, trailers);
    }

    private void admit(Q message) throws IOException {
        PlacementTable placement = group.placement();
        if (placement.isWhole()) return;
        world = Slots.worldOf(message);
        if (slot != null && !placement.hasSlot(slot)) throw new IOException("the group has just been split");
        if (world.isEmpty() && slot == null)
            throw Refusal.precondition(
                    "the worlds lie in several groups, which this client does not know of; upgrade it");
        if (world.isEmpty() || placement.has(world)) return;
        // A name may be on its way here, which only a leader can see through.
        int now = leading && slot != null
                ? group.others().locate(world)
                : placement.place(world).getSlot();
        if (placement.has(world)) return;
        end(
                Status.UNAVAILABLE.withDescription("world " + Names.quote(world) + " lies in another group"
                        + (slot == null ? ", where only a client that knows of groups can follow" : "")),
                again(now));
    }
}
