package dev.chunkyard.example.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AlertsTest {
    private final JsonNode rules = Checkout.yaml("deploy/prometheus/alerts.yml");

    @ParameterizedTest
    @ValueSource(strings = {"check config prometheus.yml", "test rules alerts.test.yml"})
    void promtoolPasses(String arguments) throws Exception {
        assumeTrue(Programs.isInstalled("promtool"), "needs promtool, which Debian's prometheus package has");
        Process promtool = new ProcessBuilder(("promtool " + arguments).split(" ", -1))
                .directory(Checkout.ROOT.resolve("deploy/prometheus").toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
        assertThat(promtool.waitFor()).as(output).isZero();
    }

    @Test
    void everyAlertFiresInATest() {
        List<String> fired = Checkout.yaml("deploy/prometheus/alerts.test.yml").findParents("alertname").stream()
                .filter(check -> !check.path("exp_alerts").isEmpty())
                .map(check -> check.get("alertname").asText())
                .toList();
        assertThat(fired).hasSameElementsAs(rules.findValuesAsText("alert"));
    }

    @Test
    void everyAlertPointsToItsRunbook() {
        List<String> manual = Checkout.text("docs/operations.md").lines().toList();
        assertThat(rules.findParents("alert")).isNotEmpty().allSatisfy(rule -> {
            String name = rule.get("alert").asText();
            assertThat(manual.contains("### " + name))
                    .as("a runbook for " + name)
                    .isTrue();
            assertThat(rule.at("/annotations/runbook").asText())
                    .isEqualTo("docs/operations.md#" + name.toLowerCase(Locale.ROOT));
        });
    }

    @Test
    void kubernetesHasTheSameRules() {
        assertThat(Checkout.yaml(Manifests.FOLDER + "components/monitoring/rules.yaml")
                        .get("spec"))
                .as("rules.yaml, whose spec is a copy of alerts.yml")
                .isEqualTo(rules);
    }
}
