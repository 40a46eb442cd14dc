package dev.chunkyard.survey;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.load.Loads;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** One search of a live world for blocks. */
public final class BlockSearch {
    /** A block that matches. */
    public record Found(String dimension, int x, int y, int z, BlockState block) {}

    /** The matching cells of one section. */
    private record Hits(ChunkPos chunk, int y, Paletted<BlockState> blocks, BitSet cells) {}

    private final Loads loads;
    private final Background background;
    private final BlockQuery query;
    private final Box area;
    private final Consumer<List<Found>> results;
    private final AtomicLong unreadable = new AtomicLong();
    private final AtomicLong damaged = new AtomicLong();
    private long left;
    private boolean more;

    /** {@code results} gets at most {@code limit} blocks in all, a section's worth at a time. */
    public BlockSearch(
            Loads loads, Background background, BlockQuery query, Box area, long limit, Consumer<List<Found>> results) {
        this.loads = loads;
        this.background = background;
        this.query = query;
        this.area = area;
        this.left = limit;
        this.results = results;
    }

    public void run(List<Dimension> dimensions, ProgressListener progress) throws IOException {
        Sweep sweep = new Sweep(background, area, "Searching", progress);
        for (Dimension dimension : dimensions) sweep.expect(ChunkSource.live(loads, dimension));
        for (Dimension dimension : dimensions) {
            if (more) return;
            ChunkSource source = ChunkSource.live(loads, dimension);
            sweep.walk(
                    chunks -> {
                        for (List<Hits> sections : sweep.map(chunks, pos -> search(source.read(pos)))) {
                            for (Hits hits : sections) report(dimension.key(), hits);
                        }
                        return !more;
                    },
                    source);
        }
    }

    /** Whether the search stopped at its limit, with matches left. */
    public boolean hasMore() {
        return more;
    }

    /** The damaged and too old chunks that it met. */
    public long unreadableChunks() {
        return unreadable.get();
    }

    /** Those of {@link #unreadableChunks} that are damaged. */
    public long damagedChunks() {
        return damaged.get();
    }

    private List<Hits> search(Decoded decoded) {
        if (decoded instanceof Decoded.Damaged) damaged.incrementAndGet();
        if (decoded instanceof Decoded.Unusable) unreadable.incrementAndGet();
        if (!(decoded instanceof Decoded.Finished finished)) return List.of();
        ChunkData chunk = finished.chunk();
        List<Hits> found = new ArrayList<>();
        int end = Math.min(chunk.endSection(), (area.maxY() >> 4) + 1);
        for (int y = Math.max(chunk.minSection(), area.minY() >> 4); y < end; y++) {
            Paletted<BlockState> blocks = chunk.section(y).blocks();
            BitSet wanted = new BitSet();
            for (int i = 0; i < blocks.palette().size(); i++)
                wanted.set(i, query.matches(blocks.palette().get(i)));
            if (wanted.isEmpty()) continue;
            short[] indices = blocks.indices();
            BitSet cells = new BitSet();
            for (int i = 0; i < indices.length; i++) {
                if (wanted.get(indices[i]) && area.contains(chunk.pos(), (y << 12) | i)) cells.set(i);
            }
            if (!cells.isEmpty()) found.add(new Hits(chunk.pos(), y, blocks, cells));
        }
        return found;
    }

    private void report(String dimension, Hits hits) {
        List<Found> found = hits.cells().stream()
                .limit(left)
                .mapToObj(i -> new Found(
                        dimension,
                        Cells.worldX(hits.chunk(), i),
                        hits.y() * 16 + (i >> 8),
                        Cells.worldZ(hits.chunk(), i),
                        hits.blocks().get(i)))
                .toList();
        left -= found.size();
        more |= found.size() < hits.cells().cardinality();
        if (!found.isEmpty()) results.accept(found);
    }
}
