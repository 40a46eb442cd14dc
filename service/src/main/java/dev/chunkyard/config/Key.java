package dev.chunkyard.config;

import java.util.Locale;
import java.util.function.Function;

/**
 * One setting, which has the same name in the file, the environment and the flags.
 *
 * @param name as in the file, such as {@code tls.client-ca}
 * @param label the kind of value, for {@code --help}; empty for a switch
 * @param parser throws {@link IllegalArgumentException} with advice
 */
public record Key<T>(String name, String label, Function<String, T> parser, String help) {
    static final String PREFIX = "CHUNKYARD_";

    public String flag() {
        return "--" + name.replace('.', '-');
    }

    public String variable() {
        return PREFIX + name.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
    }
}
