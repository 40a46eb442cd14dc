package dev.chunkyard.survey;

import com.google.common.collect.Sets;
import dev.chunkyard.load.Loads;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What a world holds.
 *
 * @param sky for each of the dimensions, whether it has sky light
 * @param notes what an operator should know, as sentences
 */
public record Survey(String world, SortedMap<String, Census> dimensions, Map<String, Boolean> sky, List<String> notes) {
    /** How the game brings every chunk of a world to its own version. */
    public static final String UPGRADE =
            "start a Minecraft server of your shards' version on a copy of the world with --forceUpgrade";

    /** Reads every chunk of a live world. */
    public static Survey of(Loads loads, Background background, World world, ProgressListener progress)
            throws IOException {
        Map<String, ChunkSource> sources = new TreeMap<>();
        Map<String, Boolean> sky = new TreeMap<>();
        for (String key : Sets.union(world.dimensionKeys(), world.notes().sky().keySet())) {
            sources.put(key, ChunkSource.live(loads, world.dimension(key)));
            sky.put(key, world.dimension(key).hasSky());
        }
        return of(world.name(), Census.take(background, sources, progress), sky, List.of());
    }

    /** Adds to {@code notes} what the counts call for. */
    public static Survey of(
            String world, SortedMap<String, Census> dimensions, Map<String, Boolean> sky, List<String> notes) {
        List<String> all = new ArrayList<>(notes);
        long tooOld = total(dimensions, Census.Count.TOO_OLD);
        if (tooOld > 0) {
            all.add(chunks(tooOld) + " from before Minecraft 1.18 will not load. To convert them, " + UPGRADE
                    + ", and import that.");
        }
        long damaged = total(dimensions, Census.Count.DAMAGED);
        if (damaged > 0)
            all.add(chunks(damaged)
                    + " will not load because of damage. The bytes are kept as they are: see `chunkyard repair`.");
        long mixed = total(dimensions, Census.Count.MIXED);
        if (mixed > 0) {
            all.add(chunks(mixed) + " of an older game version had edits from a newer one. When the game upgrades"
                    + " such a chunk, it may misread the newer blocks and block entities.");
        }
        if (dimensions.values().stream()
                .anyMatch(census -> !census.unknownBlocks().isEmpty())) {
            all.add("Unknown blocks stay in storage, show on shards as a placeholder, and let no light through.");
        }
        return new Survey(world, dimensions, sky, List.copyOf(all));
    }

    public Survey with(String note) {
        return new Survey(
                world,
                dimensions,
                sky,
                Stream.concat(notes.stream(), Stream.of(note)).toList());
    }

    public static long total(Map<String, Census> dimensions, Census.Count what) {
        return dimensions.values().stream()
                .mapToLong(census -> census.count(what))
                .sum();
    }

    /** A number of chunks, in words. */
    public static String chunks(long count) {
        return count + (count == 1 ? " chunk" : " chunks");
    }
}
