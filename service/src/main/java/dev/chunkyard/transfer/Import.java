package dev.chunkyard.transfer;

import com.google.common.collect.Lists;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.GameForm;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.survey.Census;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One world on its way in: its files are staged, then checked, then published by one rename, then lit. Closing it
 * before the rename leaves nothing. Stopping after it leaves a whole world, which lights the rest as it is loaded.
 */
public final class Import implements Closeable {
    /**
     * What the importer asks for.
     *
     * @param bytes the size of all the files, by which an upload that was cut short is told from a whole one
     * @param sky whether a dimension has sky light, for those where it is not to be worked out
     * @param polar the file that is a Polar map, if one is
     * @param replacer what to do if the name is taken, other than to refuse
     */
    public record Request(
            String name,
            long bytes,
            boolean dryRun,
            Map<String, Boolean> sky,
            @Nullable PolarImport polar,
            @Nullable Replacer replacer) {}

    /** Gives a world the synced content of a staged folder, and returns the snapshot that keeps the old. */
    public interface Replacer {
        Snapshot replace(World world, Staging.Folder staged, Map<String, Boolean> sky) throws IOException;
    }

    private static final int LIGHT_STEP_CHUNKS = 256;
    private static final int NAMED_FILES = 20;
    private static final Logger LOG = LoggerFactory.getLogger(Import.class);

    private final StagingArea area;
    private final Catalogue catalogue;
    private final WorldAdmin admin;
    private final Relight relight;
    private final Volume volume;
    private final Request request;
    private final Map<String, Boolean> givenSky = new TreeMap<>();
    private final IncomingFiles incoming;
    private final Staging.Folder staged;
    private final Set<Path> folders = new LinkedHashSet<>();
    private int files;

    public Import(StagingArea area, Catalogue catalogue, WorldAdmin admin, Relight relight, Request request)
            throws IOException {
        this.catalogue = catalogue;
        this.admin = admin;
        this.relight = relight;
        this.area = area;
        this.volume = area.volume();
        this.request = request;
        request.sky().forEach((dimension, sky) -> givenSky.put(Names.dimension(dimension), sky));
        if (catalogue.exists(request.name()) && request.replacer() == null) throw taken();
        incoming = new IncomingFiles(area, request.bytes(), "imported", (file, bytes) -> {
            if (bytes > 0 && !request.dryRun()) file.sync();
        });
        staged = incoming.staged();
    }

    /** Starts the next file. See {@link WorldPaths}. */
    public void begin(String path) throws IOException {
        incoming.endFile();
        Path target = WorldPaths.resolve(staged.path(), path);
        if (WorldPaths.isLocal(path.split("/", -1)[0]) || WorldPaths.isLocal(path)) {
            throw Refusal.invalid("the server keeps the name " + Names.quote(path) + " for itself");
        }
        if (request.polar() != null) request.polar().checkName(path);
        if (++files + folders.size() > WorldPaths.MAX_FILES) {
            throw Refusal.tooLarge("a world may have at most " + WorldPaths.MAX_FILES + " files and folders");
        }
        try {
            createFolder(Volume.parent(target));
            incoming.begin(target);
        } catch (FileAlreadyExistsException _) {
            throw Refusal.invalid("the name " + Names.quote(path) + " occurs twice");
        }
    }

    /** Adds to the file that was begun last. */
    public void append(byte[] data) throws IOException {
        incoming.append(data);
    }

