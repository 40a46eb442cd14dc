package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.region.RegionPos;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Where a world folder keeps each dimension: as the game did before 26.1, or as it has since. */
public final class Layout {
    /** The folders of the three vanilla dimensions before 26.1. Other dimensions lay where they do now. */
    public static final Map<String, String> CLASSIC =
            Map.of(Names.OVERWORLD, "", Names.NETHER, "DIM-1", Names.END, "DIM1");

    private Layout() {}

    /** A dimension's folder in today's layout: the parent of its {@code region} folder. */
    public static Path modern(Path world, String dimension) {
        return world.resolve("dimensions").resolve(dimension.replace(':', '/'));
    }

    /** The folder of a dimension's region files. A new dimension follows the layout that the world has. */
    public static Path regionFolder(Volume volume, Path world, String dimension) throws IOException {
        Path modern = modern(world, dimension).resolve("region");
        String classicName = CLASSIC.get(dimension);
        if (classicName == null) return modern;
        Path classic = world.resolve(classicName).resolve("region");
        boolean inModern = hasRegions(volume, modern);
        boolean inClassic = hasRegions(volume, classic);
        if (inModern && inClassic) {
            throw Refusal.precondition("both " + classic + " and " + modern + " hold region files of " + dimension
                    + "; move away the one that is out of date");
        }
        if (inModern || inClassic) return inModern ? modern : classic;
        return volume.isDirectory(world.resolve("region")) && !volume.isDirectory(modern(world, Names.OVERWORLD))
                ? classic
                : modern;
    }

    /** The dimensions that have region files. */
    public static SortedSet<String> dimensions(Volume volume, Path world) throws IOException {
        SortedSet<String> found = new TreeSet<>();
        for (var classic : CLASSIC.entrySet()) {
            if (hasRegions(volume, world.resolve(classic.getValue()).resolve("region"))) found.add(classic.getKey());
        }
        for (String namespace : volume.list(world.resolve("dimensions"))) {
            collect(volume, world.resolve("dimensions").resolve(namespace), namespace + ":", found);
        }
        return found;
    }

    private static void collect(Volume volume, Path folder, String prefix, Set<String> found) throws IOException {
        for (String name : volume.list(folder)) {
            if (!Names.isDimension(prefix + name)) continue;
            if (hasRegions(volume, folder.resolve(name).resolve("region"))) found.add(prefix + name);
            else collect(volume, folder.resolve(name), prefix + name + "/", found);
        }
    }

    private static boolean hasRegions(Volume volume, Path folder) throws IOException {
        return volume.list(folder).stream().anyMatch(name -> RegionPos.ofFileName(name) != null);
    }
}
