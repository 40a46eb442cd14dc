package dev.chunkyard.example;

import static dev.chunkyard.example.Page.ADMIN;
import static dev.chunkyard.example.Page.MEADOW_ONLY;
import static dev.chunkyard.example.Page.REVOCABLE;
import static dev.chunkyard.example.Page.closeUp;
import static dev.chunkyard.example.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.google.common.io.Closer;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.testkit.Ports;
import dev.chunkyard.testkit.Relay;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.transport.Slots;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.minestom.server.instance.block.Block;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** What the status page says of tokens, of a silent server, of the backup and of a cluster. */
abstract class PageServerCases {
    private final Page page;
    private final Browser browser;

    PageServerCases(Page page) {
        this.page = page;
        browser = page.browser;
    }

    @Test
    void onlyAValidTokenShowsAWorldAndARevokedOneIsToldSoAndKeepsItsView() throws IOException {
        browser.driver.get(page.server.httpUrl() + Page.BLANK);
        browser.driver.executeScript("sessionStorage.clear()");
        browser.driver.get(page.server.httpUrl() + closeUp("meadow") + "&area=1,2:3,4");
        eventually(this::assertShowsNothing);
        browser.find("#token").sendKeys("not-the-token", Keys.ENTER);
        eventually(() -> assertThat(browser.text("#problem")).contains("does not know that token"));
        assertShowsNothing();

        browser.find("#token").sendKeys(" " + REVOCABLE + " ", Keys.ENTER);
        page.awaitMap();
        Object addresses = browser.driver.executeScript(
                "return [location.href, ...performance.getEntries().map(entry => entry.name)].join(' ')");
        assertThat(addresses.toString()).contains("api/tile").doesNotContain(REVOCABLE);
        String view = browser.driver.getCurrentUrl();

        page.writeTokens("another-token-0123456789");
        page.refreshUntil(() -> assertThat(browser.text("#problem")).contains("may have been revoked"));
        assertShowsNothing();

        browser.find("#token").sendKeys(ADMIN, Keys.ENTER);
        page.awaitMap();
        assertThat(browser.driver.getCurrentUrl()).isEqualTo(view).contains("x=8&z=8&zoom=4&area=1,2:3,4");
    }

    /** A deaf link is what a browser sees of a stopped process: connections open, and nothing comes back. */
    @Test
    void aFrozenServerShowsAsStaleAndNoListClaimsToBeEmpty() throws IOException {
        try (Relay relay = new Relay(page.server.httpPort())) {
            page.open("http://127.0.0.1:" + relay.port(), closeUp("meadow"), ADMIN);
            eventually(() -> {
                assertThat(browser.text("#claims")).contains("None is held");
                assertThat(browser.text("#age")).matches("Updated \\d s ago");
            });

            relay.deafen();
            page.refreshUntil(() -> {
                assertThat(browser.text("#problem")).contains("did not answer in 5 s");
                assertThat(browser.text("#claims")).contains("Not known").doesNotContain("None");
                assertThat(browser.text("#age")).matches("Stale: ([5-9]|\\d\\d) s old");
                assertThat(browser.count("#viewer.stale, #backup.stale")).isEqualTo(2);
            });

            relay.mend();
            page.refreshUntil(() -> {
                assertThat(browser.text("#problem")).isEmpty();
                assertThat(browser.count(".stale")).isZero();
            });
        }
    }

    @Test
    void aBackupWhoseStoreIsAwayShowsAsFailing() throws IOException {
        page.open(closeUp("backed-up"));
        page.refreshUntil(() -> assertThat(browser.text("#backup"))
                .containsPattern("Current\\s+Lag\\s+\\d+ s\\s+Last base\\s+\\d+ \\w+ ago\\s+Failures\\s+none"));
        assertThat(browser.text("#cluster")).contains("single server");

        Path store = page.folder.resolve("backup");
        Path away = Files.move(store, page.folder.resolve("away"));
        try {
            page.edit("backed-up", live -> live.setBlock(0, 0, 0, Block.DIRT));
            page.refreshUntil(
                    () -> assertThat(browser.text("#backup")).containsPattern("(?s)Failing.*Failures\\s+\\d+, last"));
        } finally {
            Files.move(away, store);
        }
    }

    @Test
    void aNodeShowsItsClusterBeforeItHasFormedAndAfter() throws IOException {
        String peers = "a=127.0.0.1:" + Ports.free() + ",b=127.0.0.1:" + Ports.free();
        try (ChunkyardServer a = page.startServer("a", Map.of("cluster.node", "a", "cluster.peers", peers))) {
            page.open(a.httpUrl(), "/", MEADOW_ONLY);
            page.refreshUntil(() -> {
                assertThat(browser.text("#cluster"))
                        .containsSubsequence(
                                "Takes no saves", "a (this one)", "waiting", "b", "unreachable", "not formed yet");
                assertThat(browser.text("#worlds")).contains("Not known");
            });

            try (ChunkyardServer _ = page.startServer("b", Map.of("cluster.node", "b", "cluster.peers", peers))) {
                page.refreshUntil(() -> {
                    assertThat(browser.text("#cluster")).contains("2 of 2 up", "leading", "following · lag ");
                    assertThat(browser.text("#worlds")).contains("None that you may read");
                });
            }
        }
    }

