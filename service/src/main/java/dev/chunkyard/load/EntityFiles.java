package dev.chunkyard.load;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Regions;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.util.List;

/**
 * The game's {@code entities/} of one dimension, which the server only ever reads. Its world must stay borrowed. The game
 * removes a chunk with its last entity and never shrinks the file, so here a region that points to nothing is usual.
 */
public final class EntityFiles implements AutoCloseable {
    private final Volume volume;
    private final Regions regions;
    private final RegionFolder folder;

    public EntityFiles(Volume volume, Dimension dimension) {
        this.volume = volume;
        regions = new Regions(volume, 4, new CompositeMeterRegistry());
        folder = new RegionFolder(
                dimension.world().folder(), dimension.regions().path().resolveSibling("entities"), "", dimension.key());
    }

    public List<RegionPos> regions() throws IOException {
        return folder.list(volume);
    }

    /** The places in a region that have something stored. */
    public List<ChunkPos> chunks(RegionPos region) throws IOException {
        try (RegionFile file = regions.borrow(folder, region)) {
            return file.header().isEmptied() ? List.of() : file.chunks();
        }
    }

    public RegionFile.Stored read(ChunkPos pos) throws IOException {
        try (RegionFile file = regions.borrow(folder, RegionPos.of(pos))) {
            return file.header().isEmptied() ? new RegionFile.Stored(pos, null, null, Verdict.ABSENT) : file.read(pos);
        }
    }

    @Override
    public void close() {
        regions.close();
    }
}
