package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkyard.example.deploy.Checkout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkflowTest {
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
}
