package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchCommandTest {
    @TempDir
    Path data;

    @Test
    void everyPhaseIsMeasuredAndOnlyTheScratchWorldIsRemoved() throws IOException {
        try (TestServer test = new TestServer(data)) {
            assertThat(test.run("create", "bench").exit()).isZero();

            Run run = test.run("bench", "--shards", 3, "--chunks", 200, "--seconds", 1, "--json");

            assertThat(run.err()).isEmpty();
            assertThat(run.exit()).isZero();
            assertThat(JsonParser.parseString(run.out()).getAsJsonObject().getAsJsonArray("phases"))
                    .hasSize(4)
                    .allSatisfy(element -> {
                        JsonObject phase = element.getAsJsonObject();
                        assertThat(phase.get("calls").getAsLong()).isPositive();
                        assertThat(phase.get("p99Millis").getAsDouble())
                                .isPositive()
                                .isBetween(
                                        phase.get("medianMillis").getAsDouble(),
                                        phase.get("slowestMillis").getAsDouble());
                    });
            assertThat(test.server
                            .registry()
                            .get("chunkyard.conflicts")
                            .counter()
                            .count())
                    .isZero();
            assertThat(test.run("list").out()).isEqualTo("bench");
        }
    }

    @Test
    void aTokenThatCouldNotRemoveTheScratchWorldMakesNone() throws IOException {
        Path tokens = data.resolve("tokens.yaml");
        Path secret = data.resolve("shard.token");
        assertThat(Run.of("token", "shard", "--write", "*", "--tokens-file", tokens, "--out", secret)
                        .exit())
                .isZero();
        try (TestServer test = new TestServer(data, "tokens-file", tokens)) {
            Run run = test.run("bench", "--chunks", 4, "--token-file", secret);

            assertThat(run.exit()).isEqualTo(Exit.DENIED.code());
            assertThat(run.err()).contains("admin scope");
            assertThat(test.run("list", "--token-file", secret).out()).isEmpty();
        }
    }

    @Test
    void aNumberOutOfRangeIsRefusedBeforeAnythingIsMade() throws IOException {
        try (TestServer test = new TestServer(data)) {
            assertThat(test.run("bench", "--shards", 0))
                    .isEqualTo(new Run(Exit.USAGE.code(), "", "chunkyard: --shards takes 1 to 256, not 0"));
            assertThat(test.run("bench", "--chunks", 3).err()).contains("--chunks takes 4 to");
            assertThat(test.run("list").out()).isEmpty();
        }
    }
}
