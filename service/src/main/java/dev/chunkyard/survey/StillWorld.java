package dev.chunkyard.survey;

import com.google.common.collect.Sets;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Regions;
import dev.chunkyard.world.Layout;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A world folder that nobody writes to: a snapshot, or something staged. It opens region files by itself, so that
 * reading it neither evicts nor is counted among those of the live worlds.
 */
public final class StillWorld implements AutoCloseable {
    private static final int OPEN_REGIONS = 4;

    private final Volume volume;
    private final Path folder;
    private final Regions regions;

    public StillWorld(Volume volume, Path folder) {
        this.volume = volume;
        this.folder = folder;
        this.regions = new Regions(volume, OPEN_REGIONS, new CompositeMeterRegistry());
    }

    /** The dimensions that have region files, and those that are {@code noted}, by key. */
    public SortedMap<String, ChunkSource> dimensions(Set<String> noted) throws IOException {
        SortedMap<String, ChunkSource> all = new TreeMap<>();
        for (String key : Sets.union(Layout.dimensions(volume, folder), noted)) all.put(key, dimension(key));
        return all;
    }

    /** A dimension, which may be empty. Its chunks come without sky light. */
    public ChunkSource dimension(String key) throws IOException {
        return new Source(new RegionFolder(folder, Layout.regionFolder(volume, folder, key), "", key));
    }

    @Override
    public void close() {
        regions.close();
    }

    private final class Source implements ChunkSource {
        private final RegionFolder files;

        Source(RegionFolder files) {
            this.files = files;
        }

        @Override
        public SortedSet<RegionPos> regions(Box area) throws IOException {
            SortedSet<RegionPos> found = new TreeSet<>(files.list(volume));
            found.removeIf(region -> !region.touches(area));
            return found;
        }

        @Override
        public List<ChunkPos> slots(RegionPos region, Box area) throws IOException {
            try (RegionFile file = regions.borrow(files, region)) {
                return file.chunks().stream().filter(area::touches).toList();
            }
        }

        @Override
        public Decoded read(ChunkPos pos) throws IOException {
            try (RegionFile file = regions.borrow(files, RegionPos.of(pos))) {
                return file.read(pos).decode(false);
            }
        }
    }
}
