package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkyard.example.deploy.Checkout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkflowTest {
    private static final String RELEASE = ".github/workflows/release.yml";

    /** GitHub's x86 runners have both browsers, and block Chromium's sandbox. */
    @Test
    void onGitHubTheBrowserIsGoogleChrome(@TempDir Path bin) throws Exception {
        for (String name : List.of("chromium", "chromium-browser", "google-chrome"))
            assertThat(Files.createFile(bin.resolve(name)).toFile().setExecutable(true))
                    .isTrue();
        JsonNode step = Checkout.yaml(".github/workflows/ci.yml")
                .at("/jobs/test/steps")
                .valueStream()
                .filter(each -> each.path("run").asText().equals(".ci/run"))
                .findFirst()
                .orElseThrow();
        Map<String, String> environment = new HashMap<>(Map.of("PATH", bin.toString()));
        step.path("env").forEachEntry((name, value) -> environment.put(name, value.asText()));
        assertThat(Browser.program(environment))
                .contains(bin.resolve("google-chrome").toFile());
    }

    @Test
    void nothingIsPublishedBeforeTheTestsAndTheSignedBuildHavePassed() {
        JsonNode jobs = Checkout.yaml(RELEASE).path("jobs");
        assertThat(jobs.at("/test/uses").asText()).isEqualTo("./.github/workflows/ci.yml");
        assertThat(Checkout.text(".github/workflows/ci.yml")).contains("workflow_call:");
        assertThat(jobs.fieldNames())
                .toIterable()
                .filteredOn(job -> !job.equals("test") && !job.equals("build"))
                .isNotEmpty()
                .allSatisfy(job -> assertThat(awaited(jobs, job)).contains("test", "build"));
    }

    @Test
    void theGuideNamesEverySecretAndVariableOfARelease() {
        assertThat(Checkout.text("CONTRIBUTING.md"))
                .contains(Pattern.compile("(?:secrets|vars)\\.(\\w+)")
                        .matcher(Checkout.text(RELEASE))
                        .results()
                        .map(name -> "`" + name.group(1) + "`")
                        .toList());
    }

    private static Stream<String> awaited(JsonNode jobs, String job) {
        JsonNode needs = jobs.path(job).path("needs");
        return (needs.isTextual() ? Stream.of(needs) : needs.valueStream())
                .map(JsonNode::asText)
                .flatMap(other -> Stream.concat(Stream.of(other), awaited(jobs, other)));
    }
}
