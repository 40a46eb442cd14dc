package dev.chunkyard.transfer;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.survey.Census;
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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/** The files of a world folder that nobody writes to, under the paths that they have in the wanted layout. */
public final class Export {
    /** Where the three vanilla dimensions go. */
    public enum Arrangement {
        AS_STORED,
        CLASSIC,
        MODERN
    }

    private record Stored(Path file, long size) {}

    private final Store store;
    private final Volume volume;
    private final Path folder;
    private final Arrangement arrangement;
    private final SortedMap<String, Stored> files = new TreeMap<>();

    public Export(Store store, Path folder, Arrangement arrangement) throws IOException {
        this.store = store;
        this.volume = store.volume();
        this.folder = folder;
        this.arrangement = arrangement;
        collect(folder, "");
    }

    public long bytes() {
        return files.values().stream().mapToLong(Stored::size).sum();
    }

    public void send(FileSink sink) throws IOException {
        for (var entry : files.entrySet()) {
            long size = entry.getValue().size();
            try (DiskFile file = volume.open(entry.getValue().file(), Disk.Mode.READ)) {
                for (long at = 0; at == 0 || at < size; at += WorldPaths.PIECE_BYTES) {
                    sink.piece(at == 0 ? entry.getKey() : "", file.readUpTo(at, (int)
                            Math.min(WorldPaths.PIECE_BYTES, size - at)));
                }
            }
        }
    }

    /** Reads every chunk, so that nobody takes a damaged world for a good backup. */
    public Survey survey(String world, Map<String, Boolean> notedSky, ProgressListener progress) throws IOException {
        try (StillWorld still = new StillWorld(volume, folder)) {
            SortedMap<String, Census> dimensions = Census.take(store, still.dimensions(), progress);
            Map<String, Boolean> sky = new TreeMap<>();
            dimensions.forEach((key, census) -> sky.put(
                    key,
                    notedSky.getOrDefault(key, Objects.requireNonNullElse(census.skyOfLight(), SkyProbe.byName(key)))));
            long unlit = Survey.total(dimensions, Census.Count.UNLIT);
            return Survey.of(
                    world,
                    dimensions,
                    sky,
                    unlit == 0
                            ? List.of()
                            : List.of(
                                    Survey.chunks(unlit)
                                            + " had no light yet. The game and Chunkyard light such chunks when they load them."));
        }
    }

    private void collect(Path from, String prefix) throws IOException {
        for (String name : volume.list(from)) {
            Path file = from.resolve(name);
            if (WorldPaths.isLocal(prefix + name) || !(volume.stat(file) instanceof Disk.Entry entry)) continue;
            if (entry.directory()) {
                collect(file, prefix + name + "/");
            } else if (files.put(arranged(prefix + name), new Stored(file, entry.size())) != null) {
                throw new Refusal(
                        Refusal.Kind.PRECONDITION,
                        "the world has " + Names.quote(arranged(prefix + name))
                                + " in both layouts; export it without --layout");
            }
        }
    }

    private String arranged(String path) {
        if (arrangement == Arrangement.AS_STORED) return path;
        for (String key : Layout.CLASSIC.keySet()) {
            String classic = WorldPaths.classicPrefix(key);
            String modern = WorldPaths.modernPrefix(key);
            String from = arrangement == Arrangement.CLASSIC ? modern : classic;
            String to = arrangement == Arrangement.CLASSIC ? classic : modern;
            if (WorldPaths.CHUNK_FOLDERS.stream().anyMatch(kind -> path.startsWith(from + kind)))
                return to + path.substring(from.length());
        }
        return path;
    }
}
