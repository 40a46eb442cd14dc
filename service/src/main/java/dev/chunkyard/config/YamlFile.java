package dev.chunkyard.config;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * A YAML file as text and line numbers. YAML's own typing is left out, since it reads {@code 010} as 8 and a world
 * named {@code no} as false.
 */
public final class YamlFile {
    /** Text this long is never repeated from a syntax error, since it could be a secret. */
    public static final int SECRET_LENGTH = 16;

    private static final Pattern LONG_WORD = Pattern.compile("\\S{" + SECRET_LENGTH + ",}");
    private static final Pattern INVISIBLE = Pattern.compile("[\\p{C}\\p{Z}&&[^ ]]");

    /** A key and its value. The key's node gives the line. */
    public record Entry(Node key, Node value) {}

    private final Path path;
    private final @Nullable Node root;

    public YamlFile(Path path, byte[] content) {
        this.path = path;
        String text = decode(path, content);
        try {
            root = new Yaml().compose(new StringReader(text));
        } catch (MarkedYAMLException e) {
            throw new ConfigException(path + ", " + explain(text, e));
        } catch (YAMLException e) {
            throw new ConfigException(path + " is not valid YAML: " + e.getMessage());
        }
    }

    /** The keys at the top, of which an empty file has none. */
    public Map<String, Entry> entries() {
        return root == null ? Map.of() : entries(root);
    }

    public Map<String, Entry> entries(Node node) {
        if (isNull(node)) return Map.of();
        if (!(node instanceof MappingNode mapping))
            throw error(node, "expected `key: value`, with a space after the colon");
        Map<String, Entry> entries = new LinkedHashMap<>();
        for (NodeTuple tuple : mapping.getValue()) {
            Entry earlier = entries.put(text(tuple.getKeyNode()), new Entry(tuple.getKeyNode(), tuple.getValueNode()));
            if (earlier != null) throw error(tuple.getKeyNode(), "this key is also on line " + line(earlier.key()));
        }
        return entries;
    }

    /** The items of a list. A lone value counts as a list of one. */
    public List<Node> items(Node node) {
        if (node instanceof SequenceNode sequence) return sequence.getValue();
        return isNull(node) ? List.of() : List.of(node);
    }

    /** A single value as it was written, or nothing for YAML's null. */
    public String text(Node node) {
        if (!(node instanceof ScalarNode scalar)) throw error(node, "expected a single value");
        if (isNull(scalar)) return "";
        if (!scalar.getTag().startsWith(Tag.PREFIX)) throw error(node, "put a value that starts with ! in quotes");
        if (scalar.isPlain()
                && scalar.getEndMark().getLine() != scalar.getStartMark().getLine())
            throw error(node, "this value runs on into the next line; check the indentation there");
        String text = scalar.getValue().strip();
        if (findInvisible(text) instanceof String advice) throw error(node, advice);
        if (text.matches("[\\u2018\\u201C\\u201E].*")) throw error(node, "use straight quotes, not typographic ones");
        return text;
    }

    public String where(Node node) {
        return path + ", line " + line(node);
    }

    public ConfigException error(Node node, String problem) {
        return new ConfigException(where(node) + ": " + problem);
    }

    private static String decode(Path path, byte[] content) {
        try (Reader reader = new UnicodeReader(new ByteArrayInputStream(content))) {
            return reader.readAllAsString();
        } catch (IOException _) {
            throw new ConfigException(path + " is not UTF-8: save it as UTF-8");
        }
    }

    /** The exception's own message will not do, since it quotes the line. */
    private static String explain(String text, MarkedYAMLException failure) {
        List<String> lines =
                text.lines().limit(failure.getProblemMark().getLine() + 1L).toList();
        for (int i = 0; i < lines.size(); i++) {
            if (findInvisible(lines.get(i).replaceAll("#.*|\\t", "")) instanceof String advice)
                return "line " + (i + 1) + ": " + advice;
        }
        String problem = (failure.getContext() == null ? "" : failure.getContext() + ", ") + failure.getProblem();
        return "line " + lines.size() + ": not valid YAML: "
                + (problem.contains("alias")
                        ? "put a value that starts with * in quotes"
                        : LONG_WORD.matcher(problem).replaceAll("..."));
    }

    private static @Nullable String findInvisible(String text) {
        Matcher found = INVISIBLE.matcher(text);
        return found.find() ? "remove the invisible character U+%04X".formatted(text.codePointAt(found.start())) : null;
    }

    private static boolean isNull(Node node) {
        return node.getTag().equals(Tag.NULL);
    }

    private static int line(Node node) {
        return node.getStartMark().getLine() + 1;
    }
}
