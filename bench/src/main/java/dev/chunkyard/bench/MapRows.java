package dev.chunkyard.bench;

import static dev.chunkyard.bench.Comparison.WORLD;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.bench.Comparison.Row;
import dev.chunkyard.bench.Comparison.Side;
import dev.chunkyard.client.RemoteWorld;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import net.hollowcube.polar.PolarLoader;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.DoubleBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Entity;
import net.minestom.server.entity.EntityType;
import net.minestom.server.instance.Instance;
import net.minestom.server.world.DimensionType;

/** The comparison's rows about Polar files and entities. */
record MapRows(Comparison on) {
    static final List<Row> ALL = List.of(
            new Row("import", on -> new MapRows(on).importPolar()),
            new Row("entities", on -> new MapRows(on).entities()));

    private void importPolar() throws IOException {
        Contender polar = on.polar();
        Path file = polar.path(WORLD);
        on.compare(
                "Take in a Polar file until it is synced, beside Polar loading it",
                List.of(
                        new Side("import", costs -> costs.time(() -> imported(file))),
                        new Side("copyFrom", costs -> costs.time(() -> copied(file))),
                        new Side(
                                polar.name(),
                                costs -> costs.time(() -> on.loaded(polar)).close())));
    }

    private RemoteWorld imported(Path source) throws IOException {
        String name = "map-" + UUID.randomUUID();
        StringWriter said = new StringWriter();
        PrintWriter out = new PrintWriter(said);
        String sky = "minecraft:overworld=" + on.type.equals(DimensionType.OVERWORLD);
        if (dev.chunkyard.cli.Main.run(
                        out,
                        out,
                        "import",
                        source.toString(),
                        "--name",
                        name,
                        "--sky",
                        sky,
                        "--server",
                        on.server.address())
                != 0) throw new IOException("the import failed: " + said);
        return on.yard.world(name);
    }

    private int copied(Path file) throws IOException {
        IntSummaryStatistics x =
                on.chunks.stream().mapToInt(pos -> pos.x() * 16).summaryStatistics();
        IntSummaryStatistics z =
                on.chunks.stream().mapToInt(pos -> pos.z() * 16).summaryStatistics();
        return on.yard
                .createWorld("map-" + UUID.randomUUID())
                .copyFrom(
                        new PolarLoader(file),
                        on.type,
                        new BlockVec(x.getMin(), 0, z.getMin()),
                        new BlockVec(x.getMax(), 0, z.getMax()),
                        _ -> {});
    }

    private void entities() throws IOException {
        Path folder = TestWorlds.copy(on.anvil.path(WORLD), on.scratch.resolve("decorated"));
        for (ChunkPos pos : on.chunks)
            PlainAnvil.write(
                    folder.resolve("dimensions/minecraft/overworld/entities"),
                    pos,
                    PlainAnvil.payload(display(pos), Compression.ZLIB));
        RemoteWorld world = imported(folder);
        on.compare(
                "An arena with a text display in each chunk, which withEntities() spawns in a tick, beside the game spawning them",
                List.of(
                        new Side("withEntities", costs -> Game.drop(costs.time(() -> decorated(world)))),
                        new Side("By hand", costs -> Game.drop(costs.time(() -> decoratedByHand(world))))));
    }

    private Instance decorated(RemoteWorld world) throws IOException {
        Instance arena = Game.load(world.withEntities().createThrowawayInstance(on.type), on.chunks);
        for (int millis = 0; arena.getEntities().size() < on.chunks.size(); millis++) {
            if (millis == 30_000)
                throw new IOException("only " + arena.getEntities().size() + " entities were spawned");
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1));
        }
        return arena;
    }

    private Instance decoratedByHand(RemoteWorld world) {
        Instance arena = Game.load(world.createThrowawayInstance(on.type), on.chunks);
        world.entities().stream()
                .map(tag -> tag.getList("Pos"))
                .map(at -> new Entity(EntityType.TEXT_DISPLAY)
                        .setInstance(arena, new Pos(at.getDouble(0), at.getDouble(1), at.getDouble(2))))
                .toList()
                .forEach(CompletableFuture::join);
        return arena;
    }

    private static CompoundBinaryTag display(ChunkPos pos) {
        CompoundBinaryTag display = CompoundBinaryTag.builder()
                .putString("id", "minecraft:text_display")
                .putString("text", "Chunk " + pos)
                .put(
                        "Pos",
                        ListBinaryTag.from(List.of(
                                DoubleBinaryTag.doubleBinaryTag(pos.x() * 16 + 8),
                                DoubleBinaryTag.doubleBinaryTag(200),
                                DoubleBinaryTag.doubleBinaryTag(pos.z() * 16 + 8))))
                .build();
        return CompoundBinaryTag.builder()
                .putInt("DataVersion", BlockTable.dataVersion())
                .putIntArray("Position", new int[] {pos.x(), pos.z()})
                .put("Entities", ListBinaryTag.from(List.of(display)))
                .build();
    }
}
