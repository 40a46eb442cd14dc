package dev.chunkyard.transfer;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.TagFile;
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
import dev.chunkyard.world.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Whether staged files can be served as a world, and with which skies. */
final class Admission {
    private final SortedMap<String, Census> dimensions;
    private final Map<String, Boolean> sky = new TreeMap<>();
    private final List<String> notes = new ArrayList<>();

    private Admission(SortedMap<String, Census> dimensions, Map<String, Boolean> givenSky) {
        this.dimensions = dimensions;
        checkChunks();
        for (String key : givenSky.keySet()) {
            if (!dimensions.containsKey(key)) {
                throw new Refusal(
                        Refusal.Kind.INVALID,
                        "--sky names " + key + ", but the world's dimensions are "
                                + String.join(", ", dimensions.keySet()));
            }
        }
        dimensions.forEach((key, census) ->
                sky.put(key, givenSky.get(key) instanceof Boolean given ? given : workOutSky(key, census)));
        noteVersions();
    }

    /** Reads every chunk, and refuses what no shard could play. */
    static Admission of(Store store, Path folder, Map<String, Boolean> givenSky, ProgressListener progress)
            throws IOException {
        checkLevelFile(store.volume(), folder.resolve("level.dat"));
        try (StillWorld world = new StillWorld(store.volume(), folder)) {
            SortedMap<String, ChunkSource> sources;
            try {
                sources = world.dimensions();
            } catch (Refusal e) {
                throw refused(String.valueOf(e.getMessage())
                        .replace(folder + folder.getFileSystem().getSeparator(), ""));
            }
            return new Admission(Census.take(store, sources, progress), givenSky);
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

    private static void checkLevelFile(Volume volume, Path file) throws IOException {
        if (!(volume.stat(file) instanceof Disk.Entry entry)) return;
        try {
            if (entry.directory() || entry.size() > Limits.CHUNK_BYTES)
                throw new FormatException("it is a folder, or far too large");
            TagFile.decode(requireNonNull(volume.read(file, Limits.CHUNK_BYTES)));
        } catch (FormatException e) {
            throw refused("its level.dat cannot be read: " + Names.printable(String.valueOf(e.getMessage()))
                    + "; in a copy of the world, replace it with level.dat_old or remove it");
        }
    }

    private void checkChunks() {
        if (dimensions.isEmpty()) throw refused("it has no region files; make an empty world with `chunkyard create`");
        if (Survey.total(dimensions, Count.FINISHED) > 0) return;
        if (Survey.total(dimensions, Count.TOO_OLD) > 0) {
            throw refused("it is from before Minecraft 1.18 (DataVersion "
                    + versions().min().orElseThrow() + "); to convert it, " + Survey.UPGRADE + ", and import that");
        }
        if (Survey.total(dimensions, Count.UNFINISHED) == 0 && Survey.total(dimensions, Count.DAMAGED) > 0) {
            throw refused("all its chunks are damaged, such as "
                    + dimensions.values().stream()
                            .flatMap(census -> census.problems().stream())
                            .findFirst()
                            .orElseThrow());
        }
        notes.add("The world has no finished chunk, so shards will see it as empty.");
    }

    private boolean workOutSky(String key, Census census) {
        if (census.skyOfLight() instanceof Boolean stored) {
            if (!stored && key.equals(Names.OVERWORLD)) {
                notes.add(
                        "The overworld's chunks have no sky light, and will get none. To store a lone region folder as another dimension, import it with --dimension.");
            }
            return stored;
        }
        if (census.count(Count.FINISHED) == 0) return SkyProbe.byName(key);
        boolean looksLikeNether =
                !key.equals(Names.NETHER) && census.count(Count.NETHER_BIOME) == census.count(Count.FINISHED);
        if (!looksLikeNether && (Layout.CLASSIC.containsKey(key) || census.count(Count.UNLIT_WITH_SKY) > 0))
            return SkyProbe.byName(key);
        throw refused("no chunk of " + key + " shows whether it has sky light"
                + (looksLikeNether ? ", and its biomes are the nether's" : "") + "; say which with --sky " + key
                + "=true or --sky " + key + "=false");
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

    private static Refusal refused(String why) {
        return new Refusal(Refusal.Kind.PRECONDITION, "the world was not imported: " + why);
    }
}
