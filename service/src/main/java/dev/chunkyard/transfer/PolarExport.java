package dev.chunkyard.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.StoredEntities;
import dev.chunkyard.format.polar.PolarWriter;
import dev.chunkyard.load.EntityFiles;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.survey.Census;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;

/** One dimension of a world that stands still, as a Polar file with its light. */
public final class PolarExport {
    /** The path under which the file travels. */
    public static final String PATH = "map.polar";

    private static final int STEP_CHUNKS = 256;

    private final StagingArea area;
    private final Loads loads;
    private final Relight relight;
    private final World world;
    private final String key;

    public PolarExport(StagingArea area, Loads loads, Relight relight, World world, String dimension) {
        this.area = area;
        this.loads = loads;
        this.relight = relight;
        this.world = world;
        key = Names.dimension(dimension);
    }

    /** Returns what the dimension holds, with notes on all that the file lacks. */
    public Survey write(OutputStream file, ProgressListener progress) throws IOException {
        SortedSet<String> others = world.dimensionKeys();
        if (!others.remove(key) && !others.isEmpty()) {
            throw Refusal.notFound(world + " has no dimension " + key + "; choose one of " + String.join(", ", others)
                    + " with --dimension");
        }
        Dimension dimension = world.dimension(key);
        SortedMap<String, Census> counted =
                Census.take(area.background(), Map.of(key, ChunkSource.live(loads, dimension)), progress);
        Census census = requireNonNull(counted.get(key));
        Box height = height(census);
        List<String> notes = new ArrayList<>();
        try (PolarWriter map = new PolarWriter(height.minY() >> 4, (height.maxY() >> 4) + 1, world.tags())) {
            writeChunks(dimension, map, census.count(Census.Count.FINISHED), progress);
            notes.addAll(map.finish(file));
        } catch (FormatException e) {
            throw Refusal.precondition(
                    world + " cannot be a Polar map: " + Names.printable(String.valueOf(e.getMessage())));
        }
        long unread = census.count(Census.Count.DAMAGED)
                + census.count(Census.Count.TOO_OLD)
                + census.count(Census.Count.UNFINISHED);
        if (unread > 0) notes.add("Polar holds only finished chunks that can be read. Left out: " + unread + ".");
        if (!others.isEmpty()) notes.add("A Polar map is one dimension. Left out: " + String.join(", ", others) + ".");
        long entities = countEntities(dimension);
        if (entities > 0) notes.add("Polar cannot hold entities. Left out: those of " + Survey.chunks(entities) + ".");
        SideFiles.Listing files = SideFiles.list(area.volume(), world.folder());
        if (!files.sizes().isEmpty()) {
            notes.add("Polar cannot hold files. Left out: " + files.sizes().size() + ", such as "
                    + Names.quote(files.sizes().firstKey()) + ". See `chunkyard files`.");
        }
        return new Survey(world.name(), counted, Map.of(key, dimension.hasSky()), notes);
    }

    /** The chunks' own height. Where that may be less than the dimension's, the game's usual one counts too. */
    private Box height(Census census) {
        Box overworld = new Box(0, -64, 0, 0, 319, 0);
        Box other = new Box(0, 0, 0, 0, 255, 0);
        if (!(census.bounds() instanceof Box own)) return key.equals(Names.OVERWORLD) ? overworld : other;
        if (census.count(Census.Count.OF_UNSURE_HEIGHT) == 0 && own.maxY() - own.minY() > 16) return own;
        return own.span(own.minY() < 0 || (own.minY() > 0 && key.equals(Names.OVERWORLD)) ? overworld : other);
    }

    private void writeChunks(Dimension dimension, PolarWriter map, long total, ProgressListener progress)
            throws IOException {
        Pacer pacer = area.background().pacer();
        long done = 0;
        for (RegionPos region : loads.regions(dimension, Box.EVERYWHERE)) {
            for (List<ChunkPos> step : Lists.partition(loads.slots(dimension, region, Box.EVERYWHERE), STEP_CHUNKS)) {
                relight.lightUnlit(dimension, step);
                for (ChunkPos pos : step) {
                    if (!(loads.peek(dimension, pos) instanceof Decoded.Finished found)) continue;
                    map.add(found.chunk(), found.light());
                    done++;
                }
                progress.at("Converting", done, total);
                pacer.pace();
            }
        }
    }

    /** The chunks that have any, or may have. */
    private long countEntities(Dimension dimension) throws IOException {
        long count = 0;
        try (EntityFiles files = new EntityFiles(area.volume(), dimension)) {
            for (RegionPos region : files.regions()) {
                for (ChunkPos pos : files.chunks(region)) {
                    if (!(files.read(pos).bytes() instanceof Payload payload) || hasEntities(payload)) count++;
                }
            }
        }
        return count;
    }

    private static boolean hasEntities(Payload payload) {
        try {
            return !StoredEntities.decode(payload).tags().isEmpty();
        } catch (FormatException _) {
            return true;
        }
    }
}