    /** Checks the files and, unless this is a dry run, makes them a world. The report is of the files as they came. */
    public Survey finish(ProgressListener progress) throws IOException {
        incoming.finish();
        if (request.polar() != null) request.polar().convert(area, staged.path(), progress);
        else LevelFiles.restore(volume, staged.path());
        Admission admission = Admission.of(area, staged.path(), givenSky, progress);
        Survey survey = admission.survey(request.name());
        List<String> past = SideFiles.list(volume, staged.path()).pastLimits();
        if (!past.isEmpty())
            survey = survey.with("Some files are kept only for export, since " + SideFiles.LIMITS + ": " + past.size()
                    + ", such as " + Names.quote(past.getFirst()) + ".");
        if (request.replacer() != null) survey = withReplacementNote(survey);
        if (request.dryRun()) return survey;
        volume.delete(staged.path().resolve(WorldPaths.MANIFEST));
        for (var counted : survey.dimensions().entrySet()) {
            Path folder = Layout.regionFolder(volume, staged.path(), counted.getKey());
            try (StagedRegions regions = new StagedRegions(area, staged.path(), folder)) {
                regions.rewrite(counted.getValue().chunks(Census.Count.WITH_HANDLER_NOTES), GameForm::withHandlers);
            }
            if (request.polar() != null) continue;
            try (StagedRegions regions = new StagedRegions(area, staged.path(), folder)) {
                for (List<ChunkPos> region : counted.getValue().chunks(Census.Count.VOID))
                    regions.trim(RegionPos.of(region.getFirst()));
            }
        }
        folders.add(staged.path());
        for (Path folder : folders) volume.syncDirectory(folder);
        if (request.replacer() != null && catalogue.exists(request.name())) {
            try (World world = catalogue.open(request.name())) {
                Snapshot kept = request.replacer().replace(world, staged, survey.sky());
                survey = survey.with("What the world held is its snapshot " + Names.quote(kept.name())
                        + ". To go back: chunkyard snapshot restore " + Names.quote(request.name()) + " "
                        + Names.quote(kept.name()) + " --replace");
            }
        } else if (!admin.publish(staged, request.name(), survey.sky())) {
            throw taken();
        }
        LOG.info("Imported world {}: {} files, {} MiB", Names.quote(request.name()), files, request.bytes() >> 20);
        try (World world = catalogue.open(request.name())) {
            light(world, survey, admission, progress);
        } catch (IOException e) {
            throw new IOException(
                    "the world was imported, but could not be lit (" + e.getMessage()
                            + "); run `chunkyard relight` once that is mended",
                    e);
        }
        return survey;
    }

    /** Adds what someone who asks for a replacement may not expect: that there is nothing to replace, or that files go. */
    private Survey withReplacementNote(Survey survey) throws IOException {
        if (!catalogue.exists(request.name())) {
            return survey.with("There was no world " + Names.quote(request.name()) + " to replace, so it "
                    + (request.dryRun() ? "would be" : "was") + " created.");
        }
        Set<String> lost = new TreeSet<>();
        try (World world = catalogue.open(request.name())) {
            lost.addAll(SideFiles.list(volume, world.folder()).sizes().keySet());
        }
        SideFiles.Listing coming = SideFiles.list(volume, staged.path());
        lost.removeAll(coming.sizes().keySet());
        coming.pastLimits().forEach(lost::remove);
        if (lost.isEmpty()) return survey;
        return survey.with("The world " + (request.dryRun() ? "would no longer have" : "no longer has")
                + " these files: "
                + lost.stream().limit(NAMED_FILES).map(Names::quote).collect(Collectors.joining(", "))
                + (lost.size() > NAMED_FILES ? " and " + (lost.size() - NAMED_FILES) + " more" : "")
                + ". To bring them, import a folder that holds them beside the map.");
    }

    private void light(World world, Survey survey, Admission admission, ProgressListener progress) throws IOException {
        long total = Survey.total(survey.dimensions(), Census.Count.UNLIT);
        long done = 0;
        Pacer pacer = area.background().pacer();
        for (var counted : survey.dimensions().entrySet()) {
            Dimension dimension = world.dimension(counted.getKey());
            if (admission.contradictsLight(counted.getKey())) {
                long chunks = relight.count(dimension, Box.EVERYWHERE);
                AtomicLong relit = new AtomicLong();
                relight.run(
                        dimension, Box.EVERYWHERE, step -> progress.at("Relighting", relit.addAndGet(step), chunks));
                pacer.resume();
            }
            for (List<ChunkPos> region : counted.getValue().chunks(Census.Count.UNLIT)) {
                for (List<ChunkPos> step : Lists.partition(region, LIGHT_STEP_CHUNKS)) {
                    relight.lightUnlit(dimension, step);

                    done += step.size();
                    progress.at("Lighting", done, total);
                    if (done < total) pacer.pace();
                }
            }
        }
        // Light is not journalled, so it is safe only in the files.
        admin.flush(world);
    }

    private void createFolder(Path folder) throws IOException {
        if (folder.equals(staged.path()) || folders.contains(folder)) return;
        createFolder(Volume.parent(folder));
        volume.createDirectory(folder);
        folders.add(folder);
    }

    private Refusal taken() {
        return new Refusal(
                Refusal.Kind.EXISTS,
                "there is a world " + Names.quote(request.name())
                        + " already; choose another --name, or pass --replace");
    }

    @Override
    public void close() throws IOException {
        incoming.close();
    }
}
