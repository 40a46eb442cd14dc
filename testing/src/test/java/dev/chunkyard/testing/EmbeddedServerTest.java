package dev.chunkyard.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedServerTest {
    private static final Path MAP = Path.of("../template/maps/arena.polar");

    @TempDir
    Path folder;

    @BeforeAll
    static void initMinestom() {
        MinecraftServer.init();
    }

    @Test
    void aPolarMapAndAnAnvilFolderAreEachImportedByOneCall() {
        try (EmbeddedServer server = EmbeddedServer.start()) {
            server.importWorld("polar", MAP);
            server.run("export", "polar", folder.resolve("anvil").toString());
            server.importWorld("anvil", folder.resolve("anvil"));

            for (String world : List.of("polar", "anvil"))
                assertThat(floor(server, world)).isEqualTo(Block.SNOW_BLOCK);
            assertThat(server.run("list").lines()).containsExactly("anvil", "polar");
        }
    }

    @Test
    void aFailedImportNamesItsCause() throws Exception {
        Path page = Files.writeString(folder.resolve("page.polar"), "<html>");
        try (EmbeddedServer server = EmbeddedServer.start()) {
            assertThatThrownBy(() -> server.importWorld("arena", folder.resolve("absent")))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("there is no file or folder");
            assertThatThrownBy(() -> server.importWorld("arena", page)).hasMessageContaining("Polar");
            assertThat(server.connect().worlds("")).isEmpty();
        }
    }

    @Test
    void closingSavesLiveInstancesIntoAFolderThatIsKept() {
        Path data = folder.resolve("data");
        try (EmbeddedServer server = EmbeddedServer.start(data, 0)) {
            server.connect().close();
            Instance world = server.connect().createWorld("sandbox").createInstance();
            world.loadChunk(0, 0).join();
            world.setBlock(0, 63, 0, Block.BRICKS);
            assertThatThrownBy(() -> EmbeddedServer.start(data, 0)).hasMessageContaining(data.toString());
        }
        try (EmbeddedServer server = EmbeddedServer.start(data, 0)) {
            assertThat(floor(server, "sandbox")).isEqualTo(Block.BRICKS);
        }
    }

    @Test
    void noLoggingBackendOrItsSettingsComeAlong() {
        for (String resource : List.of(
                "META-INF/services/org.slf4j.spi.SLF4JServiceProvider",
                "org/slf4j/bridge/SLF4JBridgeHandler.class",
                "logback.xml",
                "logback-test.xml",
                "log4j.properties",
                "log4j2.xml",
                "logging.properties",
                "simplelogger.properties"))
            assertThat(ClassLoader.getSystemResource(resource)).isNull();
    }

    private static Block floor(TestServer server, String world) {
        Instance instance = server.connect().world(world).createThrowawayInstance();
        instance.loadChunk(0, 0).join();
        return instance.getBlock(0, 63, 0);
    }
}
