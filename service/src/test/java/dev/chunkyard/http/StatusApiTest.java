package dev.chunkyard.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusApiTest {
    private static final String EVERYTHING = "everything-0123456789";
    private static final String LOBBY_ONLY = "lobby-only-0123456789";
    private static final String VIEW = "&level=0&x1=-1&z1=-1&x2=0&z2=0";
    private static final String TILE = "&layer=terrain&level=0&x=0&z=0";

    @TempDir
    Path data;

    private TestServer test;

    @BeforeEach
    void start() throws IOException {
        for (String world : List.of("lobby", "hideout"))
            Terrain.write(data.resolve("worlds/" + world), 1, Terrain::flat);
        Path tokens = Files.writeString(
                data.resolve("tokens.yaml"),
                "tokens: [{name: all, token: %s, admin: '*'}, {name: few, token: %s, read: lobby}]"
                        .formatted(EVERYTHING, LOBBY_ONLY));
        test = new TestServer(data, "tokens-file", tokens, "idle-world", "1s");
    }

    @AfterEach
    void stop() throws IOException {
        test.close();
    }

    @Test
    void aTokenLearnsNothingOfAWorldThatItMayNotRead() throws Exception {
        try (World world = test.server.group().catalogue().open("hideout")) {
            test.server.group().claims().acquire(world, null, "smuggler", UUID.randomUUID(), 1, 600_000);
            test.server.group().snapshots().create(world, "loot", Snapshot.Cause.MANUAL);
            test.server.group().loads().peek(world.dimension(""), new ChunkPos(0, 0));
            useFromAShard("hideout");

            assertThat(get("status?world=hideout", EVERYTHING).body())
                    .contains("\"lobby\"", "smuggler", "loot", "\"worlds\":[\"hideout\"]", "waitedMillis");
            assertThat(get("status?world=hideout", LOBBY_ONLY).body())
                    .contains("\"lobby\"")
                    .doesNotContain("hideout", "smuggler", "loot", "silentSeconds", "waitedMillis");
        }
        for (String call : List.of("map?world=%s", "view?world=%s" + VIEW, "tile?world=%s" + TILE)) {
            assertThat(get(call.formatted("lobby"), LOBBY_ONLY).statusCode()).isEqualTo(200);
            assertThat(test.get("/api/" + call.formatted("lobby")).statusCode()).isEqualTo(401);
            assertThat(get(call.formatted("hideout"), EVERYTHING).statusCode()).isEqualTo(200);
            HttpResponse<String> hidden = get(call.formatted("hideout"), LOBBY_ONLY);
            assertThat(hidden.statusCode()).isEqualTo(404);
            assertThat(hidden.body().replace("hideout", "absent"))
                    .isEqualTo(get(call.formatted("absent"), EVERYTHING).body());
        }
    }

    @Test
    void aPageThatPollsLetsItsWorldLeaveMemory() throws Exception {
        assertThat(get("tile?world=lobby" + TILE, LOBBY_ONLY).statusCode()).isEqualTo(200);
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            assertThat(get("view?world=lobby" + VIEW, LOBBY_ONLY).statusCode()).isEqualTo(200);
            assertThat(get("status?world=lobby", LOBBY_ONLY).statusCode()).isEqualTo(200);
            return test.get("/metrics").body().contains("chunkyard_worlds_open 0.0");
        });
    }

    @Test
    void aBadRequestIsToldWhatIsWrong() throws Exception {
        Map<String, String> answers = Map.of(
                "map",
                "400 '' cannot be a name",
                "map?world=..%2Flobby",
                "400 '../lobby' cannot be a name",
                "map?world=lobby&dimension=A",
                "400 'A' cannot name a dimension",
                "tile?world=lobby&dimension=moon" + TILE,
                "404 world 'lobby' has no dimension minecraft:moon",
                "tile?world=lobby&layer=terrain&level=9&x=0&z=0",
                "400 a tile's level is 0 to 4",
                "tile?world=lobby&layer=terrain&level=0&x=2147483647&z=0",
                "400 tile 2147483647,0 lies beyond",
                "tile?world=lobby&layer=terrain&level=0&x=one&z=0",
                "400 x must be a whole number",
                "tile?world=lobby&level=0&x=0&z=0",
                "400 layer must be",
                "view?world=lobby&level=0&x1=-99999&z1=-99999&x2=99999&z2=99999",
                "400 a view is 1 to 1024 tiles");
        for (var expected : answers.entrySet()) {
            HttpResponse<String> answer = get(expected.getKey(), EVERYTHING);
            assertThat(answer.statusCode() + " " + answer.body()).startsWith(expected.getValue());
        }
    }

    @Test
    void aWorldWithAnAwkwardNameAndOnlyANetherOpensThere() throws Exception {
        String name = "a+b & c#d 100%25;e=[f]";
        Terrain.write(data.resolve("worlds").resolve(name).resolve("DIM-1"), 0, Terrain::flat);
        assertThat(get("map?world=" + URLEncoder.encode(name, StandardCharsets.UTF_8), EVERYTHING)
                        .body())
                .contains("\"dimension\":\"minecraft:the_nether\"", "\"maxX\":15");
    }

    @Test
    void whoChangedAWorldNeedsTheHistoryScope() throws Exception {
        assertThat(get("editors?world=lobby", EVERYTHING).body()).contains("\"changes\":0");
        assertThat(get("editors?world=lobby", LOBBY_ONLY).body()).contains("lacks the history scope");
        assertThat(get("editors?world=hideout", LOBBY_ONLY).statusCode()).isEqualTo(404);
    }

    @Test
    void aSingleServerWithoutABackupShowsNeitherAndNeedsATokenForThat() throws Exception {
        assertThat(get("server", LOBBY_ONLY).body()).isEqualTo("{}");
        assertThat(test.get("/api/server").statusCode()).isEqualTo(401);
    }

    @Test
    void aLongListOfWorldsIsCutAndCanBeFiltered() throws Exception {
        for (int i = 0; i < 300; i++) Files.createDirectory(data.resolve("worlds/Match-" + (100 + i)));
        assertThat(get("status", EVERYTHING).body()).contains("\"total\":302").doesNotContain("Match-399");
        assertThat(get("status?filter=match-399", EVERYTHING).body()).contains("[\"Match-399\"],\"total\":1");
    }

    @Test
    void aSearchOfTooManyNamesSaysSoAndStillFindsOneByItsBeginningOrItsToken() throws Exception {
        for (int i = 100; i < 130; i++) Files.createDirectory(data.resolve("worlds/Match-" + i));
        Catalogue catalogue = test.server.group().catalogue();
        List<Glob> all = Glob.list("*");

        assertThat(new WorldSearch(catalogue, new Wanted(all, "", ""))
                        .inIndex(10)
                        .total())
                .isEqualTo(32);
        assertThat(new WorldSearch(catalogue, new Wanted(all, "-129", "")).inIndex(10))
                .isEqualTo(new Rows<>(List.of(), 0, true));
        assertThat(new WorldSearch(catalogue, new Wanted(all, "Match-129", "")).inIndex(10))
                .isEqualTo(new Rows<>(List.of("Match-129"), 1, true));
        assertThat(new WorldSearch(catalogue, new Wanted(Glob.list("lobby,Match-12*9"), "", "")).inIndex(10))
                .isEqualTo(new Rows<>(List.of("Match-129", "lobby"), 2, false));
    }

    @Test
    void thePageNeedsNoTokenAndMayLoadNothingFromElsewhere() throws Exception {
        HttpResponse<String> page = test.get("/");
        assertThat(page.statusCode()).isEqualTo(200);
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .startsWith("default-src 'none'")
                .doesNotContain("unsafe", "*", "http");
        List<String> files = Pattern.compile("(?:src|href)=\"(.*?)\"")
                .matcher(page.body())
                .results()
                .map(link -> link.group(1))
                .toList();
        assertThat(files).contains("page/leaflet.js");
        for (String file : files)
            assertThat(test.get("/" + file).statusCode()).as(file).isEqualTo(200);
    }

    private void useFromAShard(String world) {
        var name = DimensionName.newBuilder().setWorld(WorldName.newBuilder().setName(world));
        var _ = WorldServiceGrpc.newBlockingStub(test.shard(EVERYTHING))
                .getWorld(GetWorldRequest.newBuilder().setDimension(name).build());
    }

    private HttpResponse<String> get(String call, String token) throws IOException, InterruptedException {
        return test.get("/api/" + call, "Authorization", "Bearer " + token);
    }
}
