package dev.chunkyard.map;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One tile in the cache: its pixels, and which of its chunks have changed since they were painted. */
final class Drawing {
    /** A tile with more chunks than this lets one chunk stand for each square of several. */
    static final int MAX_CHUNKS = 4096;

    private static final int OVERHEAD_BYTES = 1024;

    private final Tile tile;

    @GuardedBy("this")
    private BitSet changed = new BitSet();

    /** Guards the fields below, and is held while drawing, so that two viewers of a tile share the work. */
    private final ReentrantLock drawing = new ReentrantLock();

    private final Map<Layer, byte[]> pngs = new EnumMap<>(Layer.class);
    private @Nullable Raster raster;
    private boolean whole;
    /** The side of the square of chunks that one chunk stands for. */
    private int stride = 1;

    private volatile int bytes;

    /** How much work a picture took. */
    enum Effort {
        CACHED,
        PATCHED,
        DRAWN
    }

    /** {@code png} is empty if the tile has no chunks. */
    @SuppressWarnings("ArrayRecordComponent")
    record Result(byte[] png, Effort effort) {}

    Drawing(Tile tile) {
        this.tile = tile;
    }

    synchronized void markChanged(ChunkPos chunk) {
        changed.set(tile.indexOf(chunk));
    }

    /** About the most heap that it takes until it is next drawn. */
    int bytes() {
        return OVERHEAD_BYTES + tile.chunks() * tile.chunks() / Byte.SIZE + bytes;
    }

    /** The layer with every change so far. The world is opened only if there is something to read. */
    Result picture(Layer layer, MapReader reader) throws IOException {
        drawing.lock();
        try {
            Effort effort = update(reader);
            byte[] png = pngs.get(layer);
            if (png == null) {
                png = raster instanceof Raster pixels ? reader.paced(() -> pixels.png(layer)) : new byte[0];
                pngs.put(layer, png);
            }
            bytes = (raster == null ? 0 : Raster.BYTES)
                    + pngs.values().stream().mapToInt(each -> each.length).sum();
            return new Result(png, effort);
        } finally {
            drawing.unlock();
        }
    }

    private Effort update(MapReader reader) throws IOException {
        BitSet stale = takeChanged();
        if (whole && stale.isEmpty()) return Effort.CACHED;
        boolean patch = whole && stale.cardinality() <= MAX_CHUNKS;
        // The changes have been taken, so a failure must lead to a fresh start.
        whole = false;
        pngs.clear();
        Effort effort = reader.visit(tile.place(), dimension -> {
            List<ChunkPos> chunks = patch
                    ? onePerSquare(stale.stream().mapToObj(tile::chunk).toList())
                    : startAfresh(reader.chunks(dimension, reader.regions(dimension, tile.area()), tile.area()));
            reader.look(dimension, chunks, this::paint);
            return patch ? Effort.PATCHED : Effort.DRAWN;
        });
        whole = true;
        return effort;
    }

    private synchronized BitSet takeChanged() {
        BitSet taken = changed;
        changed = new BitSet();
        return taken;
    }

    /** Returns the chunks to paint, out of all that the tile has. */
    private List<ChunkPos> startAfresh(List<ChunkPos> all) {
        raster = null;
        stride = 1;
        List<ChunkPos> chosen = all;
        while (chosen.size() > MAX_CHUNKS) {
            stride *= 2;
            chosen = onePerSquare(chosen);
        }
        return chosen;
    }

    private List<ChunkPos> onePerSquare(List<ChunkPos> chunks) {
        Set<ChunkPos> squares = new HashSet<>();
        List<ChunkPos> chosen = new ArrayList<>();
        for (ChunkPos chunk : chunks) if (squares.add(cornerOf(chunk))) chosen.add(chunk);
        return chosen;
    }

    private ChunkPos cornerOf(ChunkPos chunk) {
        return new ChunkPos(chunk.x() & -stride, chunk.z() & -stride);
    }

    private void paint(ChunkPos chunk, Surface surface) {
        if (raster == null) raster = new Raster(tile.level());
        int corner = tile.indexOf(cornerOf(chunk));
        int pixels = 16 >> tile.level();
        raster.paint(surface, corner % tile.chunks() * pixels, corner / tile.chunks() * pixels, pixels * stride);
    }
}
