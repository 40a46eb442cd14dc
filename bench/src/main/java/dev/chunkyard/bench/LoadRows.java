package dev.chunkyard.bench;

import static dev.chunkyard.bench.Comparison.WORLD;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.bench.Comparison.Row;
import dev.chunkyard.bench.Comparison.Side;
import dev.chunkyard.bench.Comparison.Work;
import dev.chunkyard.bench.Contender.Opened;
import dev.chunkyard.client.RemoteWorld;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import net.hollowcube.polar.PolarLoader;
import net.hollowcube.polar.PolarReader;
import net.hollowcube.polar.PolarWorld;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import org.jspecify.annotations.Nullable;

/** The comparison's rows about loading. Each round has a new instance with a new loader, and times making them too. */
record LoadRows(Comparison on, RemoteWorld world) {
    static final List<Row> ALL = List.of(
            new Row("load", on -> new LoadRows(on).plain()),
            new Row("live", on -> new LoadRows(on).live()),
            new Row("clone", on -> new LoadRows(on).freshClone()),
            new Row("walk", on -> new LoadRows(on).walk()),
            new Row("arena", on -> new LoadRows(on).arena()),
            new Row("floor", on -> new LoadRows(on).floor()),
            new Row("heap", on -> new LoadRows(on).heap()));

    LoadRows(Comparison on) {
        this(on, on.yard.world(WORLD));
    }

    private void plain() throws IOException {
        on.compare(
                "Load all, plain loader",
                withPeers(side("Chunkyard", () -> over(world.loader()), this::all), this::all));
    }

    private void live() throws IOException {
        on.compare(
                "Load all, createInstance()", withPeers(side("Chunkyard", this::liveInstance, this::all), this::all));
    }

    private void freshClone() throws IOException {
        Side ours = new Side("Chunkyard", costs -> {
            RemoteWorld clone = on.yard.createWorld("clone-" + UUID.randomUUID(), WORLD);
            side("", () -> over(clone.loader()), this::all).round().run(costs);
        });
        on.compare("The first load of a fresh clone", withPeers(ours, this::all));
    }

    private void walk() throws IOException {
        on.compare(
                "One chunk after another, each awaited",
                withPeers(side("Chunkyard", () -> over(world.loader()), this::inTurn), this::inTurn));
    }

    private void arena() throws IOException {
        PolarWorld inMemory = PolarReader.read(Files.readAllBytes(on.polar().path(WORLD)));
        var _ = world.latest();
        on.compare(
                "A new arena with all its chunks, from memory",
                List.of(
                        side("Chunkyard", () -> dropped(world.createThrowawayInstance(on.type)), this::all),
                        side("Polar", () -> Contender.Polar.open(new PolarLoader(inMemory), on.type), this::all)));
    }

    /** What no loader can beat: Minestom making and publishing empty chunks. */
    private void floor() throws IOException {
        Work<Opened> empty = () -> over(new ChunkLoader() {
            @Override
            public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
                return null;
            }

            @Override
            public void saveChunk(Chunk chunk) {}

            @Override
            public boolean supportsParallelLoading() {
                return true;
            }
        });
        on.compare(
                "Minestom's own cost of empty chunks",
                List.of(side("All at once", empty, this::all), side("Each awaited", empty, this::inTurn)));
    }

    /** A read-only world makes the same chunks, and keeps no baselines. */
    private void heap() throws IOException {
        var _ = world.latest();
        System.out.printf(
                "%nBytes of heap a chunk: read-only %,.0f, plain loader %,.0f, createInstance() %,.0f, arena %,.0f%n",
                heapOf(() -> over(world.readOnly().loader())),
                heapOf(() -> over(world.loader())),
                heapOf(this::liveInstance),
                heapOf(() -> dropped(world.createThrowawayInstance(on.type))));
    }

    private double heapOf(Work<Opened> open) throws IOException {
        double before = settledHeap();
        try (Opened opened = open.run()) {
            all(opened.instance());
            return (settledHeap() - before) / on.chunks.size();
        }
    }

    /** Minestom lets go of unloaded chunks at its next tick. */
    private static double settledHeap() throws IOException {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
        return Footprint.own().heapBytes();
    }

    private List<Side> withPeers(Side ours, Consumer<Instance> load) throws IOException {
        List<Side> sides = new ArrayList<>(List.of(ours));
        for (Contender peer : on.contenders()) {
            if (!peer.equals(on.ours)) sides.add(side(peer.name(), () -> peer.open(WORLD), load));
        }
        return sides;
    }

    private static Side side(String name, Work<Opened> open, Consumer<Instance> load) {
        return new Side(
                name,
                costs -> costs.time(() -> {
                            Opened opened = open.run();
                            load.accept(opened.instance());
                            return opened;
                        })
                        .close());
    }

    private Opened liveInstance() {
        return dropped(world.createInstance(on.type));
    }

    private Opened over(ChunkLoader loader) {
        return dropped(Game.instance(loader, on.type));
    }

    private static Opened dropped(InstanceContainer instance) {
        return new Opened(instance, () -> Game.drop(instance));
    }

    private void all(Instance instance) {
        Game.load(instance, on.chunks);
    }

    private void inTurn(Instance instance) {
        for (ChunkPos pos : on.chunks) instance.loadChunk(pos.x(), pos.z()).join();
    }
}
