package dev.chunkyard.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import dev.chunkyard.access.Scope;
import dev.chunkyard.access.Token;
import dev.chunkyard.access.TokensFile;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.SmallFile;
import dev.chunkyard.world.Glob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "token",
        description = "Make a token, add its hash to a tokens file, and print it.",
        footer =
                "%nA PATTERN is a world's name, in which * stands for anything. Each scope includes read, and admin includes all.")
@SuppressWarnings("NullAway.Init")
final class TokenCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "NAME", description = "Who it is for, as the log will call it.")
    private String name;

    @Option(names = "--read", paramLabel = "PATTERN", description = "Load, watch and list these worlds.")
    private List<String> read = new ArrayList<>();

    @Option(names = "--write", paramLabel = "PATTERN", description = "Save to, claim and create these worlds.")
    private List<String> write = new ArrayList<>();

    @Option(names = "--history", paramLabel = "PATTERN", description = "See who changed what in these worlds.")
    private List<String> history = new ArrayList<>();

    @Option(names = "--admin", paramLabel = "PATTERN", description = "Do anything to these worlds.")
    private List<String> admin = new ArrayList<>();

    @Option(
            names = "--tokens-file",
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_TOKENS_FILE}",
            description = "The server's file, made if need be (default: CHUNKYARD_TOKENS_FILE, or tokens.yaml).")
    private @Nullable String named;

    @Option(
            names = "--out",
            paramLabel = "FILE",
            description = "Put the token in a file that only you can read. Running this again then changes nothing.")
    private @Nullable Path out;

    @Override
    public Integer call() throws IOException {
        Path tokensFile = Path.of(named == null || named.isBlank() ? "tokens.yaml" : named);
        boolean fresh = !Files.exists(tokensFile) || Files.size(tokensFile) == 0;
        byte[] content = fresh ? TokensFile.EMPTY.getBytes(UTF_8) : SmallFile.read(tokensFile);
        List<Token> present = TokensFile.parse(tokensFile, content);
        String secret = out != null && Files.exists(out) ? earlierSecret(out) : Token.newSecret();
        Token token = token(secret);
        if (present.contains(token)) return report(tokensFile + " already has " + token);
        for (Token other : present) {
            if (other.name().equals(token.name()))
                throw new Failure(
                        Exit.REFUSED, tokensFile + " has another " + token + ": remove it, or use a new name");
            if (other.sha256().equals(token.sha256()))
                throw new Failure(Exit.REFUSED, out + " holds " + other + ": choose another file");
        }
        byte[] addition = TokensFile.addition(content, token).getBytes(UTF_8);
        checkFits(tokensFile, Bytes.concat(content, addition));
        // The secret goes first: a run that was cut short then finds it, and adds the entry.
        if (out != null && !Files.exists(out)) writePrivately(out, secret);
        Files.createDirectories(folder(tokensFile));
        Files.write(
                tokensFile,
                fresh ? Bytes.concat(content, addition) : addition,
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND,
                StandardOpenOption.SYNC);
        if (out == null) spec.commandLine().getOut().println(secret);
        return report("Added " + token + " to " + tokensFile);
    }

    private Token token(String secret) {
        Map<Scope, List<Glob>> worlds = new EnumMap<>(Scope.class);
        try {
            Map.of(Scope.READ, read, Scope.WRITE, write, Scope.HISTORY, history, Scope.ADMIN, admin)
                    .forEach((scope, patterns) -> {
                        if (!patterns.isEmpty())
                            worlds.put(
                                    scope, patterns.stream().map(Glob::ofWorlds).toList());
                    });
            return new Token(name.strip(), Token.hash(secret), worlds);
        } catch (IllegalArgumentException e) {
            throw new Failure(Exit.USAGE, e.getMessage() + ". See `chunkyard token --help`.");
        }
    }

    private static void checkFits(Path tokensFile, byte[] extended) {
        try {
            var _ = TokensFile.parse(tokensFile, extended);
        } catch (ConfigException _) {
            throw new Failure(
                    Exit.REFUSED,
                    "cannot add to " + tokensFile + ": it must be UTF-8, and end with the `tokens:` list, without [ ]");
        }
    }

    private int report(String message) {
        spec.commandLine().getErr().println(message);
        return Exit.OK.code();
    }

    private static String earlierSecret(Path file) {
        String secret = new String(SmallFile.read(file), UTF_8).strip();
        if (Token.isGenerated(secret)) return secret;
        throw new Failure(Exit.REFUSED, file + " exists, and holds no token of this command: choose another file");
    }

    /** A temporary file is born readable by its owner alone, and the rename makes it whole or absent. */
    private static void writePrivately(Path file, String secret) throws IOException {
        Path draft = Files.createTempFile(Files.createDirectories(folder(file)), ".token", null);
        Files.writeString(draft, secret + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.move(draft, file);
    }

    private static Path folder(Path file) {
        return file.toAbsolutePath().resolveSibling("");
    }
}
