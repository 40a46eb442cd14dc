package dev.chunkyard.example.deploy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;

/** What a target of the Dockerfile gives the containers that are made from it. */
record Image(
        String target,
        List<String> entrypoint,
        List<String> command,
        List<String> healthCheck,
        Map<String, String> environment,
        List<Integer> ports) {
    static Image of(String target) {
        List<String> stage = Checkout.text("deploy/Dockerfile")
                .lines()
                .dropWhile(line -> !line.equals("FROM base AS " + target))
                .skip(1)
                .takeWhile(line -> !line.startsWith("FROM "))
                .toList();
        Map<String, String> environment = new HashMap<>();
        arguments(stage, "ENV").map(pair -> pair.split("=", 2)).forEach(pair -> environment.put(pair[0], pair[1]));
        return new Image(
                target,
                array(stage, "ENTRYPOINT"),
                array(stage, "CMD"),
                array(stage, "HEALTHCHECK"),
                environment,
                arguments(stage, "EXPOSE")
                        .flatMap(ports -> Stream.of(ports.split(" ", -1)))
                        .map(Integer::valueOf)
                        .toList());
    }

    private static Stream<String> arguments(List<String> stage, String instruction) {
        return stage.stream()
                .filter(line -> line.startsWith(instruction + " "))
                .map(line -> line.substring(instruction.length() + 1));
    }

    private static List<String> array(List<String> stage, String instruction) {
        return arguments(stage, instruction)
                .findFirst()
                .map(text -> new Yaml().<List<String>>load(text.substring(text.indexOf('['))))
                .orElse(List.of());
    }
}
