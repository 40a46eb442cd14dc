package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.testkit.Terrain;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The other tests have the server's libraries beside the client. A user's shard has not. */
class BareClassPathTest {
    private static final String OF_THE_SERVER =
            ".*(micrometer|prometheus|helidon|picocli|snakeyaml|logback|grpc-services|service.target|chunkyard-service).*";

    @Test
    void aShardNeedsNeitherMicrometerNorTheServer(@TempDir Path folder) throws Exception {
        Terrain.write(folder.resolve("data/worlds/survival"), 1, Terrain::flat);
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.matches(OF_THE_SERVER))
                .collect(Collectors.joining(File.pathSeparator));
        Path log = folder.resolve("log");
        try (Network network = new Network(folder.resolve("data"))) {
            Process shard = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            classPath,
                            Shard.class.getName(),
                            network.server().address())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            try {
                assertThat(shard.waitFor(2, TimeUnit.MINUTES)).isTrue();
            } finally {
                shard.destroyForcibly();
            }
            assertThat(shard.exitValue()).as(Files.readString(log)).isZero();
            assertThat(Network.block(network.plain("survival"), 1, 100, 1)).isEqualTo(Block.GOLD_BLOCK);
        }
    }

    static final class Shard {
        static void main(String[] args) {
            MinecraftServer.init();
            try (Chunkyard yard = Chunkyard.connect(args[0])) {
                LiveInstance instance = yard.world("survival").createInstance();
                instance.setBlock(1, 100, 1, Block.GOLD_BLOCK);
                instance.save().join();
            }
            System.exit(0);
        }

        private Shard() {}
    }
}
