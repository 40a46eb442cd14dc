package dev.chunkyard.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.chunkyard.access.Grants;
import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.group.Group;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.ExportWorldRequest;
import dev.chunkyard.v1.FilePiece;
import dev.chunkyard.v1.FindBlocksRequest;
import dev.chunkyard.v1.ImportWorldRequest;
import dev.chunkyard.v1.InspectChunkRequest;
import dev.chunkyard.v1.ListSnapshotsRequest;
import dev.chunkyard.v1.RestoreSnapshotRequest;
import dev.chunkyard.v1.RollBackRequest;
import dev.chunkyard.v1.SnapshotName;
import dev.chunkyard.v1.SnapshotServiceGrpc;
import dev.chunkyard.v1.SurveyServiceGrpc;
import dev.chunkyard.v1.TransferServiceGrpc;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client of one's own can send, and the command never does. */
class TransferRpcTest {
    @TempDir
    Path data;

    private volatile Grants grants = Grants.ALL;
    private TestStore test;
    private RpcServer server;
    private ManagedChannel channel;

    @BeforeEach
    void start() throws IOException {
        test = new TestStore(data);
        Group store = test.store;
        Snapshots snapshots = store.snapshots();
        Shards shards = new Shards(test.registry);
        ServerInterceptor granting = new ServerInterceptor() {
            @Override
            public <Q, A> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
                return Contexts.interceptCall(Context.current().withValue(Caller.GRANTS, grants), call, headers, next);
            }
        };
        server = new RpcServer(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                InsecureServerCredentials.create(),
                new ChunkRpc(
                        store.catalogue(),
                        store.loads(),
                        store.commits(),
                        store.feed(),
                        store.claims(),
                        store.background(),
                        shards,
                        test.registry),
                List.of(
                        new TransferRpc(
                                store.staging(),
                                store.catalogue(),
                                store.admin(),
                                store.relight(),
                                snapshots,
                                store.loads()),
                        new SnapshotRpc(
                                store.catalogue(), snapshots, store.rollbacks(), store.history(), OtherGroups.NONE),
                        new SurveyRpc(store.catalogue(), store.loads(), store.background())),
                List.of(shards, granting));
        channel = Grpc.newChannelBuilderForAddress("localhost", server.port(), InsecureChannelCredentials.create())
                .build();
    }

    @AfterEach
    void stop() throws IOException {
        channel.shutdownNow();
        server.close();
        test.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../out",
                "/out",
                "a/../../out",
                "a//b",
                "a/./b",
                "a/",
                "a\0",
                "",
                "chunkyard.json",
                "chunkyard.json/x"
            })
    void aPathOutsideTheWorldOrOfTheServersOwnIsRefused(String path) {
        assertRefused(Status.Code.INVALID_ARGUMENT, start(1), piece(path));
    }

    @Test
    void anUploadThatIsNotAsAnnouncedIsRefused() {
        assertRefused(Status.Code.INVALID_ARGUMENT);
        assertRefused(Status.Code.INVALID_ARGUMENT, piece("a"));
        assertRefused(Status.Code.INVALID_ARGUMENT, start(2), piece("a"));
        assertRefused(Status.Code.INVALID_ARGUMENT, start(1), piece("a"), piece(""));
        assertRefused(Status.Code.INVALID_ARGUMENT, start(2), piece("a"), piece("a"));
        assertRefused(Status.Code.INVALID_ARGUMENT, start(2), piece("a"), piece("a/b"));
        assertRefused(Status.Code.OUT_OF_RANGE, start(Long.MAX_VALUE));
    }

    @Test
    void anUploadThatWouldEatIntoTheReserveIsRefusedBeforeItBegins() throws IOException {
        long reserve = Settings.defaults().reserveBytes();
        assertRefused(Status.Code.OUT_OF_RANGE, start(test.store.volume().usableBytes(data) - reserve / 2));
    }

    @Test
    void anUploadThatIsGivenUpLeavesNothing() throws Exception {
        var call = TransferServiceGrpc.newBlockingV2Stub(channel).importWorld();
        call.write(start(9));
        call.write(piece("region/r.0.0.mca"));
        await().untilAsserted(() -> assertThat(data.resolve("staging")).isNotEmptyDirectory());

        call.cancel("Ctrl-C", null);

        assertNothingIsLeft();
    }

    @Test
    void anUploadEndsWhenItsTokenLosesTheWorld() throws Exception {
        AtomicBoolean allowed = new AtomicBoolean(true);
        grants = (_, _) -> allowed.get();
        var call = TransferServiceGrpc.newBlockingV2Stub(channel).importWorld();
        call.write(start(2));
        call.write(piece("a"));
        await().untilAsserted(() -> assertThat(data.resolve("staging")).isNotEmptyDirectory());

        allowed.set(false);

        assertDenied(() -> {
            call.write(piece(""));
            call.halfClose();
            return call.read();
        });
        assertNothingIsLeft();
    }

    @Test
    void everyCallNeedsItsScope() throws IOException {
        test.store.admin().create("w");
        var snapshots = SnapshotServiceGrpc.newBlockingStub(channel);
        var survey = SurveyServiceGrpc.newBlockingStub(channel);
        var transfer = TransferServiceGrpc.newBlockingStub(channel);
        SnapshotName snapshot =
                SnapshotName.newBuilder().setWorld("w").setName("s").build();
        WorldName world = WorldName.newBuilder().setName("w").build();
        DimensionName dimension = DimensionName.newBuilder().setWorld(world).build();
        RestoreSnapshotRequest restore = RestoreSnapshotRequest.newBuilder()
                .setSnapshot(snapshot)
                .setNewWorld("x")
                .build();
        snapshots.createSnapshot(snapshot);

        grants = (scope, name) -> scope != Scope.ADMIN || name.equals("x");
        assertDenied(() -> snapshots.createSnapshot(snapshot));
        assertDenied(() -> snapshots.deleteSnapshot(snapshot));
        assertDenied(() -> snapshots.restoreSnapshot(restore));
        assertDenied(() -> snapshots
                .rollBack(RollBackRequest.newBuilder()
                        .setDimension(dimension)
                        .setSnapshot("s")
                        .build())
                .next());
        assertDenied(() -> transfer.exportWorld(ExportWorldRequest.newBuilder()
                        .setWorld(world)
                        .setSnapshot("s")
                        .build())
                .next());
        assertDenied(() -> transfer.exportWorld(
                        ExportWorldRequest.newBuilder().setWorld(world).build())
                .next());
        assertThat(upload(start(0))).isEqualTo(Status.Code.PERMISSION_DENIED);
        assertThat(snapshots.listSnapshots(ListSnapshotsRequest.getDefaultInstance()))
                .toIterable()
                .hasSize(1);

        grants = (_, name) -> name.equals("w");
        assertDenied(() -> snapshots.restoreSnapshot(restore));

        grants = (_, name) -> name.equals("x");
        assertThat(snapshots.listSnapshots(ListSnapshotsRequest.getDefaultInstance()))
                .isExhausted();
        assertDenied(() -> snapshots
                .listSnapshots(ListSnapshotsRequest.newBuilder().setWorld("w").build())
                .next());
        assertDenied(() -> survey.inspectWorld(world).next());
        assertDenied(() -> survey.inspectChunk(
                InspectChunkRequest.newBuilder().setDimension(dimension).build()));
        assertDenied(() -> survey.findBlocks(FindBlocksRequest.newBuilder()
                        .setDimension(dimension)
                        .setBlock("air")
                        .build())
                .next());
    }

    private static void assertDenied(Callable<?> call) {
        assertThatThrownBy(call::call).hasMessageStartingWith("PERMISSION_DENIED");
    }

    private void assertRefused(Status.Code code, ImportWorldRequest... requests) {
        assertThat(upload(requests)).isEqualTo(code);
        assertNothingIsLeft();
    }

    private void assertNothingIsLeft() {
        await().pollDelay(Duration.ZERO)
                .untilAsserted(() -> assertThat(data.resolve("staging")).isEmptyDirectory());
        assertThat(data.resolve("worlds")).isEmptyDirectory();
    }

    private Status.Code upload(ImportWorldRequest... requests) {
        var call = TransferServiceGrpc.newBlockingV2Stub(channel).importWorld();
        return catchThrowableOfType(StatusException.class, () -> {
                    for (ImportWorldRequest request : requests) call.write(request);
                    call.halfClose();
                    call.read();
                })
                .getStatus()
                .getCode();
    }

    private static ImportWorldRequest start(long bytes) {
        return ImportWorldRequest.newBuilder()
                .setStart(ImportWorldRequest.Start.newBuilder().setName("new").setBytes(bytes))
                .build();
    }

    private static ImportWorldRequest piece(String path) {
        return ImportWorldRequest.newBuilder()
                .setPiece(FilePiece.newBuilder().setPath(path).setData(ByteString.copyFromUtf8("x")))
                .build();
    }
}
