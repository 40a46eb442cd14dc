package dev.chunkyard.example;

import static dev.chunkyard.example.Page.closeUp;
import static dev.chunkyard.example.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Selecting an area on the status page. */
abstract class PageSelectionCases {
    private final Page page;
    private final Browser browser;

    PageSelectionCases(Page page) {
        this.page = page;
        browser = page.browser;
    }

    @Test
    void aDragGivesBlockCoordinatesAndCopySaysThatItHasThem() {
        page.open(closeUp("meadow"));
        browser.find("#select").click();
        drag(40, 24, -12, -10);

        assertThat(browser.value("#area")).isEqualTo("--area=-2,-2048,-1:10,2047,9");
        assertThat(browser.text("#pointer")).isEqualTo("x -2  z -1  chunk -1,-1  r.-1.-1");
        assertThat(browser.count(".history")).isZero();

        browser.find("#copy").click();
        eventually(() -> assertThat(browser.text("#copy")).isEqualTo("Copied"));
        browser.find("#filter").sendKeys(Keys.chord(Keys.CONTROL, "v"));
        assertThat(browser.value("#filter")).isEqualTo(browser.value("#area"));
    }

    @Test
    void aShiftDragHighlightsNoTextAndHighlightedTextSpoilsNoDrag() {
        page.open(closeUp("meadow"));
        browser.find("h1").click();
        browser.act().keyDown(Keys.SHIFT).perform();
        drag(8, 8, 5, 6);
        browser.act().keyUp(Keys.SHIFT).perform();
        assertThat(browser.value("#area")).isEqualTo("--area=8,-2048,8:13,2047,14");
        assertThat(browser.driver.executeScript("return getSelection().toString()"))
                .isEqualTo("");

        browser.driver.executeScript("getSelection().selectAllChildren(document.body)");
        browser.find("#select").click();
        drag(8, 8, -7, -6);
        assertThat(browser.value("#area")).isEqualTo("--area=1,-2048,2:8,2047,8");
    }

    @Test
    void theKeyboardAloneSelectsAnArea() {
        page.open(closeUp("meadow") + "&dimension=the_nether");
        browser.find("#select").sendKeys(Keys.ENTER);
        browser.act()
                .sendKeys(Keys.LEFT, Keys.LEFT, Keys.UP, Keys.ENTER, Keys.DOWN)
                .keyDown(Keys.SHIFT)
                .sendKeys(Keys.RIGHT)
                .keyUp(Keys.SHIFT)
                .sendKeys(Keys.ENTER)
                .perform();

        assertThat(browser.value("#area")).isEqualTo("--area=6,-2048,7:22,2047,8 --dimension=minecraft:the_nether");
        assertThat(browser.focused()).isEqualTo(browser.find("#copy"));
        browser.act().sendKeys(Keys.ESCAPE).perform();
        assertThat(browser.find("#area").isDisplayed()).isFalse();
        assertThat(browser.driver.getCurrentUrl()).doesNotContain("area=");
    }

    /** From so many pixels off the middle, by so many blocks. The browser takes the first step for the start of its own drag. */
    private void drag(int x, int y, int east, int south) {
        int stepX = Integer.signum(east) * 16;
        int stepY = Integer.signum(south) * 16;
        browser.act()
                .moveToElement(browser.find("#map"), x, y)
                .clickAndHold()
                .moveByOffset(stepX, stepY)
                .moveByOffset(east * 16 - stepX, south * 16 - stepY)
                .release()
                .perform();
    }
}
