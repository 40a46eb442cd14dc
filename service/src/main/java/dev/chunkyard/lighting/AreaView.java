package dev.chunkyard.lighting;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.light.LightAreas;
import dev.chunkyard.light.LightChange;
import dev.chunkyard.light.LightView;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The chunks that one run of the light engine reads. Each is read once, and stays pinned until the run ends. */
final class AreaView implements LightView, AutoCloseable {
    private final ChunkCache cache;
    private final LightAreas.Area<Dimension, PendingLight> area;
    private final Function<CachedChunk, Optional<Column>> columns;
    private final Map<ChunkPos, CachedChunk> pinned = new HashMap<>();
    private final Map<ChunkPos, Optional<Column>> seen = new HashMap<>();

    /** {@code columns} says what a loaded chunk counts as in this run. */
    AreaView(
            ChunkCache cache,
            LightAreas.Area<Dimension, PendingLight> area,
            Function<CachedChunk, Optional<Column>> columns) {
        this.cache = cache;
        this.area = area;
        this.columns = columns;
    }

    List<LightChange> changes() {
        List<LightChange> changes = new ArrayList<>();
        area.marks().forEach((pos, mark) -> {
            if (at(pos) instanceof Column column) changes.add(mark.change(column.light() != null));
        });
        return changes;
    }

    /** A chunk that the run has read. */
    CachedChunk chunk(ChunkPos pos) {
        return requireNonNull(pinned.get(pos));
    }

    @Override
    public @Nullable Column at(ChunkPos pos) {
        return seen.computeIfAbsent(pos, this::look).orElse(null);
    }

    private Optional<Column> look(ChunkPos pos) {
        CachedChunk chunk = cache.pin(area.dimension(), pos);
        pinned.put(pos, chunk);
        try {
            cache.load(chunk);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return columns.apply(chunk);
    }

    @Override
    public void close() {
        pinned.values().forEach(cache::unpin);
    }
}
