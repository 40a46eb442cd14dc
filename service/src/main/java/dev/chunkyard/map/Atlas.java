package dev.chunkyard.map;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The maps of all worlds.
 *
 * <p>A tile is drawn when it is asked for. A change only marks the tiles that show it and gives them a new
 * <em>stamp</em>, so a viewer polls stamps, which opens no world, and asks again for the tiles whose stamp has moved.
 * Stamps are kept apart from the pixels, or a view larger than the cache would be drawn over and over.
 *
 * <p>A change marks the drawing and then drops the stamp, and a reader takes the stamp and then the drawing. So a
 * picture is never older than its stamp.
 */
public final class Atlas implements Feed.Observer, AutoCloseable {
    private static final long CACHE_BYTES = Math.min(Runtime.getRuntime().maxMemory() / 16, 64 << 20);
    private static final int MAX_STAMPS = 16_384;
    private static final Duration UNSEEN = Duration.ofMinutes(10);

    /** {@code png} is empty if the tile has no chunks. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Picture(String stamp, byte[] png) {}

    private final MapReader reader;
    private final RecentEdits edits;
    private final Cache<Tile, Drawing> drawings;
    private final Cache<Tile, String> stamps;
    private final Cache<Place, Box> builtAreas =
            Caffeine.newBuilder().maximumSize(256).expireAfterWrite(UNSEEN).build();
    private final Map<Drawing.Effort, Timer> timers = new EnumMap<>(Drawing.Effort.class);

    /** Starts following the feed, with up to a sixteenth of the heap or 64 MiB for tiles. */
    public static Atlas of(MapReader reader, Feed feed, InstantSource clock, MeterRegistry registry) {
        return of(reader, feed, CACHE_BYTES, clock, registry);
    }

    /** Gives each of a node's groups an equal part of that. */
    public static void share(Collection<Atlas> all) {
        for (Atlas atlas : all)
            atlas.drawings.policy().eviction().orElseThrow().setMaximum(CACHE_BYTES / Math.max(1, all.size()));
    }

    static Atlas of(MapReader reader, Feed feed, long cacheBytes, InstantSource clock, MeterRegistry registry) {
        Atlas atlas = new Atlas(reader, cacheBytes, clock, registry);
        feed.observe(atlas);
        return atlas;
    }

    private Atlas(MapReader reader, long cacheBytes, InstantSource clock, MeterRegistry registry) {
        this.reader = reader;
        edits = new RecentEdits(clock);
        drawings = expiring()
                .maximumWeight(cacheBytes)
                .<Tile, Drawing>weigher((_, drawing) -> drawing.bytes())
                .build();
        stamps = expiring().maximumSize(MAX_STAMPS).build();
        Gauge.builder("chunkyard.map.cache", drawings, Atlas::bytes)
                .description("Heap that map tiles take")
                .baseUnit("bytes")
                .register(registry);
        for (Drawing.Effort effort : Drawing.Effort.values()) {
            String label = effort.name().toLowerCase(Locale.ROOT);
            timers.put(
                    effort,
                    Histograms.timer(
                            registry,
                            "chunkyard.map.tile",
                            "How long a map tile took, with its waits",
                            "effort",
                            label));
        }
    }

    /** Differs from every earlier stamp of the tile once the tile has changed, even across a restart. */
    public String stamp(Tile tile) {
        return stamps.get(
                tile, _ -> Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    public Picture picture(Tile tile, Layer layer) throws IOException {
        long start = System.nanoTime();
        String stamp = stamp(tile);
        Drawing drawing = drawings.get(tile, Drawing::new);
        try {
            Drawing.Result result = drawing.picture(layer, reader);
            Histograms.lap(requireNonNull(timers.get(result.effort())), start);
            // Has the cache weigh it again.
            drawings.asMap().replace(tile, drawing, drawing);
            return new Picture(stamp, result.png());
        } catch (IOException | RuntimeException e) {
            drawings.asMap().remove(tile, drawing);
            throw e;
        }
    }

    /** Where a map should open, or empty if there is nothing to see. */
    public Optional<Box> builtArea(Place place) throws IOException {
        if (builtAreas.getIfPresent(place) instanceof Box known) return Optional.of(known);
        Optional<Box> found = reader.visit(place, dimension -> BuiltArea.of(dimension, reader, reader.volume()));
        found.ifPresent(box -> builtAreas.put(place, box));
        return found;
    }

    public RecentEdits edits() {
        return edits;
    }

    @Override
    public void changed(Dimension dimension, ChunkPos pos, boolean edited) {
        Place place = Place.of(dimension);
        if (edited) edits.add(place, pos);
        if (stamps.asMap().isEmpty() && drawings.asMap().isEmpty()) return;
        for (int level = 0; level <= Tile.MAX_LEVEL; level++) {
            Tile tile = Tile.of(place, level, pos);
            if (drawings.policy().getIfPresentQuietly(tile) instanceof Drawing drawing) drawing.markChanged(pos);
            stamps.invalidate(tile);
        }
    }

    @Override
    public void removed(WorldRef world) {
        edits.forget(world);
        builtAreas.asMap().keySet().removeIf(place -> place.world().equals(world));
        drawings.asMap().keySet().removeIf(tile -> tile.place().world().equals(world));
        stamps.asMap().keySet().removeIf(tile -> tile.place().world().equals(world));
    }

    /** Ends the drawing that is under way, after which the worlds may close. */
    @Override
    public void close() {
        reader.close();
    }

    private static Caffeine<Object, Object> expiring() {
        return Caffeine.newBuilder().expireAfterAccess(UNSEEN).scheduler(Scheduler.systemScheduler());
    }

    private static double bytes(Cache<Tile, Drawing> drawings) {
        drawings.cleanUp();
        return (double)
                drawings.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }
}
