package dev.chunkyard.transfer;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.survey.Census;
import dev.chunkyard.survey.Census.Count;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SkyProbe;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Whether staged files can be served as a world, and with which skies. */
final class Admission {
    private final SortedMap<String, Census> dimensions;
    private final Map<String, Boolean> sky = new TreeMap<>();
    private final List<String> notes = new ArrayList<>();

    private Admission(
            SortedMap<String, Census> dimensions, Map<String, Boolean> notedSky, Map<String, Boolean> givenSky) {
        this.dimensions = dimensions;
        checkChunks();
        for (String key : givenSky.keySet()) {
            if (!dimensions.containsKey(key)) {
                throw Refusal.invalid("--sky names " + key + ", but the world's dimensions are "
                        + String.join(", ", dimensions.keySet()));
            }
        }
        sky.putAll(notedSky);
        sky.putAll(givenSky);
        List<String> unknown = new ArrayList<>();
        dimensions.forEach((key, census) -> {
            if (sky.containsKey(key)) return;
            if (workOutSky(key, census) instanceof Boolean found) sky.put(key, found);
            else unknown.add(key);
        });
        if (!unknown.isEmpty()) throw askForSkies(unknown);
        noteVersions();
    }

    /** Reads every chunk, and refuses what no shard could play. */
    static Admission of(StagingArea area, Path folder, Map<String, Boolean> givenSky, ProgressListener progress)
            throws IOException {
        Volume volume = area.volume();
        boolean described = volume.stat(folder.resolve(WorldPaths.LEVEL)) != null
                || volume.stat(folder.resolve(WorldPaths.MANIFEST)) != null;
        Map<String, Boolean> notedSky = Manifest.skyOf(volume, folder);
        try (StillWorld world = new StillWorld(volume, folder)) {
            SortedMap<String, ChunkSource> sources;
            try {
                sources = world.dimensions(notedSky.keySet());
            } catch (Refusal e) {
                throw NotImported.because(String.valueOf(e.getMessage())
                        .replace(folder + folder.getFileSystem().getSeparator(), ""));
            }
            if (sources.isEmpty() && !described)
                throw NotImported.because("it has no region files; make an empty world with `chunkyard create`");
            return new Admission(Census.take(area.background(), sources, progress), notedSky, givenSky);
        }
    }

    Survey survey(String name) {
        return Survey.of(name, dimensions, sky, notes);
    }

    /** Whether the dimension was given a sky that its stored light was not computed for. */
    boolean contradictsLight(String key) {
        return requireNonNull(dimensions.get(key)).skyOfLight() instanceof Boolean stored
                && !stored.equals(sky.get(key));
    }

    private void checkChunks() {
        if (Survey.total(dimensions, Count.FINISHED) > 0) return;
        if (Survey.total(dimensions, Count.TOO_OLD) > 0) {
            throw NotImported.because("it is from before Minecraft 1.18 (DataVersion "
                    + versions().min().orElseThrow() + "); to convert it, " + Survey.UPGRADE + ", and import that");
        }
        if (Survey.total(dimensions, Count.UNFINISHED) == 0 && Survey.total(dimensions, Count.DAMAGED) > 0) {
            throw NotImported.because("all its chunks are damaged, such as "
                    + dimensions.values().stream()
                            .flatMap(census -> census.problems().stream())
                            .findFirst()
                            .orElseThrow());
        }
        notes.add("The world has no finished chunk, so shards will see it as empty.");
    }

    private @Nullable Boolean workOutSky(String key, Census census) {
        if (census.skyOfLight() instanceof Boolean stored) {
            if (!stored && key.equals(Names.OVERWORLD)) {
                notes.add(
                        "The overworld's chunks have no sky light, and will get none. To store a lone region folder as another dimension, import it with --dimension.");
            }
            return stored;
        }
        if (census.count(Count.FINISHED) == 0) return SkyProbe.byName(key);
        boolean likely = Layout.CLASSIC.containsKey(key) || census.count(Count.UNLIT_WITH_SKY) > 0;
        return (likely && !looksLikeNether(key)) ? SkyProbe.byName(key) : null;
    }

    private boolean looksLikeNether(String key) {
        Census census = requireNonNull(dimensions.get(key));
        return !key.equals(Names.NETHER) && census.count(Count.NETHER_BIOME) == census.count(Count.FINISHED);
    }

    private Refusal askForSkies(List<String> keys) {
        String options = keys.stream()
                .map(key -> "--sky " + key + "=" + !looksLikeNether(key))
                .collect(Collectors.joining(" "));
        return NotImported.because("no chunk shows whether there is sky light in " + keys.size()
                + " of its dimensions; say true or false for each, which by their biomes would be " + options);
    }

    private void noteVersions() {
        int own = BlockTable.dataVersion();
        if (versions().anyMatch(version -> version > own)) {
            notes.add("Some chunks are of a newer game than this server knows (DataVersion " + own
                    + "). Upgrade Chunkyard, or new blocks will be lit as if they were stone.");
        }
        if (versions().anyMatch(version -> version < own) && Survey.total(dimensions, Count.BLOCK_ENTITIES) > 0) {
            notes.add("Some chunks are older than this server's game (DataVersion " + own
                    + "). Their blocks load, but the data"
                    + " of chests, signs and the like stays in its old form. If shards need it, first " + Survey.UPGRADE
                    + ".");
        }
    }

    private IntStream versions() {
        return dimensions.values().stream()
                .flatMap(census -> census.versions().keySet().stream())
                .mapToInt(Integer::intValue);
    }
}
