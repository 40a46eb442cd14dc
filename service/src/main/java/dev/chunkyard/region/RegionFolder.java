package dev.chunkyard.region;

import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * The folder of one dimension's region files. Two of these are never equal, so that a world's successor at the same
 * path inherits none of its open files.
 */
public final class RegionFolder {
    private final Path world;
    private final Path path;
    private final String worldName;
    private final String dimension;

    /** {@code path} lies under the existing folder {@code world}, and need not exist. */
    public RegionFolder(Path world, Path path, String worldName, String dimension) {
        this.world = world;
        this.path = path;
        this.worldName = worldName;
        this.dimension = dimension;
    }

    public Path path() {
        return path;
    }

    /** The regions that have a file, in their natural order. */
    public List<RegionPos> list(Volume volume) throws IOException {
        SortedSet<RegionPos> regions = new TreeSet<>();
        for (String name : volume.list(path)) {
            if (RegionPos.ofFileName(name) instanceof RegionPos region) regions.add(region);
        }
        return List.copyOf(regions);
    }

    public Path world() {
        return world;
    }

    String worldName() {
        return worldName;
    }

    String dimension() {
        return dimension;
    }
}
