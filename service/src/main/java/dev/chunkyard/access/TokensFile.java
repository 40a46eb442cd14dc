package dev.chunkyard.access;

import com.google.common.hash.HashCode;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.YamlFile;
import dev.chunkyard.world.Glob;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;

/** The format of the tokens file. Errors give the line and never a value, which could be a secret in the wrong place. */
public final class TokensFile {
    public static final String EMPTY = "version: 1\ntokens:\n";

    private static final List<String> ENTRY_KEYS =
            List.of("name", "sha256", "token", "read", "write", "history", "admin");
    private static final Pattern ITEM_INDENT = Pattern.compile("^( *)- ", Pattern.MULTILINE);

    private TokensFile() {}

    public static List<Token> parse(Path path, byte[] content) {
        YamlFile file = new YamlFile(path, content);
        Map<String, YamlFile.Entry> top = file.entries();
        if (top.get("version") instanceof YamlFile.Entry version
                && !file.text(version.value()).equals("1"))
            throw file.error(version.key(), "this server reads only version 1 of the tokens file");
        checkKeys(file, top, List.of("version", "tokens"));
        if (!(top.get("tokens") instanceof YamlFile.Entry list))
            throw new ConfigException(path + " has no `tokens:` list; `chunkyard token` writes one");
        List<Token> tokens = new ArrayList<>();
        for (Node item : file.items(list.value())) {
            Token token = token(file, item);
            for (Token earlier : tokens) {
                if (earlier.name().equals(token.name())) throw file.error(item, "an earlier token has this name");
                if (earlier.sha256().equals(token.sha256())) throw file.error(item, "an earlier token has this secret");
            }
            tokens.add(token);
        }
        return List.copyOf(tokens);
    }

    /** The lines that add a token to the end of a file, in that file's indentation and line ends. */
    public static String addition(byte[] content, Token token) {
        String text = new String(content, StandardCharsets.UTF_8);
        Matcher item = ITEM_INDENT.matcher(text);
        StringBuilder entry =
                new StringBuilder("- name: " + quote(token.name()) + "\n  sha256: " + token.sha256() + "\n");
        for (Scope scope : Scope.values()) {
            List<Glob> patterns = token.worlds().getOrDefault(scope, List.of());
            if (patterns.isEmpty()) continue;
            entry.append(patterns.stream()
                    .map(pattern -> quote(pattern.text()))
                    .collect(Collectors.joining(", ", "  " + scope.key() + ": [", "]\n")));
        }
        String lines = (text.endsWith("\n") ? "" : "\n")
                + entry.toString().indent(item.find() ? item.group(1).length() : 2);
        return text.contains("\r\n") ? lines.replace("\n", "\r\n") : lines;
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static Token token(YamlFile file, Node item) {
        Map<String, YamlFile.Entry> fields = file.entries(item);
        checkKeys(file, fields, ENTRY_KEYS);
        if (!(fields.get("name") instanceof YamlFile.Entry name)) throw file.error(item, "a token needs a name");
        Map<Scope, List<Glob>> worlds = new EnumMap<>(Scope.class);
        for (Scope scope : Scope.values()) {
            if (fields.get(scope.key()) instanceof YamlFile.Entry patterns) {
                worlds.put(
                        scope,
                        file.items(patterns.value()).stream()
                                .map(node -> pattern(file, node))
                                .toList());
            }
        }
        try {
            return new Token(file.text(name.value()), hash(file, item, fields), worlds);
        } catch (IllegalArgumentException e) {
            throw file.error(item, String.valueOf(e.getMessage()));
        }
    }

    private static HashCode hash(YamlFile file, Node item, Map<String, YamlFile.Entry> fields) {
        YamlFile.Entry hashed = fields.get("sha256");
        YamlFile.Entry plain = fields.get("token");
        if (hashed != null && plain == null) {
            String hex = file.text(hashed.value()).toLowerCase(Locale.ROOT);
            if (!hex.matches("[0-9a-f]{64}")) throw file.error(hashed.key(), "sha256 is 64 hexadecimal digits");
            if (HashCode.fromString(hex).equals(Token.hash("")))
                throw file.error(hashed.key(), "this is the hash of an empty token");
            return HashCode.fromString(hex);
        }
        if (plain == null || hashed != null) throw file.error(item, "a token needs one of `sha256` and `token`");
        String secret = file.text(plain.value());
        if (secret.contains("${")) throw file.error(plain.key(), "variables are not expanded; write the token out");
        if (secret.length() < YamlFile.SECRET_LENGTH || !secret.matches("[!-~]+")) {
            throw file.error(
                    plain.key(), "a token is at least " + YamlFile.SECRET_LENGTH + " ASCII characters, without spaces");
        }
        return Token.hash(secret);
    }

    private static Glob pattern(YamlFile file, Node node) {
        String text = file.text(node);
        if (node instanceof ScalarNode scalar && scalar.isPlain() && text.matches("(?i).*[,;].*|true|false|yes|no"))
            throw file.error(
                    node, "list the worlds, as in [lobby, \"island-*\"]; if this is one name, put it in quotes");
        try {
            return Glob.ofWorlds(text);
        } catch (IllegalArgumentException e) {
            throw file.error(node, String.valueOf(e.getMessage()));
        }
    }

    private static void checkKeys(YamlFile file, Map<String, YamlFile.Entry> entries, List<String> known) {
        entries.forEach((key, entry) -> {
            if (known.contains(key)) return;
            String shown = key.length() < YamlFile.SECRET_LENGTH ? " '" + key + "'" : "";
            throw file.error(entry.key(), "unknown key" + shown + "; here the keys are " + String.join(", ", known));
        });
    }
}
