package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.command.CopyAnswer;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.RelightArea;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.Box;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.group.Group;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.ratis.thirdparty.io.grpc.Server;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyServerBuilder;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Long jobs that go on after an interruption. A cluster of one node shows that. */
class InterruptionTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @TempDir
    Path folder;

    private TestCluster cluster;

    @BeforeEach
    void prepare() {
        cluster = new TestCluster(folder);
    }

    @AfterEach
    void stop() throws IOException {
        cluster.close();
    }

    @Test
    void aRelightOutlastsItsCallAndARestart() throws IOException {
        for (String world : List.of("v", "w")) Terrain.write(world(world), 1, Terrain::flat);
        Group group = start();
        UUID other = group.catalogue().idOf("v");
        try (World world = group.catalogue().open("w")) {
            assertThatThrownBy(() -> group.relight().run(world.dimension(""), Box.EVERYWHERE, _ -> {
                        throw new CancellationException();
                    }))
                    .isInstanceOf(CancellationException.class);
        }
        cluster.awaitRelit("a", "w");

        cluster.stop("a");
        RelightArea owed = RelightArea.newBuilder()
                .setWorld(Fields.of(other))
                .setArea(Fields.of(Box.EVERYWHERE))
                .build();
        Files.write(cluster.data("a").resolve("cluster/0/relights/7"), owed.toByteArray());
        start();
        cluster.awaitRelit("a", "v");
    }

    @Test
    void aCopyGoesOnAfterALostAnswerAndIsNeverContinuedFromAnother() throws IOException {
        byte[] large = new byte[3 << 20];
        new Random(1).nextBytes(large);
        Files.write(Terrain.write(world("w"), 0, Terrain::flat).resolve("large.bin"), large);
        start();
        String source = Peer.parse(cluster.peer("a")).address().toString();
        Peer self = Peer.parse(cluster.peer("b"));
        NodeSettings settings =
                new NodeSettings(self, List.of(self), null, Duration.ofSeconds(1), 1 << 20, 1, "", "", 0);
        DataFolder data = DataFolder.at(cluster.data("b"));
        NodeFolders folders = new NodeFolders(
                new LocalDisk(),
                0,
                data.root(),
                data.cluster(),
                data.worlds(),
                data.ids(),
                data.root().resolve("snapshots"),
                data.journal(),
                data.image());
        AtomicBoolean lost = new AtomicBoolean();

        try (Peers peers = new Peers(settings);
                var _ = folders.take()) {
            NodeReport report = peers.call(source, PeerCalls.GREET, Greeting.getDefaultInstance(), PATIENCE);
            Server link = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))
                    .addService(losingTheSecondBatchOnce(peers, source, lost))
                    .build()
                    .start();
            try {
                new CopyTarget(settings, folders, new Identity(folders, "b"), peers, new SimpleMeterRegistry())
                        .fetch(new Peers.Seen("127.0.0.1:" + link.getPort(), report));
            } finally {
                link.shutdownNow();
            }
            assertThat(lost).isTrue();
            assertThat(data.worlds().resolve("w/large.bin")).hasBinaryContent(large);

            CopyRequest forgotten = CopyRequest.newBuilder()
                    .setCluster(report.getCluster())
                    .setCopy(Fields.of(UUID.randomUUID()))
                    .setBatches(1)
                    .build();
            assertThatThrownBy(() -> peers.call(source, PeerCalls.COPY, forgotten, PATIENCE))
                    .hasMessageContaining("no longer has the copy");
        }
    }

    private static ServerServiceDefinition losingTheSecondBatchOnce(Peers peers, String source, AtomicBoolean lost) {
        return ServerServiceDefinition.builder(PeerCalls.SERVICE)
                .addMethod(PeerCalls.COPY, ServerCalls.asyncUnaryCall((request, response) -> {
                    try {
                        CopyAnswer answer = peers.call(source, PeerCalls.COPY, request, PATIENCE);
                        if (request.getBatches() == 1 && !lost.getAndSet(true)) throw new IOException("lost");
                        response.onNext(answer);
                        response.onCompleted();
                    } catch (IOException e) {
                        response.onError(Status.UNAVAILABLE.withCause(e).asRuntimeException());
                    }
                }))
                .build();
    }

    private Path world(String name) {
        return cluster.data("a").resolve("worlds").resolve(name);
    }

    private Group start() throws IOException {
        cluster.start("a", "cluster.peers", cluster.peer("a"));
        return cluster.server(cluster.leader()).group();
    }
}
