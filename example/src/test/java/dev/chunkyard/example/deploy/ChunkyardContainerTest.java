package dev.chunkyard.example.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.net.HostAndPort;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.testing.ChunkyardContainer;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.images.builder.Transferable;

class ChunkyardContainerTest {
    @TempDir
    Path folder;

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "the image's scripts need a POSIX shell")
    void asALocalProcess() throws Exception {
        try (LocalProcesses driver = new LocalProcesses(folder);
                WithoutDocker server = new WithoutDocker()) {
            server.startOn(driver);
            use(server);
        }
    }

    @Test
    void inAContainer() throws Exception {
        assumeTrue(Containers.areAvailable(), "needs a container engine and the docker command");
        try (ChunkyardContainer server = new ChunkyardContainer(Containers.build("server", folder))) {
            server.start();
            use(server);
        }
    }

    private static void use(ChunkyardContainer server) throws IOException {
        MinecraftServer.init();
        server.importWorld("arena", Checkout.ROOT.resolve("template/maps/arena.polar"));
        assertThat(server.connect().worlds("")).containsExactly("arena");
        try (Chunkyard stranger = Chunkyard.connect(server.address())) {
            assertThatThrownBy(() -> stranger.world("arena")).hasMessageContaining("token");
        }
        try (InputStream metrics =
                URI.create(server.httpUrl() + "/metrics").toURL().openStream()) {
            assertThat(metrics).asString(UTF_8).contains("chunkyard_ready 1");
        }
    }

    /** Gives a process what the container would get: the image's command, and the variables, files and ports. */
    private static final class WithoutDocker extends ChunkyardContainer {
        private final Map<Path, byte[]> files = new HashMap<>();
        private Running process;

        WithoutDocker() {
            super("chunkyard:absent");
        }

        void startOn(LocalProcesses driver) throws IOException {
            configure();
            Image image = Image.of("server");
            assertThat(image.ports()).containsAll(getExposedPorts());
            for (var file : files.entrySet()) {
                assertThat(file.getKey()).hasParentRaw(Path.of("/secrets/server"));
                Files.write(driver.volume("secrets").resolve(file.getKey().getFileName()), file.getValue());
            }
            List<String> command = Stream.concat(image.entrypoint().stream(), image.command().stream())
                    .toList();
            Map<String, String> mounts = Map.of("/data", "data", "/secrets/server", "secrets");
            process = driver.start(
                    new Workload("chunkyard", image, command, image.environment(), mounts).with(getEnvMap()));
            process.await("pass its health check", process::isHealthy);
        }

        @Override
        public ChunkyardContainer withCopyToContainer(Transferable content, String path) {
            files.put(Path.of(path), content.getBytes());
            return this;
        }

        @Override
        public String getHost() {
            return "127.0.0.1";
        }

        @Override
        public Integer getMappedPort(int port) {
            return HostAndPort.fromString(process.address(port)).getPort();
        }
    }
}
