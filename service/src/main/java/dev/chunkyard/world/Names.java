package dev.chunkyard.world;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** The rules that keep the names of worlds and dimensions inside the data folder, on any operating system. */
public final class Names {
    public static final String OVERWORLD = "minecraft:overworld";
    public static final String NETHER = "minecraft:the_nether";
    public static final String END = "minecraft:the_end";

    private static final int MAX_BYTES = 200;
    private static final Pattern WORLD = Pattern.compile("(?![. ])[^\\p{C}\\p{Zl}\\p{Zp}/\\\\:*?\"<>|]+(?<![. ])");
    private static final String PART = "[a-z0-9_-][a-z0-9_.-]*";
    private static final Pattern DIMENSION = Pattern.compile(PART + ":" + PART + "(/" + PART + "){0,3}");

    private Names() {}

    public static boolean isWorld(String name) {
        return name.getBytes(StandardCharsets.UTF_8).length <= MAX_BYTES
                && WORLD.matcher(name).matches();
    }

    /** Returns {@code name} if it can name a world. */
    @CanIgnoreReturnValue
    public static String world(String name) {
        if (isWorld(name)) return name;
        throw Refusal.invalid(quote(name) + " cannot be a name: use 1 to " + MAX_BYTES
                + " bytes, none of / \\ : * ? \" < > | or control characters, and no dot or space at either end");
    }

    /** A dimension's full key. Empty means the overworld, and the namespace defaults to {@code minecraft}. */
    public static String dimension(String name) {
        String key = name.isEmpty() ? OVERWORLD : name.contains(":") ? name : "minecraft:" + name;
        if (isDimension(key)) return key;
        throw Refusal.invalid(quote(name) + " cannot name a dimension: use a key such as " + NETHER);
    }

    static boolean isDimension(String key) {
        return key.length() <= MAX_BYTES && DIMENSION.matcher(key).matches();
    }

    /** A user's text, made safe and short for a message or a log line. */
    public static String quote(String text) {
        return "'" + printable(text) + "'";
    }

    public static String printable(String text) {
        return (text.length() > MAX_BYTES ? text.substring(0, MAX_BYTES) + "..." : text)
                .replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }
}
