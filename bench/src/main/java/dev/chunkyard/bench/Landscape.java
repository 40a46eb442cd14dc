package dev.chunkyard.bench;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.IntStream;

/** The chunks that the benchmarks work on: a world from the game, or generated hills where there is none. */
record Landscape(String name, Path regions, boolean hasSky, SortedMap<ChunkPos, Decoded.Finished> chunks) {
    private static final String WORLD = "overworld-1.20.5";

    static Landscape find(Path scratch) throws IOException {
        return named(WORLD, scratch);
    }

    static Landscape named(String world, Path scratch) throws IOException {
        boolean hasSky = !world.startsWith("nether");
        Optional<Path> real = TestWorlds.find(world).map(TestWorlds::regionFolder);
        Path regions = real.isPresent() ? real.get() : hills(scratch.resolve("hills"));
        return new Landscape(
                real.isPresent() ? world : "generated hills", regions, hasSky, PlainAnvil.finished(regions, hasSky));
    }

    /** Copies the files into a world's folder, in the layout that both AnvilLoader and the server read. */
    @CanIgnoreReturnValue
    Path copyTo(Path world) throws IOException {
        TestWorlds.copy(regions, world.resolve("dimensions/minecraft/overworld/region"));
        return world;
    }

    /** Fills whole regions from 0,0 with these chunks, over and over. Each keeps the light that it had. */
    void tile(Path world, int regionsWide, int regionsDeep) {
        List<Decoded.Finished> tiles = List.copyOf(chunks.values());
        IntStream.range(0, regionsWide * regionsDeep).parallel().forEach(index -> {
            RegionPos region = new RegionPos(index % regionsWide, index / regionsWide);
            Path folder = world.resolve("region");
            try {
                for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
                    Decoded.Finished tile = tiles.get(slot % tiles.size());
                    ChunkData chunk = ChunkData.of(
                            region.chunk(slot),
                            tile.chunk().minSection(),
                            tile.chunk().sections());
                    PlainAnvil.write(folder, chunk.pos(), ChunkEncoder.encode(chunk, tile.light()));
                }
                // So that the kernel is not still writing the world out while it is timed.
                try (FileChannel file = FileChannel.open(folder.resolve(region.fileName()), StandardOpenOption.WRITE)) {
                    file.force(true);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static Path hills(Path folder) throws IOException {
        Map<ChunkPos, ChunkData> blocks = new HashMap<>();
        new ChunkPos(0, 0).around(11).forEach(pos -> blocks.put(pos, Terrain.hills(pos)));
        Map<ChunkPos, ChunkLight> light = ReferenceLight.compute(blocks, true);
        for (ChunkData chunk : blocks.values())
            PlainAnvil.write(folder, chunk.pos(), ChunkEncoder.encode(chunk, light.get(chunk.pos())));
        return folder;
    }
}
