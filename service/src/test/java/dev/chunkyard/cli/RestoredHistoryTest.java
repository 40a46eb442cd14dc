package dev.chunkyard.cli;

import static dev.chunkyard.history.Builders.player;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.history.Builders;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoredHistoryTest {
    @Test
    void aRestoreBringsTheHistoryOfItsBaseAndOfItsLogUpToItsTime(@TempDir Path folder) throws IOException {
        Path data = folder.resolve("data");
        Path store = Files.createDirectory(folder.resolve("store"));
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        long complete;
        try (TestServer test = new TestServer(data)) {
            Builders builders = new Builders(test.server.group(), "w");
            builders.set(player("eve"), 0, 1, 0, "tnt");
            complete = test.server.group().history().completeSince(builders.ref());
        }
        Instant then;
        try (TestServer test = new TestServer(data, "backup.to", store)) {
            var registry = test.server.registry();
            await().atMost(Duration.ofMinutes(1))
                    .until(() ->
                            registry.get("chunkyard.backup.bases").counter().count() > 0);
            Builders builders = new Builders(test.server.group(), "w");
            builders.set(player("ann"), 0, 2, 0, "dirt");
            then = Instant.now();
            await().until(() -> Instant.now().isAfter(then.plusMillis(2)));
            builders.set(player("bob"), 0, 3, 0, "sand");
            long last = System.currentTimeMillis();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> System.currentTimeMillis()
                                    - 1000
                                            * registry.get("chunkyard.backup.lag")
                                                    .gauge()
                                                    .value()
                            > last + 100);
        }

        Run restore = Run.of("restore", "--from", store, "--data", folder.resolve("restored"), "--at", then);
        assertThat(restore.exit()).as("%s", restore).isZero();

        try (TestServer test = new TestServer(folder.resolve("restored"))) {
            Builders builders = new Builders(test.server.group(), "w");
            assertThat(builders.story()).containsExactly("ann 0,2,0 air>dirt", "eve 0,1,0 air>tnt");
            assertThat(test.server.group().history().completeSince(builders.ref()))
                    .isEqualTo(complete);
            assertThat(test.run("rollback", "w", "--player", "eve", "--since", "1h", "--yes")
                            .exit())
                    .isZero();
            assertThat(builders.block(0, 1, 0)).isEqualTo("air");
        }
    }
}
