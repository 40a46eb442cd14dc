package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.Claim;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.World;
import java.awt.Color;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import javax.imageio.ImageIO;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.interactions.Actions;

/** The page in a real browser, on a real server, with a shard in this process. */
class StatusPageTest {
    private static final String TOKEN = "status-page-0123456789";
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>shard</b>";
    /** Block 8,8 is in the middle, and each block takes 16 pixels. */
    private static final String CLOSE_UP = "/#world=meadow&x=8&z=8&zoom=4";

    private static Browser browser;

    @TempDir
    Path data;

    private ChunkyardServer server;
    private Chunkyard shard;

    @BeforeAll
    static void startBrowser(@TempDir Path profile) throws IOException {
        browser = new Browser(profile);
        MinecraftServer.init();
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) browser.close();
    }

    @BeforeEach
    void startServer() throws IOException {
        Terrain.write(data.resolve("worlds/meadow"), 2, Terrain::flat);
        writeTokens(TOKEN);
        Map<String, String> flags = Map.of(
                "data", data.toString(),
                "port", "0",
                "http-port", "0",
                "disk-reserve", "0",
                "tokens-file", data.resolve("tokens.yaml").toString());
        server = ChunkyardServer.start(new LocalDisk(), new ServerConfig(null, Map.of(), flags));
        shard = Chunkyard.builder(server.address())
                .shardName(MARKUP)
                .token(TOKEN)
                .connect();
    }

    @AfterEach
    void stopServer() throws IOException {
        browser.driver.get("about:blank");
        shard.close();
        server.close();
        assertThat(browser.console()).allMatch(line -> line.contains("the server responded with a status of 40"));
    }

    @Test
    void anEditFromAShardAppearsOnTheMapWithItsLight() {
        signIn(CLOSE_UP, TOKEN);
        eventually(() -> assertThat(isStone(middleOfBlock())).isTrue());
        assertThat(browser.count("path.edit")).isZero();

        InstanceContainer instance = MinecraftServer.getInstanceManager()
                .createInstanceContainer(shard.world("meadow").loader());
        instance.loadChunk(0, 0).join();
        instance.setBlock(8, 0, 8, Block.LAPIS_BLOCK);
        instance.setBlock(8, 1, 8, Block.TORCH);
        instance.saveChunksToStorage().join();
        MinecraftServer.getInstanceManager().unregisterInstance(instance);

        eventually(() -> {
            Color lapis = middleOfBlock();
            assertThat(lapis.getBlue()).isGreaterThan(lapis.getRed() + 80);
            assertThat(browser.count("path.edit")).isOne();
        });
        browser.find("#show-light").click();
        eventually(() -> {
            Color lit = middleOfBlock();
            assertThat(lit.getRed()).isGreaterThan(lit.getBlue() + 50);
        });
    }

    @Test
    void aShardNamedWithHtmlShowsAsText() throws IOException {
        try (World world = server.group().catalogue().open("meadow")) {
            server.group().snapshots().create(world, "before&amp;after", Snapshot.Cause.MANUAL);
        }
        try (Claim _ = shard.world("meadow").claim(new BlockVec(0, 0, 0), new BlockVec(15, 0, 15), Duration.ZERO)) {
            signIn(CLOSE_UP, TOKEN);
            eventually(() -> {
                assertThat(browser.text("#shards")).contains(MARKUP);
                assertThat(browser.text("#claims")).contains(MARKUP, "meadow 0,0 to 15,15");
                assertThat(browser.text("#snapshots")).contains("before&amp;after");
                new Actions(browser.driver)
                        .moveToElement(browser.find("path.claim"))
                        .perform();
                assertThat(browser.text(".leaflet-tooltip")).isEqualTo(MARKUP);
            });
            assertThat(browser.count("main img, main b")).isZero();
        }
        eventually(() -> assertThat(browser.count("path.claim")).isZero());
    }

    @Test
    void withoutAValidTokenNothingOfAWorldIsShown() throws IOException {
        signIn("/", "not-the-token");
        eventually(() -> assertThat(browser.text("#problem")).contains("does not know that token"));
        assertShowsNothing();

        browser.find("#token").sendKeys(" " + TOKEN + " ", Keys.ENTER);
        eventually(() -> {
            assertThat(browser.text("#worlds")).contains("meadow");
            assertThat(isStone(middleOfBlock())).isTrue();
        });
        Object addresses = browser.driver.executeScript(
                "return [location.href, ...performance.getEntries().map(entry => entry.name)].join(' ')");
        assertThat(addresses.toString()).contains("api/tile").doesNotContain(TOKEN);

        writeTokens("another-token-0123456789");
        eventually(this::assertShowsNothing);
    }

    @Test
    void thePointerAndASelectionGiveBlockCoordinates() {
        signIn(CLOSE_UP, TOKEN);
        eventually(() -> assertThat(browser.count(".leaflet-tile-loaded")).isPositive());

        browser.find("#select").click();
        new Actions(browser.driver)
                .moveToElement(browser.find("#map"), 40, 24)
                .clickAndHold()
                .moveByOffset(-12 * 16, -10 * 16)
                .release()
                .perform();

        eventually(() -> {
            assertThat(browser.find("#area").getDomProperty("value")).isEqualTo("--area=-2,-2048,-1:10,2047,9");
            assertThat(browser.text("#pointer")).isEqualTo("x -2  z -1  chunk -1,-1  r.-1.-1");
        });
        assertThat(browser.count(".history")).isZero();
    }

    @Test
    void aClickShowsABlocksHistoryAndANameThereShowsThatPlayersEdits() throws IOException {
        LiveInstance live = shard.world("meadow").createInstance();
        live.loadChunk(0, 0).join();
        live.editAs(UUID.randomUUID(), "Alex", () -> live.setBlock(8, 0, 8, Block.OAK_PLANKS));
        live.editAs(UUID.randomUUID(), MARKUP, () -> {
            for (int x = 8; x < 14; x++) live.setBlock(x, 0, x, Block.TNT);
        });
        live.save().join();
        MinecraftServer.getInstanceManager().unregisterInstance(live);
        signIn(CLOSE_UP, TOKEN);
        eventually(() -> assertThat(browser.count(".leaflet-tile-loaded")).isPositive());

        new Actions(browser.driver)
                .moveToElement(browser.find("#map"), 8, 8)
                .click()
                .perform();
        eventually(() -> assertThat(browser.text(".history"))
                .containsSubsequence("x 8", MARKUP, "oak_planks → tnt", "Alex", "air → oak_planks"));
        browser.find(".history td button").click();

        eventually(() -> {
            assertThat(browser.text("#traced")).isEqualTo("6 changes in view");
            assertThat(middleOfBlock().getBlue()).isGreaterThan(middleOfBlock().getGreen() + 80);
        });
        assertThat(browser.count("main img, main b")).isZero();
        browser.find("#player").clear();
        browser.find("#player").sendKeys("alex", Keys.ENTER);
        eventually(() -> assertThat(browser.text("#traced")).isEqualTo("1 change in view"));
    }

    @Test
    void aDeletedWorldLeavesTheMap() {
        signIn(CLOSE_UP, TOKEN);
        eventually(() -> assertThat(browser.count(".leaflet-tile-loaded")).isPositive());
        shard.deleteWorld("meadow");
        eventually(() -> {
            assertThat(browser.text("#problem")).contains("no world 'meadow'");
            assertThat(browser.count("canvas")).isZero();
        });
    }

    private void assertShowsNothing() {
        assertThat(browser.find("#token").isDisplayed()).isTrue();
        assertThat(browser.driver.getPageSource()).doesNotContain("meadow", "<canvas");
    }

    private void signIn(String path, String token) {
        browser.driver.get(server.httpUrl() + path);
        eventually(this::assertShowsNothing);
        browser.find("#token").sendKeys(token, Keys.ENTER);
    }

    private void writeTokens(String token) throws IOException {
        Files.writeString(data.resolve("tokens.yaml"), "tokens: [{name: test, token: " + token + ", admin: '*'}]");
    }

    /** What the screen shows just south-east of the map's centre. */
    private static Color middleOfBlock() throws IOException {
        byte[] png = browser.find("#map").getScreenshotAs(OutputType.BYTES);
        BufferedImage screen = ImageIO.read(new ByteArrayInputStream(png));
        return new Color(screen.getRGB(screen.getWidth() / 2 + 8, screen.getHeight() / 2 + 8));
    }

    private static boolean isStone(Color colour) {
        return colour.getRed() > 60 && colour.getRed() == colour.getGreen() && colour.getRed() == colour.getBlue();
    }

    private static void eventually(ThrowingRunnable check) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .ignoreExceptions()
                .untilAsserted(check);
    }
}
