package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.command.NodeReport;
import dev.chunkyard.peer.Company;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Authority;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who gets into a cluster, and what the others are told. */
class AdmissionTest {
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
    void aClusterFormsOnlyWhenAllAnswerWithOneListAndOneHoldsWorlds() throws IOException {
        for (String node : List.of("a", "c")) Terrain.write(cluster.data(node).resolve("worlds/w"), 0, Terrain::flat);
        cluster.start("a");
        cluster.start("b");
        awaitStatus("needs every listed node");
        cluster.start("c", "cluster.peers", cluster.peer("a") + "," + cluster.peer("c"));
        awaitStatus("cluster.peers differ");
        cluster.stop("c");
        cluster.start("c");
        awaitStatus("[a, c] all hold worlds");
        assertThat(cluster.run("cluster", "status").err()).contains("has not formed");
    }

    @Test
    void aFolderOfAnotherClusterOrNodeOrWithWorldsOfItsOwnIsRefused() throws IOException {
        cluster.startAll();
        cluster.stop("c");
        Path own = Terrain.write(folder.resolve("own/worlds/w"), 0, Terrain::flat);
        assertThatThrownBy(cluster.start("c", "data", folder.resolve("own"))::awaitReady)
                .hasMessageContaining("holds worlds");
        assertThat(own).isDirectory();
        cluster.stop("c");

        cluster.start("c", "data", folder.resolve("own"), "cluster.peers", cluster.peer("c"))
                .awaitReady();
        cluster.stop("c");
        assertThatThrownBy(cluster.start("c", "data", folder.resolve("own"))::awaitEnd)
                .hasMessageContaining("belongs to another cluster");
        cluster.stop("c");
        assertThatThrownBy(() -> cluster.start("d", "data", cluster.data("c")))
                .hasMessageContaining("belongs to node c");
    }

    @Test
    void anotherProtocolIsNamed() {
        NodeReport newer = NodeReport.newBuilder()
                .setProtocol(PeerCalls.PROTOCOL + 1)
                .setVersion("9.0")
                .build();
        assertThat(Company.mismatch(newer, "")).contains("Chunkyard 9.0", "protocol 2 instead of 1");
    }

    @Test
    void peersNeedMutualTlsBeyondLoopbackAndTakeNewCertificatesWhileTheyRun() throws Exception {
        assertThatThrownBy(() -> new ServerConfig(
                        null, Map.of(), Map.of("cluster.node", "a", "cluster.peers", "a=127.0.0.1,b=192.0.2.1")))
                .hasMessageContaining("without mutual TLS");

        Authority old = new Authority(Files.createDirectory(folder.resolve("old")), "old");
        Authority next = new Authority(Files.createDirectory(folder.resolve("next")), "next");
        Authority.Identity first = old.issue("localhost"), renewed = next.issue("localhost");
        cluster.startAll(tls(first, old));
        cluster.stop("c");
        cluster.start("c", tls(renewed, next));
        awaitStatus("unreachable");
        assertThat(cluster.metric("c", "ready")).isZero();

        Files.copy(next.certificate(), old.certificate(), StandardCopyOption.REPLACE_EXISTING);
        Files.copy(renewed.certificate(), first.certificate(), StandardCopyOption.REPLACE_EXISTING);
        Files.copy(renewed.key(), first.key(), StandardCopyOption.REPLACE_EXISTING);
        cluster.ok("create", "w");
        cluster.awaitLevel();
        assertThat(cluster.server("c").group().machine().atRest(_ -> true).join())
                .isTrue();
        assertThat(cluster.data("c").resolve("worlds/w")).isDirectory();
    }

    private static Object[] tls(Authority.Identity identity, Authority authority) {
        return new Object[] {
            "cluster.tls.certificate",
            identity.certificate(),
            "cluster.tls.key",
            identity.key(),
            "cluster.tls.ca",
            authority.certificate()
        };
    }

    private void awaitStatus(String text) throws IOException {
        cluster.await(text, () -> cluster.run("cluster", "status").out().contains(text));
    }
}
