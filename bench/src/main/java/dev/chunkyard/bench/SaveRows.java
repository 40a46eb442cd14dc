package dev.chunkyard.bench;

import static dev.chunkyard.bench.Comparison.WORLD;
import static java.util.Objects.requireNonNull;

import dev.chunkyard.bench.Comparison.Costs;
import dev.chunkyard.bench.Comparison.Row;
import dev.chunkyard.bench.Comparison.Side;
import dev.chunkyard.bench.Contender.Opened;
import dev.chunkyard.client.RemoteWorld;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;

/** The comparison's rows about saving. */
record SaveRows(Comparison on) {
    static final List<Row> ALL = List.of(
            new Row("save", on -> new SaveRows(on).saveAll()),
            new Row("autosave", on -> new SaveRows(on).autosave()),
            new Row("generate", on -> new SaveRows(on).generate(false)),
            new Row("generate-live", on -> new SaveRows(on).generate(true)));

    private void saveAll() throws IOException {
        Map<Contender, Long> sizes = new LinkedHashMap<>();
        try (Opened source = on.loaded(on.ours)) {
            on.compare("Save into an empty world; Chunkyard also syncs, lights and checkpoints", (contender, costs) -> {
                String world = "empty-" + UUID.randomUUID();
                try (Opened target = contender.open(world)) {
                    ChunkLoader loader = target.instance().getChunkLoader();
                    costs.time(() -> {
                        loader.saveChunks(source.instance().getChunks());
                        contender.finish(world);
                        return world;
                    });
                    // That is how AnvilLoader comes to close its files.
                    if (contender.equals(on.anvil))
                        source.instance().getChunks().forEach(loader::unloadChunk);
                }
                sizes.put(contender, syncedBytes(contender.path(world)));
            });
        }
        System.out.println(sizes.entrySet().stream()
                .map(size -> "%s %,d".formatted(size.getKey().name(), size.getValue() / on.chunks.size()))
                .collect(Collectors.joining(", ", "  Bytes on disk a chunk: ", "")));
    }

    private void autosave() throws IOException {
        Map<Contender, Opened> opened = new HashMap<>();
        for (Contender contender : on.contenders()) opened.put(contender, on.loaded(contender));
        List<ChunkPos> shuffled = new ArrayList<>(on.chunks);
        Random random = new Random(1);
        on.compare(
                "saveChunksToStorage() with 1% of the chunks changed",
                (contender, costs) -> {
                    InstanceContainer instance =
                            requireNonNull(opened.get(contender)).instance();
                    Collections.shuffle(shuffled, random);
                    shuffled.subList(0, Math.ceilDiv(shuffled.size(), 100))
                            .forEach(pos -> Game.toggleLamp(instance, pos));
                    costs.time(() -> instance.saveChunksToStorage()
                            .thenApply(_ -> instance)
                            .join());
                    contender.finish(WORLD);
                    var _ = syncedBytes(contender.path(WORLD));
                });
        opened.values().forEach(Opened::close);
    }

    /** The world gives only the places and the height. */
    private void generate(boolean live) throws IOException {
        on.compare(
                "Generate hills until they are stored and lit, with "
                        + (live ? "createInstance()" : "the plain loader"),
                List.of(
                        new Side(on.ours.name(), costs -> generateWithChunkyard(costs, live)),
                        new Side(on.anvil.name(), this::generateWithAnvilLoader)));
    }

    private void generateWithChunkyard(Costs costs, boolean live) throws IOException {
        String world = "hills-" + UUID.randomUUID();
        RemoteWorld remote = on.yard.createWorld(world);
        InstanceContainer instance = live ? remote.createInstance(on.type) : Game.instance(remote.loader(), on.type);
        instance.setGenerator(new Hills());
        costs.time(() -> {
            Game.load(instance, on.chunks).saveChunksToStorage().join();
            on.ours.finish(world);
            for (Chunk chunk : instance.getChunks()) {
                while (chunk.getSections().getLast().skyLight().getLevel(0, 15, 0) == 0) LockSupport.parkNanos(500_000);
            }
            return world;
        });
        Game.drop(instance);
    }

    private void generateWithAnvilLoader(Costs costs) throws IOException {
        String world = "hills-" + UUID.randomUUID();
        try (Opened opened = on.anvil.open(world)) {
            InstanceContainer instance = opened.instance();
            instance.setGenerator(new Hills());
            instance.setChunkSupplier(LightingChunk::new);
            costs.time(() -> {
                LightingChunk.relight(Game.load(instance, on.chunks), instance.getChunks());
                instance.saveChunksToStorage().join();
                return world;
            });
        }
        var _ = syncedBytes(on.anvil.path(world));
    }

    /** Syncs a world's files, so that no contender's sync has to write what another left, and returns their size. */
    private static long syncedBytes(Path world) throws IOException {
        long bytes = 0;
        try (Stream<Path> paths = Files.walk(world)) {
            for (Path path : paths.filter(Files::isRegularFile).toList()) {
                try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
                    file.force(false);
                    bytes += file.size();
                }
            }
        }
        return bytes;
    }
}
