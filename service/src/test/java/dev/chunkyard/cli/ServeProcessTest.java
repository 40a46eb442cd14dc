package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.SavedChunk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** The server as a process of its own, with the launcher's JVM options. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServeProcessTest {
    private static final Pattern READY =
            Pattern.compile("Chunkyard is ready: grpc=(127.0.0.1:[1-9]\\d*) http=http://127.0.0.1:[1-9]\\d*");

    @TempDir
    Path folder;

    private Process server;

    @AfterEach
    void kill() {
        server.destroyForcibly();
    }

    @Test
    void sigtermCheckpointsAndExitsWithZeroHavingLoggedOnlyJsonAndNoSecret() throws Exception {
        Path secret = folder.resolve("ops.token");
        Path tokens = folder.resolve("tokens.yaml");
        assertThat(Run.of("token", "ops", "--write", "*", "--tokens-file", tokens, "--out", secret)
                        .exit())
                .isZero();
        start(Map.of("CHUNKYARD_LOG_FORMAT", "json"), "--tokens-file", "tokens.yaml", "--log-level", "debug");
        String address = awaitReady();
        Path wrong = Files.writeString(folder.resolve("wrong.token"), "a-mistyped-secret");
        assertThat(Run.of("list", "--server", address, "--token-file", wrong).exit())
                .isEqualTo(Exit.DENIED.code());
        saveAChunk("--server", address, "--token-file", secret.toString());

        server.destroy();

        assertThat(server.waitFor()).isZero();
        try (var files = Files.walk(folder.resolve("data/worlds/survival"))) {
            assertThat(files).anyMatch(file -> file.endsWith("r.0.0.mca"));
        }
        assertThat(log().lines().map(line -> JsonParser.parseString(line).getAsJsonObject()))
                .allMatch(line -> line.get("logger").getAsString().startsWith("dev.chunkyard."))
                .map(line -> line.get("message").getAsString())
                .anyMatch(message -> message.startsWith("Refused ListWorlds from "))
                .endsWith("Stopped cleanly");
        assertThat(log()).doesNotContain(Files.readString(secret).strip(), "a-mistyped-secret");
    }

    @Test
    void aLastCheckpointThatFailsExitsWithOne() throws Exception {
        start(Map.of());
        saveAChunk("--server", awaitReady());
        Path world = folder.resolve("data/worlds/survival");
        Files.move(world, folder.resolve("moved"));
        Files.createFile(world);

        server.destroy();

        assertThat(server.waitFor()).isEqualTo(Exit.FAILED.code());
        assertThat(log()).contains("The last checkpoint failed");
    }

    @Test
    void aBadSettingEndsItWithOneLineBeforeAnythingIsWritten() throws Exception {
        start(Map.of("CHUNKYARD_CACHE_SIZE", "lots"));

        assertThat(server.waitFor()).isEqualTo(Exit.USAGE.code());
        assertThat(log())
                .startsWith("chunkyard: CHUNKYARD_CACHE_SIZE cannot be 'lots'")
                .hasLineCount(1);
        assertThat(folder.resolve("data")).doesNotExist();
    }

    @Test
    void theTokenCommandTakesAnEmptyVariableAsUnsetAsTheServerDoes() throws Exception {
        launch(Map.of("CHUNKYARD_TOKENS_FILE", ""), List.of("token", "ops", "--admin", "*"));

        assertThat(server.waitFor()).isZero();
        assertThat(folder.resolve("tokens.yaml")).content().contains("ops");
    }

    private void start(Map<String, String> environment, String... flags) throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("serve", "--port=0", "--http-port=0", "--disk-reserve=0", "--checkpoint-interval=1h"));
        arguments.addAll(List.of(flags));
        launch(environment, arguments);
    }

    private void launch(Map<String, String> environment, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of("src/dist/libexec/jvm.options").toAbsolutePath(),
                "@" + Path.of("src/dist/libexec/serve.options").toAbsolutePath(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectError(folder.resolve("log").toFile());
        builder.environment().keySet().removeIf(name -> name.matches("CHUNKYARD_.*|.*JAVA.*_OPTIONS"));
        builder.environment().putAll(environment);
        server = builder.start();
    }

    private String awaitReady() throws IOException {
        Matcher ready = READY.matcher(String.valueOf(server.inputReader().readLine()));
        assertThat(ready.matches()).as(log()).isTrue();
        return ready.group(1);
    }

    private static void saveAChunk(String... options) {
        List<String> create = new ArrayList<>(List.of("create", "survival"));
        create.addAll(List.of(options));
        assertThat(Run.of(create.toArray()).exit()).isZero();
        var payload = ChunkEncoder.encodeBare(Terrain.flat(new ChunkPos(0, 0)));
        Connection connection = CommandLine.populateCommand(new Connection(), options);
        var answer = ChunkServiceGrpc.newBlockingStub(connection.channel())
                .save(SaveRequest.newBuilder()
                        .setDimension(Connection.dimension("survival", ""))
                        .setId(SaveId.newBuilder().setSequence(1))
                        .setDataVersion(BlockTable.dataVersion())
                        .setChunk(ChunkChange.newBuilder()
                                .setGenerated(true)
                                .setOrigin(ChunkBytes.newBuilder()
                                        .setCompression(payload.compression().id())
                                        .setData(ByteString.copyFrom(payload.bytes()))))
                        .build());
        connection.close();
        assertThat(answer.getChunks(0).getOutcome()).isEqualTo(SavedChunk.Outcome.MERGED);
    }

    private String log() throws IOException {
        return Files.readString(folder.resolve("log"));
    }
}
