package dev.chunkyard.example;

import static dev.chunkyard.example.Page.ADMIN;
import static dev.chunkyard.example.Page.MEADOW_ONLY;
import static dev.chunkyard.example.Page.REVOCABLE;
import static dev.chunkyard.example.Page.closeUp;
import static dev.chunkyard.example.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.testkit.Ports;
import dev.chunkyard.testkit.Relay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import net.minestom.server.instance.block.Block;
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

    private void assertShowsNothing() {
        assertThat(browser.find("#token").isDisplayed()).isTrue();
        assertThat(browser.driver.getPageSource()).doesNotContain("meadow", "<canvas");
    }
}
