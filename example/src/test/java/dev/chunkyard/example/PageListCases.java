package dev.chunkyard.example;

import static dev.chunkyard.example.Page.ADMIN;
import static dev.chunkyard.example.Page.MARKUP;
import static dev.chunkyard.example.Page.MEADOW_ONLY;
import static dev.chunkyard.example.Page.closeUp;
import static dev.chunkyard.example.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.cli.Main;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.Claim;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;

/** The status page's lists. */
abstract class PageListCases {
    private final Page page;
    private final Browser browser;

    PageListCases(Page page) {
        this.page = page;
        browser = page.browser;
    }

    @Test
    void namesWithHtmlShowAsText() throws IOException {
        try (World world = page.server.group().catalogue().open("meadow")) {
            page.server.group().snapshots().create(world, "before&amp;after", Snapshot.Cause.MANUAL);
        }
        try (Claim _ =
                page.shard.world("meadow").claim(new BlockVec(0, 0, 0), new BlockVec(15, 0, 15), Duration.ZERO)) {
            page.open(closeUp("meadow"));
            eventually(() -> {
                assertThat(browser.text("#shards")).contains(MARKUP);
                assertThat(browser.text("#claims")).contains(MARKUP, "meadow 0,0 to 15,15");
                assertThat(browser.text("#snapshots")).contains("before&amp;after");
                browser.act().moveToElement(browser.find("path.claim")).perform();
                assertThat(browser.text(".leaflet-tooltip")).isEqualTo(MARKUP);
            });
            assertThat(browser.count("main img, main b")).isZero();
        }
        page.refreshUntil(() -> assertThat(browser.count("path.claim")).isZero());
    }

    @Test
    void twoHundredWorldsAreOneTabStopAndBuryNothingOnAPhone() {
        page.open(closeUp("meadow"));
        eventually(() -> assertThat(browser.count("#worlds li")).isEqualTo(200));
        browser.find("#filter").sendKeys(Keys.TAB);
        browser.act().sendKeys(Keys.END, Keys.UP).perform();
        assertThat(browser.focused()).isEqualTo(browser.find("#worlds li:nth-child(199) button"));
        browser.act().sendKeys(Keys.TAB).perform();
        assertThat(browser.count("#worlds :focus")).isZero();

        browser.resize(new Dimension(400, 800));
        try {
            eventually(() -> assertThat(browser.find("#claims").isDisplayed()).isFalse());
            assertOnScreen("#tabs");
            browser.find("#tab-claims").click();
            assertOnScreen("#claims");
            assertOnScreen("#map");
        } finally {
            browser.resize(Browser.WIDE);
        }
    }

    @Test
    void aRefreshChangesNothingUnderThePointerOrTheFocus() {
        page.shard.createWorld("row-b");
        page.shard.createWorld("row-d");
        page.open(closeUp("meadow"));
        browser.find("#filter").sendKeys("row-");
        eventually(() -> assertThat(worlds()).containsExactly("row-b", "row-d"));
        browser.act().sendKeys(Keys.TAB, Keys.END).perform();

        page.shard.createWorld("row-c");
        page.refreshUntil(() -> assertThat(worlds()).containsExactly("row-b", "row-c", "row-d"));
        assertThat(browser.focused().getText()).isEqualTo("row-d");

        browser.act().moveToElement(browser.find("#worlds li:nth-child(2)")).perform();
        page.shard.deleteWorld("row-b");
        page.shard.createWorld("row-a");
        page.refreshUntil(() -> assertThat(worlds()).containsExactly("row-b", "row-c", "row-d", "row-a"));
        assertThat(browser.text("#worlds .gone")).isEqualTo("row-b");
        assertThat(browser.text("#worlds li:hover")).isEqualTo("row-c");

        browser.resetInput();
        eventually(() -> assertThat(worlds()).containsExactly("row-a", "row-c", "row-d"));
        assertThat(browser.focused().getText()).isEqualTo("row-d");

        browser.find("#filter").sendKeys("z");
        eventually(() -> assertThat(browser.text("#worlds .remark")).isEqualTo("None matches “row-z”."));
    }

    @Test
    void aCommandIsNoShardAndATokenSeesOnlyItsOwnWorldsInstancesAndNoHistory() throws IOException {
        Path token = Files.writeString(page.folder.resolve("token"), ADMIN);
        PrintWriter ignored = new PrintWriter(new StringWriter());
        assertThat(Main.run(
                        ignored,
                        ignored,
                        "snapshot",
                        "create",
                        "meadow",
                        "--server",
                        page.server.address(),
                        "--token-file",
                        token.toString()))
                .isZero();
        try (Chunkyard host = Chunkyard.builder(page.server.address())
                .shardName("host")
                .token(ADMIN)
                .connect()) {
            List<LiveInstance> instances = List.of(
                    host.world("meadow").createInstance(), host.world("hideout").createInstance());
            instances.forEach(live -> live.loadChunk(0, 0).join());

            page.open(closeUp("meadow"));
            page.refreshUntil(() -> assertThat(browser.text("#shards")).contains("host\n2 live\nhideout, meadow"));
            assertThat(browser.text("#shards")).doesNotContain("command");

            page.open(page.server.httpUrl(), closeUp("meadow"), MEADOW_ONLY);
            eventually(() -> {
                assertThat(browser.text("#shards")).contains("host\n1 live\nmeadow");
                assertThat(browser.text("#claims")).contains("None is held in a world that you may read");
                assertThat(browser.text("#editors")).contains("lacks the history scope");
            });
            assertThat(browser.driver.getPageSource()).doesNotContain("hideout");
            instances.forEach(MinecraftServer.getInstanceManager()::unregisterInstance);
        }
    }

    private List<String> worlds() {
        return browser.text("#worlds ul").lines().toList();
    }

    private void assertOnScreen(String selector) {
        assertThat(browser.driver.executeScript("""
                const { top, right, bottom, height } = document.querySelector(arguments[0]).getBoundingClientRect();
                return height > 40 && top >= 0 && bottom <= innerHeight && right <= innerWidth;
                """, selector)).as(selector).isEqualTo(true);
    }
}
