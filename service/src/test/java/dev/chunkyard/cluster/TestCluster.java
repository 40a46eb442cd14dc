package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.google.common.reflect.Reflection;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.group.Group;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Ports;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.World;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Nodes in this process, on real files and ports, with short ways to change and read a world through them. */
final class TestCluster implements Closeable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    interface Condition {
        boolean holds() throws IOException;
    }

    private final Map<String, Integer> peerPorts = new HashMap<>();
    private final Map<String, Integer> ports = new HashMap<>();
    private final Map<String, ChunkyardServer> running = new TreeMap<>();
    private final Set<String> full = ConcurrentHashMap.newKeySet();
    private final Path folder;
    private final LeaderChannel channel;
    private long sequence;

    TestCluster(Path folder) {
        this.folder = folder;
        for (String name : List.of("a", "b", "c", "d", "e")) {
            peerPorts.put(name, Ports.free());
            ports.put(name, Ports.free());
        }
        Metadata headers = new Metadata();
        headers.put(
                Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER),
                UUID.randomUUID().toString());
        channel = new LeaderChannel(
                ServerAddress.parseAll(addresses()),
                address -> Grpc.newChannelBuilder(address.target(), InsecureChannelCredentials.create())
                        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                        .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                        .build());
    }

    Path data(String node) {
        return folder.resolve(node);
    }

    String peer(String node) {
        return node + "=127.0.0.1:" + peerPorts.get(node);
    }

    String address(String node) {
        return "127.0.0.1:" + ports.get(node);
    }

    String addresses() {
        return Stream.of("a", "b", "c", "d").map(this::address).collect(Collectors.joining(","));
    }

    /** {@code settings} alternates keys and values. Elections are slow, so that a busy machine starts none. */
    ChunkyardServer start(String node, Object... settings) throws IOException {
        Map<String, String> flags = new HashMap<>(Map.of(
                "data",
                data(node).toString(),
                "port",
                ports.get(node).toString(),
                "http-port",
                "0",
                "disk-reserve",
                "0",
                "journal-size",
                "1MiB",
                "cluster.election-timeout",
                "3s",
                "cluster.node",
                node,
                "cluster.peers",
                Stream.of("a", "b", "c", node).distinct().map(this::peer).collect(Collectors.joining(","))));
        for (int i = 0; i < settings.length; i += 2) flags.put(settings[i].toString(), settings[i + 1].toString());
        running.put(node, ChunkyardServer.start(disk(node), new ServerConfig(null, Map.of(), flags)));
        return running.get(node);
    }

    private Disk disk(String node) {
        Disk real = new LocalDisk();
        return Reflection.newProxy(Disk.class, (_, method, args) -> {
            if (method.getName().equals("usableBytes") && full.contains(node)) return -1L;
            try {
                return method.invoke(real, args);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    /** Has a node's disk report less room than any reserve. */
    void fillDisk(String node) {
        full.add(node);
    }

    void emptyDisk(String node) {
        full.remove(node);
    }

    void startAll(Object... settings) throws IOException {
        for (String node : List.of("a", "b", "c")) start(node, settings);
        awaitLevel();
    }

    void stop(String node) throws IOException {
        running.remove(node).close();
    }

    ChunkyardServer server(String node) {
        return running.get(node);
    }

    double metric(String node, String name) {
        return server(node).registry().get("chunkyard." + name).meters().stream()
                .filter(meter -> Objects.requireNonNullElse(meter.getId().getTag("group"), "0")
                        .equals("0"))
                .findAny()
                .orElseThrow()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    String leader() throws IOException {
        AtomicReference<String> leader = new AtomicReference<>();
        await("a leader", () -> {
            running.keySet().stream()
                    .filter(node -> metric(node, "cluster.leader") == 1)
                    .forEach(leader::set);
            return leader.get() != null;
        });
        return leader.get();
    }

    List<String> followers() throws IOException {
        String leader = leader();
        return running.keySet().stream().filter(node -> !node.equals(leader)).toList();
    }

    /** Waits until every running node has applied all that is committed by now, and knows that the others have. */
    void awaitLevel() throws IOException {
        String leader = leader();
        // An entry is answered just before it counts as applied.
        double applied = metric(leader, "cluster.lag.entries") + metric(leader, "cluster.applied.entry");
        await("the nodes to be level", () -> {
            try {
                // A read logs an entry, with which followers hear what is committed sooner than with a heartbeat.
                var _ = channel.atEachGroup(group ->
                        WorldServiceGrpc.newBlockingStub(group).listWorlds(ListWorldsRequest.getDefaultInstance()));
            } catch (StatusRuntimeException _) {
                return false;
            }
            return running.keySet().stream()
                    .allMatch(node -> metric(node, "ready") == 1 && metric(node, "cluster.applied.entry") >= applied);
        });
        // On a busy machine a node may miss one greeting.
        await("the status to agree", () -> run("cluster", "status").exit() == 0);
    }

    /** It asks less and less often, since some conditions run a whole command. */
    void await(String what, Condition condition) throws IOException {
        for (long start = System.nanoTime(); !condition.holds(); ) {
            LockSupport.parkNanos(Math.clamp((System.nanoTime() - start) / 4, 20_000_000, 200_000_000));
            if (System.nanoTime() - start > PATIENCE.toNanos())
                throw new AssertionError("waited in vain for " + what + ": " + run("cluster", "status"));
        }
    }

    TestServer.Run run(Object... args) {
        return TestServer.Run.of(Stream.concat(Stream.of(args), Stream.of("--server", addresses()))
                .toArray());
    }

    String ok(Object... args) {
        TestServer.Run run = run(args);
        assertThat(run.exit()).as(run.toString()).isZero();
        return run.out();
    }

    /** Puts a block into the air of chunk 0,0. */
    void place(String world, int y, String block) throws IOException {
        save(
                world,
                Map.of(
                        new ChunkPos(0, 0),
                        ChunkEdit.builder()
                                .block(Cells.block(0, y, 0), BlockState.AIR, BlockState.parse(block))
                                .build()));
    }

    /** Sends one request until it is answered, as a shard does. */
    void save(String world, Map<ChunkPos, ChunkEdit> edits) throws IOException {
        BatchSaveRequest.Builder request = BatchSaveRequest.newBuilder()
                .setDimension(DimensionName.newBuilder()
                        .setWorld(WorldName.newBuilder().setName(world)))
                .setId(SaveId.newBuilder().setSequence(++sequence));
        edits.forEach((pos, edit) -> request.addChunksBuilder()
                .setX(pos.x())
                .setZ(pos.z())
                .setEdit(ByteString.copyFrom(EditCodec.encode(edit))));
        await("a save", () -> {
            try {
                assertThat(ChunkServiceGrpc.newBlockingStub(channel)
                                .batchSave(request.build())
                                .getChunksList())
                        .allMatch(chunk -> chunk.getOutcome() == SavedChunk.Outcome.MERGED
                                && chunk.getRefused().isEmpty());
                return true;
            } catch (StatusRuntimeException e) {
                if (e.getStatus().getCode() != Status.Code.UNAVAILABLE
                        && e.getStatus().getCode() != Status.Code.RESOURCE_EXHAUSTED) throw e;
                return false;
            }
        });
    }

    /** A node's copy of the group that has a name. */
    Optional<Group> groupWith(String node, String world) {
        return server(node).groups().stream()
                .filter(group -> group.placement().has(world))
                .findAny();
    }

    LeaderChannel channel() {
        return channel;
    }

    ClusterInfo status() {
        try {
            return ClusterServiceGrpc.newBlockingStub(channel.awaitNode(PATIENCE))
                    .getCluster(Empty.getDefaultInstance());
        } catch (StatusRuntimeException e) {
            return ClusterInfo.newBuilder().setProblem(e.toString()).build();
        }
    }

    /** Waits until there are so many groups, each with a leader, and nothing is left to move. */
    @CanIgnoreReturnValue
    ClusterInfo awaitSpread(int groups) throws IOException {
        AtomicReference<ClusterInfo> last = new AtomicReference<>();
        await("the groups to spread", () -> {
            ClusterInfo now = status();
            last.set(now);
            return now.getGroupsCount() == groups
                    && now.getProblem().isEmpty()
                    && now.getSpreading().isEmpty()
                    && running.keySet().stream().allMatch(node -> metric(node, "ready") == 1);
        });
        return last.get();
    }

    /** Tells the first group's leader to split at a slot, as the planner would. */
    void split(int at) throws IOException {
        Peer self = Peer.parse(peer("e"));
        int before = status().getGroupsCount();
        try (Peers peers = new Peers(new NodeSettings(self, List.of(self), null, PATIENCE, 0, 1, "", "", 0))) {
            peers.call(
                    Peer.parse(peer(leader())).address().toString(),
                    PeerCalls.ORDER,
                    PeerOrder.newBuilder()
                            .setCluster(status().getId())
                            .setSplit(at)
                            .build(),
                    PATIENCE);
        }
        awaitSpread(before + 1);
    }

    /** The block at a height of chunk 0,0, as a shard gets it. */
    String load(String world, int y, boolean anyCopy) throws IOException {
        AtomicReference<ChunkBytes> bytes = new AtomicReference<>();
        await("a load", () -> {
            try {
                bytes.set(ChunkServiceGrpc.newBlockingStub(channel)
                        .withOption(LeaderChannel.ANY_COPY, anyCopy)
                        .load(LoadRequest.newBuilder()
                                .setDimension(DimensionName.newBuilder()
                                        .setWorld(WorldName.newBuilder().setName(world)))
                                .build())
                        .getChunk()
                        .getBytes());
                return true;
            } catch (StatusRuntimeException e) {
                if (e.getStatus().getCode() != Status.Code.UNAVAILABLE) throw e;
                return false;
            }
        });
        return block(bytes.get(), y);
    }

    static String block(ChunkBytes bytes, int y) {
        Payload payload = new Payload(
                Compression.byId(bytes.getCompression()), bytes.getData().toByteArray());
        return ((Decoded.Finished) ChunkDecoder.decode(payload, new ChunkPos(0, 0), true))
                .chunk()
                .block(Cells.block(0, y, 0))
                .name()
                .replace("minecraft:", "");
    }

    /** A chunk as one node has it, leader or not. */
    Decoded.Finished chunk(String node, String world, ChunkPos pos) throws IOException {
        Group group = groupWith(node, world).orElseThrow();
        group.machine().atRest(_ -> true).join();
        try (World open = group.catalogue().open(world)) {
            return (Decoded.Finished) group.loads().peek(open.dimension(""), pos);
        }
    }

    /** Waits until a node has been told of a relight and owes none, and then checks a world's files. */
    void awaitRelit(String node, String world) throws IOException {
        Path owed = data(node).resolve("cluster/0/relights");
        await(
                "the relight",
                () -> Files.exists(owed) && new LocalDisk().list(owed).isEmpty());
        assertThat(PlainAnvil.finished(TestWorlds.regionFolder(data(node).resolve("worlds/" + world)), true))
                .allSatisfy((_, chunk) -> assertThat(chunk.light()).isNotNull());
    }

    String block(String node, String world, int y) throws IOException {
        return chunk(node, world, new ChunkPos(0, 0))
                .chunk()
                .block(Cells.block(0, y, 0))
                .name()
                .replace("minecraft:", "");
    }

    @Override
    public void close() throws IOException {
        channel.shutdownNow();
        running.values().stream()
                .map(server -> CompletableFuture.runAsync(
                        () -> assertThatNoException().isThrownBy(server::close), Thread::startVirtualThread))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
