package dev.chunkyard.example;

import java.awt.Color;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Assumptions;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.RemoteWebDriver;

/** A headless Chromium that can reach nothing but loopback. */
final class Browser implements AutoCloseable {
    static final Dimension WIDE = new Dimension(1280, 900);

    /** Held, since the level of a logger that nobody holds is forgotten. */
    private static final Logger SELENIUM = Logger.getLogger("org.openqa.selenium");

    private static final Pattern STARTED = Pattern.compile("started successfully on port (\\d+)");

    final RemoteWebDriver driver;
    private final Process process;

    /** Skips the caller, and says so, where the programs are not installed. */
    Browser(Path profile) throws IOException {
        Optional<File> chromium = program(System.getenv());
        Optional<File> chromedriver = onPath(System.getenv(), "chromedriver");
        if (chromium.isEmpty() || chromedriver.isEmpty()) {
            String why =
                    "Skipping the browser tests of the status page: chromium and chromedriver are not both on PATH";
            System.err.println(why);
            Assumptions.abort(why);
        }
        SELENIUM.setLevel(Level.WARNING);
        ChromeOptions options = new ChromeOptions()
                .setBinary(chromium.orElseThrow())
                .addArguments(
                        "--headless",
                        "--window-size=" + WIDE.width + "," + WIDE.height,
                        "--user-data-dir=" + profile,
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        // Chromium does not start as root with its sandbox.
        if (System.getProperty("user.name").equals("root")) options.addArguments("--no-sandbox");
        process = new ProcessBuilder(chromedriver.orElseThrow().getPath(), "--port=0")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            String port = process.inputReader()
                    .lines()
                    .flatMap(line -> STARTED.matcher(line).results().findFirst().stream())
                    .findFirst()
                    .orElseThrow(() -> new IOException("chromedriver did not start"))
                    .group(1);
            driver = new RemoteWebDriver(URI.create("http://127.0.0.1:" + port).toURL(), options, false);
        } catch (IOException | RuntimeException e) {
            stopDriver();
            throw e;
        }
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    /** The text that can be seen. */
    String text(String selector) {
        return find(selector).getText();
    }

    String value(String selector) {
        return find(selector).getDomProperty("value");
    }

    WebElement focused() {
        return driver.switchTo().activeElement();
    }

    /** The pointer and the keyboard, without the pause that each move has by default. */
    Actions act() {
        return new Actions(driver, Duration.ZERO);
    }

    /** Lets go of every key and button, and takes the pointer to the corner. */
    void resetInput() {
        driver.resetInputState();
        act().moveToLocation(0, 0).perform();
    }

    void resize(Dimension size) {
        driver.manage().window().setSize(size);
    }

    /** What the screen shows just south-east of an element's centre. */
    Color colourInMiddleOf(String selector) throws IOException {
        BufferedImage screen =
                ImageIO.read(new ByteArrayInputStream(find(selector).getScreenshotAs(OutputType.BYTES)));
        return new Color(screen.getRGB(screen.getWidth() / 2 + 8, screen.getHeight() / 2 + 8));
    }

    /** What the console has got since the last call: uncaught errors, breaches of the page's policy, failed requests. */
    List<String> console() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    @Override
    public void close() {
        try {
            driver.quit();
        } finally {
            stopDriver();
        }
    }

    /** Ends the browser too, in case it did not quit. */
    private void stopDriver() {
        process.descendants().forEach(ProcessHandle::destroy);
        process.destroy();
    }

    /** The one that CHUNKYARD_TEST_BROWSER names, which must then be on PATH, or else any. */
    static Optional<File> program(Map<String, String> environment) {
        String name = environment.getOrDefault("CHUNKYARD_TEST_BROWSER", "");
        if (name.isEmpty()) return onPath(environment, "chromium", "chromium-browser", "google-chrome");
        return Optional.of(
                onPath(environment, name).orElseThrow(() -> new IllegalStateException(name + " is not on PATH")));
    }

    private static Optional<File> onPath(Map<String, String> environment, String... names) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(environment.get("PATH"))
                .flatMap(folder -> Stream.of(names).map(name -> new File(folder, name)))
                .filter(File::canExecute)
                .findFirst();
    }
}
