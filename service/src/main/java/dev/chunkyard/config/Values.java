package dev.chunkyard.config;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers for the kinds of value that settings have. Each throws {@link IllegalArgumentException} with advice. */
public final class Values {
    // Three decimals are refused: 1.024 is a thousands separator in much of the world.
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,2})?) ?([a-z]+)");
    private static final Map<String, Long> MILLIS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Pattern BYTE_UNIT = Pattern.compile("b|[kmgt]i?b?");

    private Values() {}

    public static Function<String, Integer> integer(int min, int max) {
        return text -> {
            if (text.matches("\\d{1,9}") && Integer.parseInt(text) >= min && Integer.parseInt(text) <= max)
                return Integer.parseInt(text);
            throw new IllegalArgumentException("use a whole number from " + min + " to " + max);
        };
    }

    public static Function<String, Double> fraction(double min) {
        return text -> {
            if (text.matches("\\d*\\.?\\d+") && Double.parseDouble(text) >= min && Double.parseDouble(text) <= 1)
                return Double.parseDouble(text);
            throw new IllegalArgumentException("use a number from " + min + " to 1, such as 0.5");
        };
    }

    /** A size with its unit. Every unit is a power of 1,024, as in {@code -Xmx}. */
    public static Function<String, Long> bytes(int minMebibytes) {
        return text -> {
            Matcher size = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
            if (size.matches() && BYTE_UNIT.matcher(size.group(2)).matches()) {
                long bytes = times(
                        size.group(1), 1L << (10 * "bkmgt".indexOf(size.group(2).charAt(0))));
                if (bytes >= (long) minMebibytes << 20 && bytes <= 1L << 50) return bytes;
            } else if (text.equals("0") && minMebibytes == 0) return 0L;
            throw new IllegalArgumentException(
                    "use a size with its unit, such as 512MiB or 2GiB, from " + minMebibytes + "MiB to 1024TiB");
        };
    }

    public static Duration duration(String text) {
        Matcher time = QUANTITY.matcher(text);
        if (time.matches() && MILLIS.containsKey(time.group(2))) {
            long millis = times(time.group(1), requireNonNull(MILLIS.get(time.group(2))));
            if (millis > 0 && millis <= Duration.ofDays(3650).toMillis()) return Duration.ofMillis(millis);
        }
        throw new IllegalArgumentException("use a time from 1ms to 3650d with its unit: ms, s, m, h or d");
    }

    public static boolean bool(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw new IllegalArgumentException("use true or false");
        };
    }

    public static Function<String, String> oneOf(String... choices) {
        return text -> {
            if (List.of(choices).contains(text.toLowerCase(Locale.ROOT))) return text.toLowerCase(Locale.ROOT);
            throw new IllegalArgumentException("use one of " + String.join(", ", choices));
        };
    }

    /** A path, in which a leading {@code ~} is the home folder. */
    public static Path path(String text) {
        if (text.contains("${")) throw new IllegalArgumentException("variables are not expanded; write the path out");
        return text.equals("~") || text.startsWith("~/")
                ? Path.of(System.getProperty("user.home"), text.substring(1))
                : Path.of(text);
    }

    public static InetAddress address(String text) {
        try {
            // The JDK would read "25590" as the address 0.0.99.246.
            if (!text.matches("\\d+(\\.\\d+){0,2}")) return InetAddress.getByName(text);
        } catch (UnknownHostException _) {
            // The advice below covers it.
        }
        throw new IllegalArgumentException(
                "use an address of this machine without a port, such as 127.0.0.1 or 0.0.0.0");
    }

    /** A parsed value in the form that people write. Only sizes are longs. */
    public static String show(Object value) {
        return switch (value) {
            case Long bytes -> bytes % (1 << 20) == 0 ? (bytes >> 20) + "MiB" : bytes + "B";
            case Duration time -> time.toMillisPart() == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
            case InetAddress address -> address.getHostAddress();
            default -> value.toString();
        };
    }

    private static long times(String number, long unit) {
        return new BigDecimal(number)
                .multiply(BigDecimal.valueOf(unit))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }
}
