package dev.chunkyard.cli;

import dev.chunkyard.format.Box;
import dev.chunkyard.server.Logs;
import dev.chunkyard.server.Version;
import java.io.PrintWriter;
import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code chunkyard} command. A subcommand returns normally, or throws what {@link Failure#of} can explain. */
@Command(
        name = "chunkyard",
        description = "A world server for Minestom networks.",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Main.Release.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 110)
public final class Main {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            ServeCommand.class,
            TokenCommand.class,
            CreateCommand.class,
            ListCommand.class,
            RenameCommand.class,
            DeleteCommand.class,
            RelightCommand.class,
            ClaimsCommand.class,
            ImportCommand.class,
            ExportCommand.class,
            FilesCommand.class,
            TrimCommand.class,
            SnapshotCommand.class,
            HistoryCommand.class,
            RollbackCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            FindCommand.class,
            InspectCommand.class,
            VerifyCommand.class,
            RepairCommand.class,
            ClusterCommand.class,
            BenchCommand.class);

    @Option(
            names = "--completion",
            description = "Print the completion script for Bash and Zsh: source <(chunkyard --completion)")
    private boolean completion;

    private Main() {}

    public static void main(String[] args) {
        WarmUp.parser();
        Logs.quiet();
        WarmUp.calls();
        CommandLine defaults = commandLine(args);
        System.exit(run(defaults, defaults.getOut(), defaults.getErr(), args));
    }

    /** Runs a command in this process, and returns its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... args) {
        return run(commandLine(args), out, err, args);
    }

    private static int run(CommandLine command, PrintWriter out, PrintWriter err, String... args) {
        try {
            return command.setOut(out).setErr(err).execute(args);
        } finally {
            out.flush();
            err.flush();
        }
    }

    /** With only the subcommand that the arguments begin with, if any, since reading the others' options takes long. */
    static CommandLine commandLine(String... args) {
        CommandLine root = new CommandLine(new Main());
        SUBCOMMANDS.stream()
                .filter(type -> args.length > 0
                        && type.getAnnotation(Command.class).name().equals(args[0]))
                .findFirst()
                .map(List::<Class<?>>of)
                .orElse(SUBCOMMANDS)
                .forEach(type -> root.addSubcommand(new CommandLine(type)));
        return root.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpLongOptionsMaxWidth(30)
                .registerConverter(Box.class, new AreaConverter())
                .setExecutionStrategy(Main::execute)
                .setParameterExceptionHandler((e, _) -> misused(e))
                .setExecutionExceptionHandler((e, command, _) -> failed(Failure.of(e), command));
    }

    private static int execute(ParseResult parsed) {
        CommandLine root = parsed.commandSpec().commandLine();
        if (root.<Main>getCommand().completion) {
            root.getOut().print(AutoComplete.bash(root.getCommandName(), root));
            return Exit.OK.code();
        }
        if (!parsed.hasSubcommand() && parsed.originalArgs().isEmpty()) {
            root.usage(root.getErr());
            return Exit.USAGE.code();
        }
        try {
            return new CommandLine.RunLast().execute(parsed);
        } finally {
            for (CommandLine command : parsed.asCommandLineList()) {
                for (Object mixin : command.getMixins().values())
                    if (mixin instanceof Connection connection) connection.close();
            }
        }
    }

    private static int misused(ParameterException e) {
        CommandLine command = e.getCommandLine();
        String advice = e instanceof UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? "Did you mean " + unmatched.getSuggestions().getFirst() + "?"
                : "See `" + command.getCommandSpec().qualifiedName() + " --help`.";
        return failed(new Failure(Exit.USAGE, e.getMessage() + ". " + advice), command);
    }

    private static int failed(Failure failure, CommandLine command) {
        command.getErr()
                .println("chunkyard: " + String.valueOf(failure.getMessage()).replaceAll("[\\p{C}&&[^\\n\\t]]", "?"));
        return failure.exit().code();
    }

    static final class Release implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"chunkyard " + Version.NUMBER};
        }
    }
}
