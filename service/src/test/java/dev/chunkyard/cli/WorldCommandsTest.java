package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import dev.chunkyard.format.Box;
import dev.chunkyard.rpc.Wire;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.ClaimServiceGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorldCommandsTest {
    @TempDir
    Path data;

    private TestServer test;

    @AfterEach
    void stop() throws IOException {
        if (test != null) test.close();
    }

    @Test
    void aWorldIsCreatedRenamedAndDeleted() throws IOException {
        test = new TestServer(data);
        assertThat(test.run("create", "@my world")).isEqualTo(new Run(0, "Created world '@my world'", ""));
        assertThat(test.run("create", "@my world"))
                .isEqualTo(new Run(4, "", "chunkyard: world '@my world' exists already"));
        assertThat(test.run("create", "@my world", "--if-absent", "--json").out())
                .contains("\"created\": false");
        assertThat(test.run("rename", "@my world", "lobby").exit()).isZero();
        assertThat(test.run("list").out()).isEqualTo("lobby");

        assertFails(test.run("delete", "lobby"), Exit.USAGE, "pass --yes");
        assertThat(test.run("list").out()).isEqualTo("lobby");
        assertThat(test.run("delete", "lobby", "--yes").exit()).isZero();
        assertThat(test.run("list")).isEqualTo(new Run(0, "", "No worlds."));
    }

    @Test
    void aCloneHasItsTemplatesChunksAndCanBeRelitInPart() throws IOException {
        Terrain.write(data.resolve("worlds/template"), 2, Terrain::flat);
        test = new TestServer(data);
        assertThat(test.run("create", "island", "--template", "template").exit())
                .isZero();

        assertThat(test.run("relight", "island").out())
                .isEqualTo(test.run("relight", "template").out().replace("template", "island"))
                .doesNotContain(" 0 ");
        assertThat(test.run("relight", "island", "--area", "-1, 0, 15:-17,9,0").out())
                .isEqualTo("Relit world 'island': visited 2 chunks");
        assertFails(
                test.run("relight", "island", "--dimension", "nether"),
                Exit.NOT_FOUND,
                "its dimensions are minecraft:overworld");
    }

    @Test
    void theListFollowsPagesAndCanBeCut() throws IOException {
        List<String> names =
                IntStream.range(0, 1005).mapToObj("isle-%04d"::formatted).toList();
        for (String name : names) Files.createDirectories(data.resolve("worlds/" + name + "/region"));
        test = new TestServer(data);

        assertThat(test.run("list").out().lines()).containsExactlyElementsOf(names);
        assertThat(JsonParser.parseString(
                        test.run("list", "--prefix", "isle-1", "--after", "isle-1001", "--limit", 2, "--json")
                                .out()))
                .isEqualTo(JsonParser.parseString("{worlds: [isle-1002, isle-1003], more: true}"));
    }

    @Test
    void aClaimIsListedAndGuardsItsWorldUntilRevoked() throws IOException {
        test = new TestServer(data);
        assertThat(test.run("create", "arena").exit()).isZero();
        long id = ClaimServiceGrpc.newBlockingStub(test.shard(null))
                .acquire(AcquireRequest.newBuilder()
                        .setDimension(Connection.dimension("arena", ""))
                        .setArea(Wire.box(new Box(0, 0, 0, 15, 64, 15)))
                        .setLeaseMillis(600_000)
                        .build())
                .getGranted()
                .getToken();

        assertThat(test.run("claims").out()).containsPattern(id + " +arena +minecraft:overworld 0,0,0:15,64,15 ");
        assertThat(test.run("claims", "arena", "--json").out()).contains("\"id\": " + id);
        assertFails(test.run("delete", "arena", "--yes"), Exit.REFUSED, "claim");
        assertFails(test.run("claims", "--revoke", id), Exit.USAGE, "pass --yes");
        assertFails(test.run("claims", "--revoke", id + 1, "--yes"), Exit.NOT_FOUND, "no claim");

        assertThat(test.run("claims", "--revoke", id, "--yes").exit()).isZero();
        assertThat(test.run("claims").out()).isEqualTo("No claims.");
    }

    @Test
    void mistakesGetOneLineAndTheirExitCode() throws IOException {
        test = new TestServer(data);
        assertThat(test.run("create", "survival").exit()).isZero();

        assertFails(test.run("relight", "surival"), Exit.NOT_FOUND, "the worlds are 'survival'");
        assertFails(test.run("create", "a", "--template", "b"), Exit.NOT_FOUND, "'b'");
        assertFails(test.run("create", "../up"), Exit.USAGE, "cannot be a name");
        assertFails(test.run("relight", "survival", "--area", "1,2:3,4"), Exit.USAGE, "x1,y1,z1:x2,y2,z2");
        assertFails(test.run("list", "--token-file", data.resolve("absent")), Exit.USAGE, "absent: no such file");
        assertFails(test.run("list", "--ca-file", data.resolve("lock")), Exit.USAGE, "certificate");
        assertFails(Run.of("list", "--server", "http://localhost:1"), Exit.USAGE, "HOST:PORT");
        assertFails(Run.of("relihgt"), Exit.USAGE, "Did you mean relight?");
        assertFails(
                Run.of("list", "--server", "127.0.0.1:" + test.server.httpPort()), Exit.UNAVAILABLE, "on this port");

        test.close();
        assertFails(test.run("list"), Exit.UNAVAILABLE, "Is `chunkyard serve` running?");
    }

    @Test
    void theManualNamesEveryCommandAndExitCode() throws IOException {
        String manual = Files.readString(Path.of("../docs/configuration.md"));
        for (String command : Main.commandLine().getSubcommands().keySet()) {
            assertThat(manual.contains(" `" + command + "`"))
                    .as("a mention of %s", command)
                    .isTrue();
            assertThat(Run.of(command, "--help").out()).startsWith("Usage: chunkyard " + command);
        }
        for (Exit exit : Exit.values()) assertThat(manual).contains("| " + exit.code() + " |");
    }

    private static void assertFails(Run run, Exit exit, String cause) {
        assertThat(run.err()).startsWith("chunkyard: ").contains(cause).hasLineCount(1);
        assertThat(run.out()).isEmpty();
        assertThat(run.exit()).isEqualTo(exit.code());
    }
}
