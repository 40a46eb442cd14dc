package dev.chunkyard.config;

import io.helidon.config.Config;
import io.helidon.config.ConfigSources;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** The settings in force: flags over the environment over the file. Every value is checked, also an overridden one. */
public final class Configuration {
    /** Variables that belong to the launcher, the other commands, shards and tests. */
    private static final Pattern NOT_SETTINGS = Pattern.compile(
            Key.PREFIX + "(CONFIG|HOME|VERSION|JAVA_\\w+|TEST_\\w+|SERVER|WORLD|TLS|TOKEN|(TOKEN|CA|CERT|KEY)_FILE)");

    /** What Kubernetes sets for each Service whose name starts with "chunkyard", as NAME=VALUE. */
    private static final Pattern SERVICE_LINK =
            Pattern.compile("\\w+_SERVICE_(HOST|PORT\\w*)=.*|\\w+_PORT_\\d+_(TCP|UDP|SCTP)\\w*=.*|\\w+_PORT=\\w+://.*");

    private static final String VERSION = "version";

    private final List<Key<?>> keys;
    private final Config config;

    /** Reads the three sources. {@code flags} holds the values from the command line by key name. */
    public Configuration(
            List<Key<?>> keys, @Nullable Path file, Map<String, String> environment, Map<String, String> flags) {
        this.keys = keys;
        config = Config.builder(
                        ConfigSources.create(fromFlags(flags), "flags"),
                        ConfigSources.create(fromEnvironment(environment), "environment"),
                        ConfigSources.create(file == null ? Map.of() : fromFile(file), "file"))
                .disableEnvironmentVariablesSource()
                .disableSystemPropertiesSource()
                .disableKeyResolving()
                .disableValueResolving()
                .disableFilterServices()
                .disableParserServices()
                .disableMapperServices()
                .build();
    }

    public <T> Optional<T> get(Key<T> key) {
        return config.get(key.name()).asString().asOptional().map(key.parser());
    }

    private Map<String, String> fromFlags(Map<String, String> flags) {
        flags.forEach((name, text) -> {
            Key<?> key = find(name, Key::name, "unknown setting");
            var _ = parse(key, text, key.flag());
        });
        return flags;
    }

    private Map<String, String> fromEnvironment(Map<String, String> environment) {
        Map<String, String> values = new HashMap<>();
        new TreeMap<>(environment).forEach((name, text) -> {
            if (!name.startsWith(Key.PREFIX)
                    || text.isBlank()
                    || NOT_SETTINGS.matcher(name).matches()
                    || SERVICE_LINK.matcher(name + "=" + text).matches()) return;
            Key<?> key = find(name, Key::variable, "unknown environment variable");
            var _ = parse(key, text.strip(), name);
            values.put(key.name(), text.strip());
        });
        return values;
    }

    private Map<String, String> fromFile(Path path) {
        YamlFile file = new YamlFile(path, SmallFile.read(path));
        if (file.entries().isEmpty())
            throw new ConfigException(path + " is empty; to use the defaults, write `version: 1` in it");
        Map<String, String> values = new HashMap<>();
        flatten(path, file, "", file.entries(), values);
        return values;
    }

    private void flatten(
            Path path, YamlFile file, String prefix, Map<String, YamlFile.Entry> entries, Map<String, String> values) {
        entries.forEach((part, entry) -> {
            String name = prefix + part;
            String where = file.where(entry.key());
            if (name.equals(VERSION)) {
                if (!file.text(entry.value()).equals("1"))
                    throw file.error(entry.key(), "this server reads only version 1 of the config file");
            } else if (keys.stream().anyMatch(key -> key.name().startsWith(name + "."))) {
                if (!(entry.value() instanceof MappingNode)
                        && !file.items(entry.value()).isEmpty())
                    throw file.error(entry.key(), name + " takes no value of its own, only keys indented below it");
                flatten(path, file, name + ".", file.entries(entry.value()), values);
            } else {
                Key<?> key = find(name, Key::name, where + ": unknown key");
                boolean listed = entry.value() instanceof SequenceNode;
                String text = file.items(entry.value()).stream().map(file::text).collect(Collectors.joining(","));
                Object value = parse(key, text, where + ": " + name);
                if (listed && !(value instanceof List)) throw file.error(entry.key(), name + " takes a single value");
                if (value instanceof Path relative)
                    text = path.toAbsolutePath().resolveSibling(relative).toString();
                if (values.put(name, text) != null) throw file.error(entry.key(), name + " is set twice");
            }
        });
    }

    private Key<?> find(String name, Function<Key<?>, String> spelling, String problem) {
        for (Key<?> key : keys) if (spelling.apply(key).equals(name)) return key;
        String advice = keys.stream()
                .map(spelling)
                .filter(known -> resembles(letters(name), letters(known)))
                .findFirst()
                .map(known -> "did you mean " + known + "?")
                .orElse("`chunkyard serve --help` lists the settings");
        throw new ConfigException(problem + " '" + name + "'; " + advice);
    }

    private static Object parse(Key<?> key, String text, String where) {
        if (text.isBlank()) throw new ConfigException(where + " has no value: give one, or leave it out");
        try {
            return key.parser().apply(text);
        } catch (IllegalArgumentException e) {
            throw new ConfigException(where + " cannot be '" + text + "': " + e.getMessage());
        }
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "");
    }

    /** Whether the two differ only in one stretch of up to two letters. */
    private static boolean resembles(String a, String b) {
        int shorter = Math.min(a.length(), b.length());
        int head = 0;
        while (head < shorter && a.charAt(head) == b.charAt(head)) head++;
        int tail = 0;
        while (head + tail < shorter && a.charAt(a.length() - 1 - tail) == b.charAt(b.length() - 1 - tail)) tail++;
        return Math.max(a.length(), b.length()) - head - tail <= 2;
    }
}
