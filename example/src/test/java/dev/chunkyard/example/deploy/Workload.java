package dev.chunkyard.example.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Container;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A container as the Compose file or a manifest describes it, over the defaults of its image.
 *
 * @param mounts the name of the volume at each path
 */
record Workload(
        String name, Image image, List<String> command, Map<String, String> environment, Map<String, String> mounts) {
    static Workload fromCompose(String name) {
        JsonNode service = Checkout.yaml("docker-compose.yml").requiredAt("/services/" + name);
        Map<String, String> environment = new HashMap<>();
        service.path("environment").forEachEntry((key, value) -> environment.put(key, value.asText()));
        Map<String, String> mounts = new HashMap<>();
        for (String volume : Checkout.strings(service.path("volumes"))) {
            String[] parts = volume.split(":", -1);
            mounts.put(parts[1], parts[0]);
        }
        return over(
                name,
                Image.of(service.requiredAt("/build/target").asText()),
                Checkout.strings(service.path("entrypoint")),
                Checkout.strings(service.path("command")),
                environment,
                mounts);
    }

    static Workload fromPod(Container container) {
        Map<String, String> environment = new HashMap<>();
        container.getEnv().forEach(variable -> environment.put(variable.getName(), variable.getValue()));
        Map<String, String> mounts = new HashMap<>();
        container.getVolumeMounts().forEach(mount -> mounts.put(mount.getMountPath(), mount.getName()));
        String target =
                Map.of("chunkyard", "server", "chunkyard-shard", "shard").get(container.getImage());
        return over(
                container.getName(),
                Image.of(target),
                container.getCommand(),
                container.getArgs(),
                environment,
                mounts);
    }

    private static Workload over(
            String name,
            Image image,
            List<String> entrypoint,
            List<String> arguments,
            Map<String, String> environment,
            Map<String, String> mounts) {
        List<String> command = new ArrayList<>(entrypoint.isEmpty() ? image.entrypoint() : entrypoint);
        command.addAll(entrypoint.isEmpty() && arguments.isEmpty() ? image.command() : arguments);
        return new Workload(name, image, command, image.environment(), mounts).with(environment);
    }

    Workload with(Map<String, String> variables) {
        Map<String, String> merged = new HashMap<>(environment);
        merged.putAll(variables);
        return new Workload(name, image, command, merged, mounts);
    }

    List<Integer> ports() {
        return Stream.concat(
                        image.ports().stream(),
                        Stream.ofNullable(environment.get("SHARD_METRICS_PORT")).map(Integer::valueOf))
                .toList();
    }
}
