package dev.chunkyard.cli;

import dev.chunkyard.config.Key;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.DryRun;
import dev.chunkyard.server.Keys;
import dev.chunkyard.server.Logs;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.server.Version;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "serve",
        description = "Run the server until it is sent SIGTERM or Ctrl-C.",
        footer = "%nEach flag is also a key of the config file, and a variable such as CHUNKYARD_HTTP_PORT.",
        modelTransformer = ServeCommand.Flags.class)
final class ServeCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_CONFIG}",
            description = "A YAML file of settings (default: CHUNKYARD_CONFIG).")
    private @Nullable String file;

    @Option(
            names = "--check",
            description = "Only read the settings, tokens and certificates, print them, and try the backup's store.")
    private boolean check;

    @Override
    public Integer call() throws IOException, InterruptedException {
        ServerConfig config =
                new ServerConfig(file == null || file.isEmpty() ? null : Path.of(file), System.getenv(), flags());
        if (check) {
            DryRun.describe(config).forEach(spec.commandLine().getOut()::println);
            return Exit.OK.code();
        }
        Logs.configure(config);
        WarmUp.server();
        LOG.info(
                "Starting Chunkyard {} on {}, with a heap of up to {} MiB",
                Version.NUMBER,
                config.data().toAbsolutePath(),
                Runtime.getRuntime().maxMemory() >> 20);
        ChunkyardServer server = ChunkyardServer.start(new LocalDisk(), config);
        Thread stopper = new Thread(() -> stop(server), "chunkyard-stop");
        Runtime.getRuntime().addShutdownHook(stopper);
        try {
            server.awaitReady();
            spec.commandLine()
                    .getOut()
                    .println("Chunkyard is ready: grpc=" + server.address() + " http=" + server.httpUrl());
            server.awaitEnd();
        } catch (IOException | RuntimeException e) {
            // A node that its cluster refuses has closed its worlds already.
            if (stopper.getState() == Thread.State.NEW && Runtime.getRuntime().removeShutdownHook(stopper)) throw e;
        }
        Thread.currentThread().join();
        return Exit.OK.code();
    }

    private Map<String, String> flags() {
        Map<String, String> flags = new HashMap<>();
        for (Key<?> key : Keys.all()) {
            if (spec.findOption(key.flag()).getValue() instanceof Object value) flags.put(key.name(), value.toString());
        }
        return flags;
    }

    /** Halts, since a JVM that is ending by a signal would report 143 whether or not the checkpoint worked. */
    private static void stop(ChunkyardServer server) {
        Exit exit = Exit.OK;
        try {
            LOG.info("Stopping");
            server.close();
        } catch (IOException | RuntimeException e) {
            LOG.error("The last checkpoint failed. Answered saves are in the journal, for the next start.", e);
            exit = Exit.FAILED;
        }
        Runtime.getRuntime().halt(exit.code());
    }

    /** Gives the command a flag for each setting. */
    static final class Flags implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec command) {
            for (Key<?> key : Keys.all()) {
                if (command.findOption(key.flag()) != null) continue;
                OptionSpec.Builder option = OptionSpec.builder(key.flag()).description(key.help());
                if (key.label().isEmpty()) option.type(Boolean.class).arity("0");
                else option.type(String.class).paramLabel(key.label());
                command.addOption(option.build());
            }
            return command;
        }
    }
}
