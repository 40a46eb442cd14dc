package dev.chunkyard.example.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A day in the life of the network that docker-compose.yml describes. */
class ScenarioTest {
    @TempDir
    Path folder;

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "the image's scripts need a POSIX shell")
    void asLocalProcesses() throws Exception {
        try (Driver driver = new LocalProcesses(folder)) {
            play(driver);
        }
    }

    @Test
    void inContainers() throws Exception {
        assumeTrue(Containers.areAvailable(), "needs a container engine and the docker command");
        try (Driver driver = new Containers(folder)) {
            play(driver);
        }
    }

    private static void play(Driver driver) throws IOException, InterruptedException {
        driver.run(Workload.fromCompose("first-run"));
        Running server = healthyServer(driver);
        Running a = driver.start(Workload.fromCompose("shard-a"));
        Running b = driver.start(Workload.fromCompose("shard-b"));

        editsOfOneChunkMerge(a, b);
        server.succeed("chunkyard snapshot create demo morning");

        a.ask("set 3 200 3 gold_block", "save");
        server.kill();
        b.ask("set 4 200 4 diamond_block");
        b.type("save");
        b.await("report its unanswered save", () -> oldestUnansweredSave(b) > 0.2);
        // As `docker compose up` does. The secrets must stay what they were.
        driver.run(Workload.fromCompose("first-run"));
        server = healthyServer(driver);
        b.answer();
        a.sees("4 200 4", "diamond_block");
        b.sees("3 200 3", "gold_block");
        assertThat(server.succeed("chunkyard find demo gold_block")).containsPattern("3\\D+200\\D+3");

        server.succeed("chunkyard rollback demo --to morning --yes");
        a.sees("4 200 4", "air");
        b.sees("3 200 3", "air");
        b.sees("0 200 0", "glowstone");

        a.ask("set 5 200 5 emerald_block");
        a.stop();
        b.sees("5 200 5", "emerald_block");
        b.stop();
        assertThat(server.stop()).as(server.log()).isZero();
        assertThat(server.log()).contains("Stopped cleanly").doesNotContain("ERROR");
    }

    private static Running healthyServer(Driver driver) throws IOException {
        Running server = driver.start(Workload.fromCompose("chunkyard"));
        server.await("pass its health check", server::isHealthy);
        return server;
    }

    private static void editsOfOneChunkMerge(Running a, Running b) throws IOException {
        a.type("load -1 -1 0 0");
        b.type("load -1 -1 0 0");
        a.ask("set 0 200 0 glowstone");
        b.ask("set 8 200 8 bricks");
        a.ask("save");
        b.ask("save");
        a.sees("8 200 8", "bricks");
        b.sees("0 200 0", "glowstone");
        b.sees("-1 200 0", "light=14");
    }

    private static double oldestUnansweredSave(Running shard) throws IOException {
        String name = "chunkyard_client_oldest_unanswered_save_age_seconds ";
        return shard.get(shard.workload.ports().getLast(), "/metrics")
                .lines()
                .filter(line -> line.startsWith(name))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
                .sum();
    }
}
