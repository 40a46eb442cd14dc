package dev.chunkyard.rpc;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Empty;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.node.Node;
import dev.chunkyard.raft.Tenure;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.BindableService;
import io.grpc.HandlerRegistry;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hands each call to the group that has its slot. A node's groups open after its port does, and come and go. */
public final class GroupCalls extends HandlerRegistry {
    private record Served(
            GroupCall.Target target,
            ChunkRpc chunks,
            List<ServerServiceDefinition> services,
            Map<String, ServerMethodDefinition<?, ?>> methods) {}

    /** What a follower may answer. It has no feed for shards, and holds no leases. */
    private static final Set<String> READS = Stream.of(
                    ChunkServiceGrpc.getLoadMethod(),
                    ChunkServiceGrpc.getBatchLoadMethod(),
                    ChunkServiceGrpc.getLoadAllMethod(),
                    MapServiceGrpc.getLoadEntitiesMethod(),
                    MapServiceGrpc.getGetManifestMethod(),
                    MapServiceGrpc.getGetFileMethod(),
                    MapServiceGrpc.getListFilesMethod())
            .map(MethodDescriptor::getFullMethodName)
            .collect(Collectors.toSet());

    private static final Set<String> SAVES = Set.of(
            ChunkServiceGrpc.getSaveMethod().getFullMethodName(),
            ChunkServiceGrpc.getBatchSaveMethod().getFullMethodName());

    private static final Duration CATCHING_UP = Duration.ofSeconds(1);

    private final ConcurrentNavigableMap<Integer, Served> groups = new ConcurrentSkipListMap<>();
    private final Node node;
    private final Counter followerReads;

    public GroupCalls(Node node, MeterRegistry registry) {
        this.node = node;
        followerReads = Counter.builder("chunkyard.cluster.follower.reads")
                .description("Reads that this node took for a group that it does not lead")
                .register(registry);
    }

    /** Serves a group until the result is closed, which ends its calls. */
    public Closeable serve(PlacementTable placement, OtherGroups others, ChunkRpc chunks, List<BindableService> more) {
        List<ServerServiceDefinition> services = Stream.concat(Stream.of(chunks), more.stream())
                .map(service -> FieldLimit.on(service.bindService()))
                .toList();
        Map<String, ServerMethodDefinition<?, ?>> methods = new HashMap<>();
        for (ServerServiceDefinition service : services)
            service.getMethods()
                    .forEach(method -> methods.put(method.getMethodDescriptor().getFullMethodName(), method));
        Served served = new Served(
                new GroupCall.Target(placement, others, ConcurrentHashMap.newKeySet()), chunks, services, methods);
        groups.put(placement.firstSlot(), served);
        return () -> {
            groups.remove(placement.firstSlot(), served);
            for (GroupCall<?, ?> call : served.target().open())
                call.end(
                        Status.UNAVAILABLE.withDescription("this node has closed the group, so the outcome is unknown"),
                        new Metadata());
        };
    }

    /** Whether a long call is under way in a group, which a change of its leader would cut off. */
    public boolean hasJobs(int group) {
        return groups.get(group) instanceof Served served
                && served.target().open().stream().anyMatch(GroupCall::isJob);
    }

    /** The chunk services of all groups. */
    public List<ChunkRpc> chunks() {
        return groups.values().stream().map(Served::chunks).toList();
    }

    @Override
    public List<ServerServiceDefinition> getServices() {
        return groups.firstEntry() instanceof Map.Entry<Integer, Served> any
                ? any.getValue().services()
                : List.of();
    }

    /** While no group is open every method is taken to exist, since UNIMPLEMENTED would make a client give up. */
    @Override
    public @Nullable ServerMethodDefinition<?, ?> lookupMethod(String name, @Nullable String authority) {
        if (groups.firstEntry() instanceof Map.Entry<Integer, Served> any)
            return any.getValue().methods().get(name) instanceof ServerMethodDefinition<?, ?> method
                    ? routed(method)
                    : null;
        MethodDescriptor.Marshaller<Empty> unread = ProtoUtils.marshaller(Empty.getDefaultInstance());
        return ServerMethodDefinition.create(
                MethodDescriptor.newBuilder(unread, unread)
                        .setFullMethodName(name)
                        .setType(MethodDescriptor.MethodType.UNKNOWN)
                        .build(),
                (call, headers) -> refuse(call, Objects.requireNonNullElse(Slots.read(headers, Slots.SLOT), 0)));
    }

    private <Q, A> ServerMethodDefinition<Q, A> routed(ServerMethodDefinition<Q, A> method) {
        return method.withServerCallHandler(this::route);
    }

    @SuppressWarnings("unchecked")
    private <Q, A> ServerCall.Listener<Q> route(ServerCall<Q, A> call, Metadata headers) {
        Integer named = Slots.read(headers, Slots.SLOT);
        int slot = Objects.requireNonNullElse(named, 0);
        if (!(groups.floorEntry(slot) instanceof Map.Entry<Integer, Served> entry)
                || !entry.getValue().target().placement().hasSlot(slot)
                || !(node.copy(entry.getKey()) instanceof GroupCopy copy)) return refuse(call, slot);
        Served group = entry.getValue();
        String name = call.getMethodDescriptor().getFullMethodName();
        Tenure tenure = copy.serving();
        boolean leading = tenure != null;
        if (!leading && !(headers.containsKey(Slots.ANY_COPY) && copy.isReady() && READS.contains(name)))
            return refuse(call, slot);
        GroupCall.Freshness sameRun = () -> {
            if (!group.equals(groups.get(entry.getKey()))) throw new IOException("this node has closed the group");
        };
        GroupCall.Freshness freshness = () -> {
            if (leading || copy.serving() != null) {
                copy.confirmLeading();
                // Its revision tells a shard whether what it has read from a follower is of one version.
                if (name.equals(WorldServiceGrpc.getGetWorldMethod().getFullMethodName()))
                    copy.awaitCommitted(CATCHING_UP);
            } else {
                copy.awaitLatest(CATCHING_UP);
                followerReads.increment();
            }
            // What was confirmed may be a later run of the copy.
            sameRun.confirm();
        };
        GroupCall.Proofs proofs = tenure != null && SAVES.contains(name)
                ? new GroupCall.Proofs(sameRun, tenure::confirm)
                : new GroupCall.Proofs(freshness, () -> {});
        var method =
                (ServerMethodDefinition<Q, A>) requireNonNull(group.methods().get(name));
        return new GroupCall<>(call, group.target(), named, leading, proofs)
                .start(method.getServerCallHandler(), headers);
    }

    private <Q, A> ServerCall.Listener<Q> refuse(ServerCall<Q, A> call, int slot) {
        call.close(Status.UNAVAILABLE.withDescription(node.whyNotLeading(slot)), GroupCall.again(slot));
        return new ServerCall.Listener<>() {};
    }
}
