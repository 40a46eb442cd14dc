package dev.chunkyard.transfer;

import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.GameForm;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.survey.Census;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SkyProbe;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A world folder that nobody writes to, as files for the game, under the paths that they have in the wanted layout. */
public final class Export implements AutoCloseable {
    /** Where the three vanilla dimensions go. */
    public enum Arrangement {
        AS_STORED,
        CLASSIC,
        MODERN
    }

    private record Stored(Path file, long size) {}

    private final StagingArea area;
    private final Volume volume;
    private final Path folder;
    private final Arrangement arrangement;
    private final SortedMap<String, Stored> files = new TreeMap<>();
    private final SortedMap<String, byte[]> added = new TreeMap<>();

    /** Links to the folder's files, once some of them must be changed. */
    private Staging.@Nullable Folder copy;

    public Export(StagingArea area, Path folder, Arrangement arrangement) {
        this.area = area;
        this.volume = area.volume();
        this.folder = folder;
        this.arrangement = arrangement;
    }

    /** Makes the files ready to be sent. It reads every chunk, so that nobody takes a damaged world for a good backup. */
    public Survey prepare(String world, Map<String, Boolean> notedSky, ProgressListener progress) throws IOException {
        Survey survey = survey(world, notedSky, progress);
        boolean classic = arrangement == Arrangement.CLASSIC;
        for (String key : survey.dimensions().keySet()) {
            classic |= arrangement == Arrangement.AS_STORED
                    && !Layout.regionFolder(volume, folder, key).startsWith(folder.resolve("dimensions"));
        }
        List<String> notes = new ArrayList<>(survey.notes());
        try {
            for (var dimension : survey.dimensions().entrySet()) rewrite(dimension.getKey(), dimension.getValue());
        } catch (IOException e) {
            // A full or failing disk is when an export is needed most.
            close();
            copy = null;
            notes.add("The export imports whole, but the game may drop the contents of blocks with custom handlers,"
                    + " miss new beds and portals, keep outdated light, and generate over void chunks: "
                    + e.getMessage());
        }
        int newestChunk = survey.dimensions().values().stream()
                .flatMap(census -> census.versions().keySet().stream())
                .max(Integer::compare)
                .orElse(BlockTable.dataVersion());
        added.putAll(LevelFiles.forGame(volume, folder, world, survey.sky().keySet(), newestChunk, classic));
        added.put(WorldPaths.MANIFEST, Manifest.encode(survey.sky()));
        collect(copy == null ? folder : copy.path(), "");
        files.keySet().removeIf(path -> added.containsKey(path) || path.equals(LevelFiles.TAGS));
        return new Survey(world, survey.dimensions(), survey.sky(), notes);
    }

    public long bytes() {
        return files.values().stream().mapToLong(Stored::size).sum()
                + added.values().stream().mapToLong(bytes -> bytes.length).sum();
    }

    public void send(FileSink sink) throws IOException {
        for (var entry : added.entrySet()) sink.whole(entry.getKey(), entry.getValue());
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

    @Override
    public void close() {
        if (copy != null) copy.close();
    }

    private void rewrite(String dimension, Census census) throws IOException {
        Path regions = Layout.regionFolder(volume, folder, dimension);
        List<RegionPos> withVoid = volume.list(regions).stream()
                .flatMap(name -> Stream.ofNullable(RegionPos.ofFileName(name))
                        .filter(region -> region.voidFileName().equals(name)))
                .toList();
        if (!withVoid.isEmpty()) {
            Path staged = copy();
            try (StagedRegions writable = new StagedRegions(area, staged, staged.resolve(folder.relativize(regions)))) {
                for (RegionPos region : withVoid) writable.expand(region);
            }
        }
        rewrite(regions, aroundOldLight(regions, census), GameForm::withoutLight);
        rewrite(regions, census.chunks(Census.Count.WITHOUT_GAME_IDS), GameForm::withGameIds);
        rewrite(
                regions.resolveSibling("poi"),
                census.chunks(Census.Count.EDITED),
                (poi, _) -> GameForm.withPoiUnchecked(poi));
    }

    /** The chunks that an older rule may have lit wrongly, with their neighbours, a region at a time. */
    private Collection<List<ChunkPos>> aroundOldLight(Path regions, Census census) throws IOException {
        RegionFolder stored = new RegionFolder(folder, regions, "", "");
        SortedSet<ChunkPos> around = new TreeSet<>();
        Pacer pacer = area.background().pacer();
        try (Regions open = new Regions(volume, 1, new CompositeMeterRegistry())) {
            for (List<ChunkPos> unlit : census.chunks(Census.Count.UNLIT)) {
                try (RegionFile file = open.borrow(stored, RegionPos.of(unlit.getFirst()))) {
                    for (ChunkPos pos : unlit) {
                        if (file.read(pos).payload() instanceof Payload payload && GameForm.hasOldLight(payload, pos))
                            around.addAll(pos.around(1));
                        pacer.pace();
                    }
                }
            }
        }
        return around.stream().collect(Collectors.groupingBy(RegionPos::of)).values();
    }

    private void rewrite(Path regions, Iterable<List<ChunkPos>> chunks, BiFunction<Payload, ChunkPos, Payload> change)
            throws IOException {
        if (!chunks.iterator().hasNext() || !volume.isDirectory(regions)) return;
        Path staged = copy();
        try (StagedRegions writable = new StagedRegions(area, staged, staged.resolve(folder.relativize(regions)))) {
            writable.rewrite(chunks, change);
        }
    }

    private Path copy() throws IOException {
        if (copy == null) {
            copy = area.folders().newFolder();
            volume.linkTree(
                    folder,
                    copy.path(),
                    file -> !WorldPaths.isLocal(folder.relativize(file).toString()));
        }
        return copy.path();
    }

    private Survey survey(String world, Map<String, Boolean> notedSky, ProgressListener progress) throws IOException {
        try (StillWorld still = new StillWorld(volume, folder)) {
            SortedMap<String, Census> dimensions =
                    Census.take(area.background(), still.dimensions(notedSky.keySet()), progress);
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
                throw Refusal.precondition("the world has " + Names.quote(arranged(prefix + name))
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
