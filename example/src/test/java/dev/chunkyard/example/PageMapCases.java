package dev.chunkyard.example;

import static dev.chunkyard.example.Page.MARKUP;
import static dev.chunkyard.example.Page.closeUp;
import static dev.chunkyard.example.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.awt.Color;
import java.util.UUID;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The status page's map, and the history on it. */
abstract class PageMapCases {
    private final Page page;
    private final Browser browser;

    PageMapCases(Page page) {
        this.page = page;
        browser = page.browser;
    }

    @Test
    void anEditFromAShardAppearsOnTheMapWithItsLight() {
        page.open(closeUp("lit"));
        eventually(() -> {
            Color stone = browser.colourInMiddleOf("#map");
            assertThat(stone.getRed())
                    .isGreaterThan(60)
                    .isEqualTo(stone.getGreen())
                    .isEqualTo(stone.getBlue());
        });
        assertThat(browser.count("path.edit")).isZero();

        page.edit("lit", live -> {
            live.setBlock(8, 0, 8, Block.LAPIS_BLOCK);
            live.setBlock(8, 1, 8, Block.TORCH);
        });

        eventually(() -> assertThat(browser.count("path.edit")).isOne());
        eventually(() -> {
            Color lapis = browser.colourInMiddleOf("#map");
            assertThat(lapis.getBlue()).isGreaterThan(lapis.getRed() + 80);
        });
        browser.find("#show-light").click();
        eventually(() -> {
            Color lit = browser.colourInMiddleOf("#map");
            assertThat(lit.getRed()).isGreaterThan(lit.getBlue() + 50);
        });
    }

    @Test
    void theHistoryShowsWhoWasAtWorkWhereAndOnWhichBlock() {
        page.edit("griefed", live -> {
            live.editAs(UUID.randomUUID(), "Alex", () -> live.setBlock(8, 0, 8, Block.OAK_PLANKS));
            live.editAs(UUID.randomUUID(), MARKUP, () -> {
                for (int x = 8; x < 14; x++) live.setBlock(x, 0, x, Block.TNT);
                live.setBlock(1, -1, 1, Block.AIR);
            });
        });
        page.open(closeUp("griefed"));
        eventually(() -> assertThat(browser.text("#editors"))
                .containsSubsequence(MARKUP, "6 placed · 1 broken", "Alex", "1 placed"));

        browser.act().moveToElement(browser.find("#map"), 8, 8).click().perform();
        eventually(() -> assertThat(browser.text(".history"))
                .containsSubsequence("x 8", MARKUP, "oak_planks → tnt", "Alex", "air → oak_planks"));
        browser.find(".change button").click();
        eventually(() -> {
            assertThat(browser.text("#traced")).isEqualTo("7 changes in view");
            Color outlined = browser.colourInMiddleOf("#map");
            assertThat(outlined.getBlue()).isGreaterThan(outlined.getGreen() + 80);
        });
        assertThat(browser.count("main img, main b")).isZero();

        browser.find("#editors li:last-child button").click();
        eventually(() -> assertThat(browser.text("#traced")).isEqualTo("1 change in view"));
        browser.find("#player").sendKeys(Keys.chord(Keys.CONTROL, "a"), "nobody", Keys.ENTER);
        eventually(() -> assertThat(browser.text("#traced")).isEqualTo("0 changes in view"));
    }

    @Test
    void aDeletedWorldLeavesTheMap() {
        page.open(closeUp("doomed"));
        page.shard.deleteWorld("doomed");
        page.refreshUntil(() -> {
            assertThat(browser.text("#problem")).contains("no world 'doomed'");
            assertThat(browser.count("canvas")).isZero();
        });
    }
}
