package dev.chunkyard.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.cli.Main;
import dev.chunkyard.example.deploy.Checkout;
import dev.chunkyard.example.deploy.Programs;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What somebody gets who has the server's archive and no checkout. */
class ArchiveTest {
    private static final Pattern LINK = Pattern.compile("]\\(([^):#]*)(?:#([^)]*))?\\)");

    @TempDir
    Path folder;

    @Test
    void theDocsNameItsCommandAndVersionAndLinkToNothingAbsent() throws Exception {
        Path manual = Checkout.ROOT.resolve("service/src/dist/Manual.java");
        run(Child.java(List.of(manual.toString()), Checkout.ROOT.toString(), folder.toString(), "9.8.7"));

        assertThat(folder.resolve("README.md")).content().contains("chunkyard-client:9.8.7`", "](docs/testing.md)");
        assertThat(folder.resolve("template/gradle.properties")).content().contains("chunkyardVersion=9.8.7\n");
        try (Stream<Path> all = Files.walk(folder)) {
            assertThat(all.filter(file -> file.toString().endsWith(".md")))
                    .hasSizeGreaterThan(10)
                    .allSatisfy(ArchiveTest::check);
        }
    }

    @Test
    void bashCompletesCommandsAndTheirFlags() throws Exception {
        assumeTrue(Programs.isInstalled("bash"), "needs Bash");
        try (PrintWriter script = new PrintWriter(folder.resolve("completion").toFile(), UTF_8)) {
            assertThat(Main.run(script, script, "--completion")).isZero();
        }
        assertThat(complete("chunkyard imp")).isEqualTo("import");
        assertThat(complete("chunkyard snapshot cre")).isEqualTo("create");
        assertThat(complete("chunkyard serve --http-po")).isEqualTo("--http-port");
    }

    private static void check(Path page) throws IOException {
        assertThat(Files.readString(page)).doesNotContain("./dev");
        for (MatchResult link : LINK.matcher(prose(page)).results().toList()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (link.group(2) != null)
                assertThat(anchors(target))
                        .as("headings of %s", target.getFileName())
                        .contains(link.group(2));
        }
    }

    private static Stream<String> anchors(Path page) throws IOException {
        return prose(page)
                .lines()
                .filter(line -> line.startsWith("#"))
                .map(line -> line.toLowerCase(Locale.ROOT)
                        .replaceAll("^#+ |[^\\w -]", "")
                        .replace(' ', '-'));
    }

    private static String prose(Path page) throws IOException {
        return Files.readString(page).replaceAll("(?s)```.*?```", "");
    }

    private String complete(String line) throws Exception {
        String script = """
                source ./completion
                compopt() { :; } # It works only after a real Tab.
                COMP_LINE=$0 COMP_WORDS=($0)
                COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                _complete_chunkyard
                echo "${COMPREPLY[@]}"
                """;
        return run(new ProcessBuilder("bash", "-c", script, line).directory(folder.toFile()));
    }

    private static String run(ProcessBuilder builder) throws Exception {
        Process process = builder.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output.strip();
    }
}
