package dev.chunkyard.world;

import java.time.Duration;
import java.util.List;

/** How much history a node keeps, and of which worlds. With no bytes it keeps none. */
public record HistoryPolicy(Duration keep, long bytes, List<Glob> worlds) {
    public static final HistoryPolicy DEFAULT = new HistoryPolicy(Duration.ofDays(30), 1L << 30, Glob.list("*"));
    public static final HistoryPolicy OFF = new HistoryPolicy(DEFAULT.keep, 0, DEFAULT.worlds);

    /** For a restore, which leaves it to the server's own settings what is dropped. */
    public static final HistoryPolicy WHOLE =
            new HistoryPolicy(Duration.ofMillis(Long.MAX_VALUE), Long.MAX_VALUE, DEFAULT.worlds);

    public boolean isOn() {
        return bytes > 0;
    }

    public boolean covers(String world) {
        return isOn() && worlds.stream().anyMatch(pattern -> pattern.matches(world));
    }
}
