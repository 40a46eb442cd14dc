package dev.chunkyard.cli;

import static dev.chunkyard.history.Builders.chestOf;
import static dev.chunkyard.history.Builders.player;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.chunkyard.history.Builders;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryCommandsTest {
    @TempDir
    Path folder;

    private TestServer test;
    private Builders builders;

    @BeforeEach
    void start() throws IOException {
        Terrain.write(folder.resolve("data/worlds/w"), 1, Terrain::flat);
        Path tokens = Files.writeString(folder.resolve("tokens.yaml"), """
                tokens:
                  - {name: admin, token: token-of-the-admin, admin: "*"}
                  - {name: keeper, token: token-of-the-keeper, admin: w}
                  - {name: moderator, token: token-of-the-moderator, history: w}
                  - {name: shard, token: token-of-the-shard, write: "*"}
                """);
        test = new TestServer(folder.resolve("data"), "tokens-file", tokens);
        builders = new Builders(test.server.group(), "w");
        builders.set(player("ann"), 1, 0, 1, "chest", chestOf(64));
        builders.set(player("eve"), 1, 0, 1, "chest", chestOf(0));
        builders.set(player("eve"), 2, -1, 1, "air");
        builders.set(player("eve"), 3, 0, 1, "tnt");
        builders.set(player("\033[2Jbob"), 3, 0, 1, "dirt");
    }

    @AfterEach
    void stop() throws IOException {
        test.close();
    }

    @Test
    void listsNewestFirstInPagesWithASummary() throws IOException {
        String first = ok("history", "w", "--limit", 3);

        assertThat(first.lines()
                        .skip(1)
                        .limit(3)
                        .map(line -> line.substring(19).strip().replaceAll(" +", " ")))
                .containsExactly(
                        "?[2Jbob overworld 3,0,1 tnt[unstable=false] -> dirt",
                        "eve overworld 3,0,1 air -> tnt[unstable=false]",
                        "eve overworld 2,-1,1 stone -> air");
        assertThat(first).containsPattern("eve +1 +1 +1 +[0-9a-f-]{36}").contains("complete only since");
        String mark = first.replaceFirst("(?s).*--after (\\S+).*", "$1");
        assertThat(ok("history", "w", "--after", mark))
                .contains("contents changed")
                .doesNotContain("tnt", "--after");

        JsonObject json = JsonParser.parseString(
                        ok("history", "w", "--player", "EVE", "--block", "chest", "--since", "1h", "--json"))
                .getAsJsonObject();
        assertThat(json.getAsJsonArray("changes")).hasSize(1);
        JsonObject theft = json.getAsJsonArray("changes").get(0).getAsJsonObject();
        assertThat(theft.get("dataBefore").getAsString()).isEqualTo("{diamonds:64}");
        assertThat(theft.getAsJsonObject("actor").get("kind").getAsString()).isEqualTo("player");
        assertThat(ok("history", "w", "--until", "2020-01-01")).startsWith("No changes.");
    }

    @Test
    void aPlayerIsRolledBackAndThatIsUndone() throws IOException {
        assertThat(ok("rollback", "w", "--player", "eve", "--since", "1h", "--dry-run"))
                .contains("This would change 2 blocks", "Left, being changed by others since: 1 block", "3,0,1")
                .contains("Warning: The history is complete only since");
        assertThat(as("admin", "rollback", "w", "--player", "eve", "--since", "1h")
                        .err())
                .contains("pass --yes");
        assertThat(builders.block(2, -1, 1)).isEqualTo("air");

        String done = ok("rollback", "w", "--player", "eve", "--since", "1h", "--yes");
        assertThat(builders.block(2, -1, 1)).isEqualTo("stone");
        assertThat(done).contains("run this again");

        assertThat(ok("rollback", "w", "--undo", done.replaceFirst("(?s).*--undo (\\S+).*", "$1"), "--yes"))
                .doesNotContain("Warning");
        assertThat(builders.block(2, -1, 1)).isEqualTo("air");
    }

    @Test
    void toTakesATimeUnlessASnapshotHasThatName() throws IOException {
        long then = System.currentTimeMillis();
        await().until(() -> System.currentTimeMillis() > then);
        for (int x = 5; x < 8; x++) builders.set(null, x, 0, 5, "oak_door");
        String local = LocalDateTime.ofInstant(Instant.ofEpochMilli(then), ZoneId.systemDefault())
                .toString();

        assertThat(ok(
                        "rollback",
                        "w",
                        "--to",
                        local.replace('T', ' '),
                        "--area",
                        "5,0,5:5,0,5",
                        "--area",
                        "7,0,5:7,1,5",
                        "--yes"))
                .contains("Rolled back 2 blocks", "cut in two by the edge of an area: 1 block", "oak_door at 5,0,5");
        assertThat(as("admin", "rollback", "w", "--to", "2h", "--yes").err()).contains("reaches back only to");
        ok("snapshot", "create", "w", "2h");
        assertThat(ok("rollback", "w", "--to", "2h", "--dry-run")).contains("0 blocks");
    }

    @Test
    void noRollbackReachesIntoContentThatWasReplaced() throws IOException {
        Instant before = Instant.now();
        Path map = Terrain.write(folder.resolve("map"), 0, Terrain::flat);
        ok("import", map, "--name", "w", "--replace");
        builders.set(null, 2, -1, 1, "air");
        builders.set(player("eve"), 9, 0, 9, "tnt");

        assertThat(as("admin", "rollback", "w", "--to", before, "--yes").err()).contains("reaches back only to");
        assertThat(ok("rollback", "w", "--player", "eve", "--since", "1h", "--yes"))
                .contains("Rolled back 1 blocks", "complete only since")
                .doesNotContain("Left");
    }

    @Test
    void mistakesAreNamed() throws IOException {
        assertThat(as("admin", "history", "w", "--since", "noon").err()).contains("'noon' is no time");
        assertThat(as("admin", "history", "w", "--after", "x").err()).contains("not the mark of a page");
        assertThat(as("admin", "history", "w", "--since", "1h", "--until", "2h").err())
                .contains("is before");
        assertThat(as("admin", "rollback", "w", "--player", "eve").err()).contains("go together");
        assertThat(as("admin", "rollback", "w", "--to", "x", "--since", "1h").err())
                .contains("go together");
        assertThat(as("admin", "rollback", "w").err()).contains("give one of");
        assertThat(as("admin", "rollback", "w", "--player", "evf", "--since", "1h")
                        .err())
                .contains("nothing by 'evf'");
        assertThat(ok("history", "w", "--player", "evf")).contains("nothing by 'evf'");
        assertThat(ok("history", "w", "--player", "eve", "--block", "sand")).doesNotContain("nothing by");
        assertThat(as("admin", "rollback", "w", "--to", "18:30").err()).contains("no snapshot '18:30'", "A TIME is");
        assertThat(as("admin", "rollback", "w", "--to", "2999-01-01T02:00+02:00", "--yes")
                        .err())
                .contains("2999-01-01T00:00:00Z is in the future");
        assertThat(ok("rollback", "w", "--to", Instant.now().plusSeconds(30), "--dry-run"))
                .contains("would change 0 blocks");
    }

    @Test
    void readingNeedsItsOwnScopeAndForgettingAdminOnEveryWorld() throws Exception {
        assertThat(as("shard", "history", "w").err()).contains("lacks the history scope");
        assertThat(as("moderator", "history", "w").out()).contains("eve");
        assertThat(as("moderator", "rollback", "w", "--player", "eve", "--since", "1h", "--yes")
                        .err())
                .contains("lacks the admin scope");
        for (String path :
                new String[] {"/api/column?world=w&x=3&z=1", "/api/trace?world=w&actor=eve&x1=0&z1=0&x2=9&z2=9"}) {
            assertThat(test.get(path, "Authorization", "Bearer token-of-the-shard")
                            .body())
                    .contains("lacks the history scope");
            assertThat(test.get(path, "Authorization", "Bearer token-of-the-moderator")
                            .statusCode())
                    .isEqualTo(200);
        }

        assertThat(as("keeper", "history", "forget", "eve", "--yes").err()).contains("lacks the admin scope");
        assertThat(ok("history", "forget", "eve", "--yes")).startsWith("Forgot 'eve'");
        assertThat(ok("history", "w")).contains("(forgotten)").doesNotContain("eve");
    }

    @CanIgnoreReturnValue
    private String ok(Object... arguments) throws IOException {
        Run run = as("admin", arguments);
        assertThat(run.exit()).as("%s", run).isZero();
        return run.out();
    }

    private Run as(String who, Object... arguments) throws IOException {
        Path token = Files.writeString(folder.resolve(who), "token-of-the-" + who);
        return test.run(Stream.concat(Stream.of(arguments), Stream.of("--token-file", token))
                .toArray());
    }
}
