package dev.chunkyard.map;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.WorldRef;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;

/** When chunks were last edited, for the newest few thousand of them in all worlds together. */
public final class RecentEdits {
    static final Duration WINDOW = Duration.ofHours(1);
    static final int KEPT = 16_384;

    /** A chunk, and how long ago its last change was. */
    public record Edit(ChunkPos chunk, Duration age) {}

    private record Key(Place place, ChunkPos chunk) {}

    private final InstantSource clock;

    /** Oldest first. */
    @GuardedBy("this")
    private final LinkedHashMap<Key, Instant> edits = new LinkedHashMap<>();

    RecentEdits(InstantSource clock) {
        this.clock = clock;
    }

    /** The newest edits that touch an area. */
    public synchronized List<Edit> in(Place place, Box area, int limit) {
        Instant now = clock.instant();
        return edits.reversed().entrySet().stream()
                .filter(edit -> area.touches(edit.getKey().chunk())
                        && edit.getKey().place().equals(place))
                .map(edit -> new Edit(edit.getKey().chunk(), Duration.between(edit.getValue(), now)))
                .takeWhile(edit -> edit.age().compareTo(WINDOW) < 0)
                .limit(limit)
                .toList();
    }

    synchronized void add(Place place, ChunkPos chunk) {
        edits.putLast(new Key(place, chunk), clock.instant());
        if (edits.size() > KEPT) edits.pollFirstEntry();
    }

    synchronized void forget(WorldRef world) {
        edits.keySet().removeIf(key -> key.place().world().equals(world));
    }
}
