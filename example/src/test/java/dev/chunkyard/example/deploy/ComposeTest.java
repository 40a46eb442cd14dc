package dev.chunkyard.example.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@link ScenarioTest} cannot see by running the services. */
class ComposeTest {
    private final JsonNode services = Checkout.yaml("docker-compose.yml").required("services");

    @Test
    void onlyTheGameIsPublishedBeyondLocalhost() {
        assertThat(all("ports"))
                .filteredOn(port -> !port.startsWith("127.0.0.1:"))
                .containsExactly("25565:25565", "25566:25565");
    }

    @Test
    void secretsComeOnlyFromFiles() {
        assertThat(services.findValues("environment").stream()
                        .flatMap(JsonNode::propertyStream)
                        .filter(variable -> variable.getKey().matches(".*(TOKEN|PASSWORD|SECRET).*")))
                .isNotEmpty()
                .allMatch(variable -> variable.getKey().endsWith("_FILE"));
    }

    @Test
    void onlyTheServerCanReadTheAdminToken() {
        assertThat(services.propertyStream()
                        .filter(service ->
                                service.getValue().path("volumes").toString().contains("server-secrets"))
                        .map(service -> service.getKey()))
                .containsExactly("first-run", "chunkyard");
    }

    @Test
    void mountedFoldersExist() {
        assertThat(all("volumes"))
                .filteredOn(volume -> volume.startsWith("."))
                .isNotEmpty()
                .allSatisfy(volume -> assertThat(Checkout.ROOT.resolve(volume.substring(0, volume.indexOf(':'))))
                        .isNotEmptyDirectory());
    }

    private List<String> all(String key) {
        return services.valueStream()
                .flatMap(service -> Checkout.strings(service.path(key)).stream())
                .toList();
    }
}
