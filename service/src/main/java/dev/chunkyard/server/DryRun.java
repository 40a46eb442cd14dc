package dev.chunkyard.server;

import dev.chunkyard.access.Token;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.config.Key;
import dev.chunkyard.config.Reloader;
import dev.chunkyard.config.Values;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Reads all that a start would, apart from the data folder, so that it can run beside a live server. */
public final class DryRun {
    private DryRun() {}

    /** A line for each setting that was given and each token, as they were understood. Throws as a start would. */
    public static List<String> describe(ServerConfig config) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Key<?> key : Keys.all())
            config.get(key).ifPresent(value -> lines.add(key.name() + ": " + Values.show(value)));
        SimpleMeterRegistry unused = new SimpleMeterRegistry();
        try (Reloader reloader = new Reloader(unused)) {
            for (Token token : new Credentials(config, reloader, unused).gate().tokens()) lines.add(token.describe());
        }
        if (config.backupTarget() instanceof Target target) {
            Vault vault = target.open();
            try (var _ = vault.store()) {
                Line.checkSecrecy(vault);
                Target.probe(vault);
                for (Line line : Line.all(vault, null)) {
                    if (!line.problems().isEmpty())
                        lines.add("No backup can be added to line " + line.id() + ": "
                                + line.problems().getFirst().getMessage());
                }
            }
            lines.add("The backup's store can be written, read, listed and cleared.");
        }
        return lines;
    }
}
