package dev.chunkyard.example;

import static dev.chunkyard.example.Page.ADMIN;
import static dev.chunkyard.example.Page.closeUp;
import static dev.chunkyard.example.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The status page's address. */
abstract class PageLinkCases {
    private final Page page;
    private final Browser browser;

    PageLinkCases(Page page) {
        this.page = page;
        browser = page.browser;
    }

    @Test
    void aDimensionThatTheWorldLacksIsNeverSwappedForAnother() {
        page.open(page.server.httpUrl(), closeUp("meadow") + "&dimension=moon&area=0,0:3,3", ADMIN);
        eventually(() -> assertThat(browser.text("#note")).contains("nothing in a dimension “moon”"));
        assertThat(browser.value("#dimension")).isEqualTo("minecraft:moon");
        assertThat(browser.count("canvas")).isZero();
        browser.act()
                .keyDown(Keys.SHIFT)
                .dragAndDropBy(browser.find("#map"), 50, 50)
                .keyUp(Keys.SHIFT)
                .perform();
        assertThat(browser.value("#area")).isEmpty();

        browser.find("option[value$=the_nether]").click();
        page.awaitMap();
        assertThat(browser.text("#dimension")).doesNotContain("moon");
        assertThat(browser.driver.getCurrentUrl()).contains("dimension=the_nether");

        browser.driver.get(page.server.httpUrl() + closeUp("meadow") + "&dimension=&area=0,0:3,3");
        eventually(() -> assertThat(browser.text("#note")).contains("dimension is empty. This is overworld"));
        assertThat(browser.value("#dimension")).isEqualTo("minecraft:overworld");
        assertThat(browser.value("#area")).isEqualTo("--area=0,-2048,0:3,2047,3");
    }

    @Test
    void aLinkHoldsTheLayersAndTheSelectionAndBackReturnsToIt() {
        page.open(closeUp("meadow"));
        browser.find("#show-claims").click();
        browser.find("#show-light").click();
        browser.find("#select").click();
        browser.act()
                .moveToElement(browser.find("#map"), 8, 8)
                .clickAndHold()
                .moveByOffset(32, 48)
                .release()
                .perform();
        String link = browser.driver.getCurrentUrl();
        assertThat(link).endsWith("#world=meadow&dimension=overworld&x=8&z=8&zoom=4&layers=edits,light&area=8,8:10,11");

        browser.find("#worlds button").click();
        eventually(() -> assertThat(browser.driver.getCurrentUrl())
                .contains("world=backed-up")
                .doesNotContain("area"));
        browser.find("#show-light").click();
        browser.driver.navigate().back();
        assertShows(link);

        browser.driver.get(page.server.httpUrl() + Page.BLANK);
        browser.driver.get(link);
        assertShows(link);
    }

    private void assertShows(String link) {
        eventually(() -> {
            assertThat(browser.text("#world-name")).isEqualTo("meadow");
            assertThat(browser.count("path.selection")).isOne();
        });
        assertThat(browser.value("#area")).isEqualTo("--area=8,-2048,8:10,2047,11");
        assertThat(browser.find("#show-light").isSelected()).isTrue();
        assertThat(browser.find("#show-claims").isSelected()).isFalse();
        assertThat(browser.driver.getCurrentUrl()).isEqualTo(link);
    }
}
