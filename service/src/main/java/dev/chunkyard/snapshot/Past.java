package dev.chunkyard.snapshot;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.history.Rewind;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.StillWorld;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Where a rollback learns what a chunk is to hold. */
sealed interface Past extends Closeable {
    /** Together they have every chunk of the areas that may change. */
    ChunkSource[] sources(String dimension, ChunkSource live, Areas areas) throws IOException;

    /** Is called before each few chunks. */
    default void refresh() throws IOException {}

    /** {@code now} is null for a chunk that is absent. */
    Reversal compare(String dimension, ChunkPos pos, @Nullable ChunkData now, Areas areas) throws IOException;

    /** A snapshot, which stays in use until this is closed. */
    record OfSnapshot(Snapshots.Reading reading, StillWorld files) implements Past {
        @Override
        public ChunkSource[] sources(String dimension, ChunkSource live, Areas areas) throws IOException {
            return new ChunkSource[] {live, files.dimension(dimension)};
        }

        @Override
        public Reversal compare(String dimension, ChunkPos pos, @Nullable ChunkData now, Areas areas)
                throws IOException {
            return Reversal.of(now, files.dimension(dimension).read(pos), areas);
        }

        @Override
        public void close() throws IOException {
            try (reading) {
                files.close();
            }
        }
    }

    /** The history, which names the chunks, so that no other is read. */
    record OfHistory(Rewind rewind) implements Past {
        @Override
        public ChunkSource[] sources(String dimension, ChunkSource live, Areas areas) throws IOException {
            SortedMap<RegionPos, List<ChunkPos>> changed = new TreeMap<>();
            for (ChunkPos pos : rewind.chunks(dimension, areas.span()))
                changed.computeIfAbsent(RegionPos.of(pos), _ -> new ArrayList<>())
                        .add(pos);
            return new ChunkSource[] {new Listed(changed, live)};
        }

        @Override
        public void refresh() throws IOException {
            rewind.catchUp();
        }

        @Override
        public Reversal compare(String dimension, ChunkPos pos, @Nullable ChunkData now, Areas areas)
                throws IOException {
            return now == null
                    ? new Reversal.Skipped("the world has lost it")
                    : Reversal.of(now, rewind.of(dimension, now), areas);
        }

        @Override
        public void close() {}

        private record Listed(SortedMap<RegionPos, List<ChunkPos>> chunks, ChunkSource live) implements ChunkSource {
            @Override
            public SortedSet<RegionPos> regions(Box area) {
                return new TreeSet<>(chunks.keySet());
            }

            @Override
            public List<ChunkPos> slots(RegionPos region, Box area) {
                return chunks.getOrDefault(region, List.of());
            }

            @Override
            public Decoded read(ChunkPos pos) throws IOException {
                return live.read(pos);
            }
        }
    }
}
