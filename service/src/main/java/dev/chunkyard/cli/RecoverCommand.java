package dev.chunkyard.cli;

import dev.chunkyard.cluster.Survivor;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.NodeWiring;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "recover",
        description = "Make a stopped node's folder a single server's, when the majority is gone for good.")
@SuppressWarnings("NullAway.Init")
final class RecoverCommand implements Callable<Integer> {
    record Recovered(
            String node, String holdsChangesUntil, @Nullable String damage) {}

    @Option(names = "--data", paramLabel = "DIR", required = true, description = "The node's data folder.")
    private Path data;

    @Mixin
    private Confirmation confirmation;

    @Mixin
    private Output output;

    @Override
    public Integer call() throws IOException {
        confirmation.require(
                "Take " + data + " out of its cluster? The other nodes must never start again on their folders.");
        Survivor.Outcome outcome = NodeWiring.recover(new LocalDisk(), data);
        String until = Objects.requireNonNullElse(outcome.lastChange(), outcome.checkpoint())
                .toString();
        output.print(new Recovered(outcome.node(), until, outcome.damage()), out -> {
            out.println("Recovered node " + outcome.node() + ". Its last change is from "
                    + (outcome.lastChange() == null
                            ? "before " + until + ", when it last wrote its files, and may be much older."
                            : until + "."));
            if (outcome.damage() != null) out.println("Its log could not be read to the end: " + outcome.damage());
            out.println(
                    "Saves that the other nodes answered without it are missing. Its last few may never have been answered.");
            out.println("Restart the shards, and start it alone or with two empty peers.");
        });
        return Exit.OK.code();
    }
}
