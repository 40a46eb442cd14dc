package dev.chunkyard.map;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;

/**
 * Reads worlds for the map. All readers take turns, a few milliseconds each, under one pacer: however many people
 * look, the map costs what one background job does.
 */
public final class MapReader implements AutoCloseable {
    private static final int SLICE_CHUNKS = 16;
    private static final int MAX_VISITS = 32;

    /** One turn's work. */
    interface Work<T> {
        T run() throws IOException;
    }

    private final Volume volume;
    private final Catalogue catalogue;
    private final Loads loads;
    private final Background background;
    private final Counter chunksRead;
    private final Semaphore visits = new Semaphore(MAX_VISITS);
    private final ReentrantLock turn = new ReentrantLock(true);
    private final Pacer pacer;

    @GuardedBy("turn")
    private boolean closed;

    public MapReader(Volume volume, Catalogue catalogue, Loads loads, Background background, MeterRegistry registry) {
        this.volume = volume;
        this.catalogue = catalogue;
        this.loads = loads;
        this.background = background;
        pacer = background.pacer();
        chunksRead = Counter.builder("chunkyard.map.chunks")
                .description("Chunks read to draw maps")
                .register(registry);
    }

    Volume volume() {
        return volume;
    }

    /** Borrows the world only while {@code reader} runs. */
    <T> T visit(Place place, Workers.Step<Dimension, T> reader) throws IOException {
        if (!visits.tryAcquire()) throw Refusal.overloaded(MAX_VISITS + " maps are being drawn already; try again");
        try (World world = catalogue.open(place.world())) {

            if (!place.dimension().equals(Names.OVERWORLD)
                    && !world.dimensionKeys().contains(place.dimension()))
                throw Refusal.notFound(world + " has no dimension " + place.dimension());
            return reader.apply(world.dimension(place.dimension()));
        } finally {
            visits.release();
        }
    }

    SortedSet<RegionPos> regions(Dimension dimension, Box area) throws IOException {
        return paced(() -> loads.regions(dimension, area));
    }

    List<ChunkPos> chunks(Dimension dimension, Collection<RegionPos> regions, Box area) throws IOException {
        List<ChunkPos> chunks = new ArrayList<>();
        for (RegionPos region : regions) chunks.addAll(paced(() -> loads.slots(dimension, region, area)));
        return chunks;
    }

    /** Hands over the surface of each chunk in order, on the caller's thread. */
    void look(Dimension dimension, List<ChunkPos> chunks, BiConsumer<ChunkPos, Surface> seen) throws IOException {
        for (List<ChunkPos> slice : Lists.partition(chunks, SLICE_CHUNKS)) {
            List<Surface> surfaces = paced(slice, pos -> Surface.of(loads.peek(dimension, pos), dimension.hasSky()));
            for (int i = 0; i < slice.size(); i++) seen.accept(slice.get(i), surfaces.get(i));
            chunksRead.increment(slice.size());
        }
    }

    <T> T paced(Work<T> work) throws IOException {
        return paced(List.of(work), Work::run).getFirst();
    }

    private <T, R> List<R> paced(List<T> items, Workers.Step<T, R> step) throws IOException {
        turn.lock();
        try {
            if (closed) throw Refusal.overloaded("the server is stopping");
            pacer.resume();
            List<R> results = background.map(items, items.size(), step);
            pacer.pace();
            return results;
        } finally {
            turn.unlock();
        }
    }

    /** Takes a last turn, after which nobody gets one. */
    @Override
    public void close() {
        turn.lock();
        try {
            closed = true;
        } finally {
            turn.unlock();
        }
    }
}
