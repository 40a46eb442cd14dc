package dev.chunkyard.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A {@code bin/chunkyard}, by the folder that it was built or unpacked in. */
record Launcher(Path home) {
    /** The build that {@code ./dev} names. */
    static final Launcher OURS =
            new Launcher(Path.of(System.getProperty("chunkyard.libexec")).resolveSibling("."));

    /** Without the variables that would configure it, but for {@code CHUNKYARD_JAVA_OPTS}. */
    ProcessBuilder command(List<String> javaOptions, List<String> arguments) {
        List<String> command = new ArrayList<>(arguments);
        command.addFirst(home.resolve("bin/chunkyard").normalize().toString());
        ProcessBuilder builder = new ProcessBuilder(command);
        Map<String, String> environment = builder.environment();
        environment.keySet().removeIf(key -> key.startsWith("CHUNKYARD_") && !key.startsWith("CHUNKYARD_JAVA_"));
        environment.merge("CHUNKYARD_JAVA_OPTS", String.join(" ", javaOptions), (user, own) -> own + " " + user);
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        // Or it would be made beside the measurement.
        if (!Files.isDirectory(home.resolve("start-cache"))) environment.put("CHUNKYARD_JAVA_CACHE", "off");
        return builder;
    }
}