    /** Nodes a and b share a zone, so each has only one of the two groups. */
    @Test
    void anyNodeListsAllGroupsLinksToAMapThatItLacksAndNamesAGroupThatIsDown() throws IOException {
        Map<String, String> zones = Map.of("a", "north", "b", "north", "c", "east", "d", "south");
        String peers = zones.keySet().stream()
                .map(node -> node + "=127.0.0.1:" + Ports.free())
                .collect(Collectors.joining(","));
        List<String> worlds = List.of(
                "meadow",
                IntStream.range(0, 100)
                        .mapToObj(number -> "hideout-" + number)
                        .filter(name -> (Slots.of(name) < Slots.COUNT / 2) != (Slots.of("meadow") < Slots.COUNT / 2))
                        .findFirst()
                        .orElseThrow());
        for (String world : worlds) Terrain.write(page.folder.resolve("spread-c/worlds/" + world), 0, Terrain::flat);
        Map<String, ChunkyardServer> nodes = new HashMap<>();
        try (Closer running = Closer.create()) {
            running.register(() -> nodes.values().parallelStream()
                    .forEach(node -> assertThatNoException().isThrownBy(node::close)));
            for (var node : zones.entrySet()) {
                nodes.put(
                        node.getKey(),
                        page.startServer(
                                "spread-" + node.getKey(),
                                Map.of(
                                        "cluster.node",
                                        node.getKey(),
                                        "cluster.peers",
                                        peers,
                                        "cluster.groups",
                                        "2",
                                        "cluster.zone",
                                        node.getValue(),
                                        "cluster.election-timeout",
                                        "1s")));
            }
            page.open(nodes.get("a").httpUrl(), "/", ADMIN);
            Awaitility.await()
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> nodes.get("a").groups().size() == 1
                            && nodes.get("b").groups().size() == 1
                            && nodes.get("c").groups().size() == 2
                            && nodes.get("d").groups().size() == 2);
            page.refreshUntil(() -> assertThat(browser.text("#cluster"))
                    .containsSubsequence("4 of 4 up", "zone north · 1 group, leads", " free", "zone east · 2 groups")
                    .endsWith("2 groups."));
            String holder = nodes.get("a").groups().getFirst().placement().has("meadow") ? "a" : "b";
            String origin = nodes.get(holder.equals("a") ? "b" : "a").httpUrl();

            try (Chunkyard shard = Chunkyard.builder(nodes.get("c").address())
                    .shardName("builder")
                    .token(ADMIN)
                    .connect()) {
                for (String world : worlds) {
                    var _ = shard.world(world).claim(Duration.ZERO);
                }
                page.open(origin, closeUp("meadow"), ADMIN);
                page.refreshUntil(() -> {
                    assertThat(browser.text("#worlds"))
                            .containsPattern("(?i)Worlds\\s+2\\s")
                            .contains(worlds);
                    assertThat(browser.text("#claims")).contains(worlds);
                    assertThat(browser.text("#shards"))
                            .containsOnlyOnce("builder")
                            .contains(worlds);
                });
                page.open(origin, closeUp(worlds.getLast()), MEADOW_ONLY);
                page.refreshUntil(() -> {
                    assertThat(browser.text("#problem")).contains("There is no world");
                    assertThat(browser.text("#claims")).contains("meadow");
                });
                assertThat(browser.text("#activity")).doesNotContain("hideout");
            }

            page.open(origin, closeUp("meadow"), MEADOW_ONLY);
            eventually(() -> assertThat(browser.text("#note")).contains("no copy of this world", holder + ", c, d"));
            URI link = URI.create(browser.find("#note a").getDomProperty("href"));
            page.open("http://" + link.getAuthority(), "/#" + link.getFragment(), MEADOW_ONLY);
            page.awaitMap();
            assertThat(browser.driver.getCurrentUrl()).contains("world=meadow", "zoom=4");

            nodes.remove(holder).close();
            nodes.remove("c").close();
            page.open(origin, "/", ADMIN);
            String down = "group " + (Slots.of("meadow") < Slots.COUNT / 2 ? 0 : Slots.COUNT / 2);
            page.refreshUntil(() -> {
                assertThat(browser.text("#cluster"))
                        .contains("1 of 2 groups down")
                        .containsIgnoringCase(down + " has no majority");
                assertThat(browser.text("#worlds"))
                        .contains("hideout", "Without " + down + ",")
                        .doesNotContain("meadow");
            });
        }
    }

    private void assertShowsNothing() {
        assertThat(browser.find("#token").isDisplayed()).isTrue();
        assertThat(browser.driver.getPageSource()).doesNotContain("meadow", "<canvas");
    }
}
