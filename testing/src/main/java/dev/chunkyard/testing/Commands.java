package dev.chunkyard.testing;

import dev.chunkyard.cli.Main;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The {@code chunkyard} command, in this process. */
final class Commands {
    private Commands() {}

    static String run(String address, @Nullable Path tokenFile, String... arguments) {
        List<String> line = new ArrayList<>(List.of(arguments));
        // Each option is given, since it would default to a variable that is meant for a real server.
        line.addAll(List.of("--server=" + address, "--token-file", Objects.toString(tokenFile, ""), "--tls=false"));
        line.addAll(List.of("--ca-file", "", "--cert-file", "", "--key-file", ""));
        StringWriter out = new StringWriter(), err = new StringWriter();
        int exit = Main.run(new PrintWriter(out), new PrintWriter(err), line.toArray(String[]::new));
        if (exit == 0) return out.toString();
        throw new IllegalStateException("`chunkyard " + String.join(" ", arguments) + "` exited with " + exit + ":\n"
                + (out.toString() + err).strip());
    }
}
