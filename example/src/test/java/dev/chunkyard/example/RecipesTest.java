package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.cli.Main;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import net.hollowcube.polar.PolarLoader;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import net.minestom.server.world.DimensionType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecipesTest {
    @TempDir
    Path data;

    @BeforeAll
    static void initMinestom() {
        MinecraftServer.init();
    }

    @Test
    void aPolarWorldIsCopiedInAndLit() throws IOException {
        Path file = data.resolve("lobby.polar");
        InstanceContainer built = MinecraftServer.getInstanceManager().createInstanceContainer(new PolarLoader(file));
        built.setBlock(-100, 70, 200, Block.GLOWSTONE);
        built.saveChunksToStorage().join();
        try (ChunkyardServer server = ChunkyardServer.local(new LocalDisk(), data, 0, Settings.defaults());
                Chunkyard yard = Chunkyard.connect("127.0.0.1:" + server.port())) {
            ChunkLoader polar = new PolarLoader(file);
            yard.createWorld("lobby")
                    .copyFrom(polar, DimensionType.OVERWORLD, new Pos(-512, 0, -512), new Pos(511, 0, 511));

            Instance lobby = Recipes.lobby(yard);
            lobby.loadChunk(-7, 12).join();
            assertThat(lobby.getBlock(-100, 70, 200)).isEqualTo(Block.GLOWSTONE);
            assertThat(lobby.getBlockLight(-100, 71, 200)).isEqualTo(14);
        }
    }

    @Test
    void aNetworkMovesFromPolarFiles(@TempDir Path maps) throws IOException {
        Path folder = Files.createDirectory(maps.resolve("castle"));
        Files.writeString(folder.resolve("map_data.json"), "{}");
        PolarLoader polar = new PolarLoader(folder.resolve("castle.polar"));
        InstanceContainer built = MinecraftServer.getInstanceManager().createInstanceContainer(polar);
        built.setBlock(-100, 70, 200, Block.GLOWSTONE);
        polar.world().userData(new byte[] {1, 2, 3});
        built.saveChunksToStorage().join();
        try (ChunkyardServer server = ChunkyardServer.local(new LocalDisk(), data, 0, Settings.defaults());
                Chunkyard yard = Chunkyard.connect("127.0.0.1:" + server.port())) {
            assertThat(Files.readString(Path.of("../docs/maps.md")))
                    .contains("chunkyard import maps/castle --name castle");
            PrintWriter printed = new PrintWriter(new StringWriter());
            assertThat(Main.run(
                            printed,
                            printed,
                            "import",
                            folder.toString(),
                            "--name",
                            "castle",
                            "--server",
                            "127.0.0.1:" + server.port()))
                    .isZero();

            AtomicInteger games = new AtomicInteger();
            for (int game = 0; game < 2; game++)
                Recipes.arena(yard, (arena, spawns) -> {
                    arena.loadChunk(-7, 12).join();
                    assertThat(spawns).asString().isEqualTo("{}");
                    assertThat(arena.getTag(Tag.NBT("polar:user_data")))
                            .isEqualTo(ByteArrayBinaryTag.byteArrayBinaryTag(new byte[] {1, 2, 3}));
                    assertThat(arena.getBlock(-100, 70, 200)).isEqualTo(Block.GLOWSTONE);
                    assertThat(arena.getBlockLight(-100, 71, 200)).isEqualTo(14);
                    arena.setBlock(-100, 70, 200, Block.AIR);
                    games.incrementAndGet();
                });
            assertThat(games).hasValue(2);
        }
    }

    @Test
    void everyRecipeRuns() throws IOException {
        for (String name : List.of("survival", "lobby", "island-template"))
            Terrain.write(data.resolve("worlds").resolve(name), 0, Terrain::flat);
        try (ChunkyardServer server = ChunkyardServer.local(new LocalDisk(), data, 0, Settings.defaults());
                Chunkyard yard = Chunkyard.connect("127.0.0.1:" + server.port())) {
            LiveInstance survival = Recipes.survival(yard, new Hills());
            survival.setBlock(16, 200, 0, Block.DIRT);
            survival.save().join();
            InstanceContainer plain = Recipes.fromAnvilLoader(yard);
            plain.loadChunk(1, 0).join();
            assertThat(plain.getBlock(16, 200, 0)).isEqualTo(Block.DIRT);
            assertThat(Recipes.lobby(yard).loadChunk(0, 0).join().isReadOnly()).isTrue();

            Pos shop = new Pos(16, 201, 0), till = new Pos(16, 202, 0);
            survival.setBlock(shop, Block.CHEST.withTag(Recipes.STOCK, 1));
            AtomicInteger sold = new AtomicInteger();
            Recipes.shop(survival, shop, till, sold::incrementAndGet).join();
            assertThat(Recipes.shop(survival, shop, till, sold::incrementAndGet))
                    .failsWithin(Duration.ofMinutes(1));
            assertThat(List.of(sold.get(), survival.getBlock(till).getTag(Recipes.COINS)))
                    .containsExactly(1, 5);

            List<Block> found = new ArrayList<>();
            Consumer<Instance> digging = instance -> {
                instance.loadChunk(0, 0).join();
                found.add(instance.getBlock(0, -1, 0));
                instance.setBlock(0, -1, 0, Block.AIR);
            };
            UUID owner = UUID.randomUUID();
            Recipes.island(yard, owner, digging);
            Recipes.island(yard, owner, digging);
            assertThat(found).containsExactly(Block.STONE, Block.AIR);
        }
    }

    @Test
    void theManualShowsTheRecipesAsTheyAreCompiled() throws IOException {
        String manual = (Files.readString(Path.of("../docs/client.md")) + Files.readString(Path.of("../docs/maps.md")))
                .replaceAll("\\s+", " ");
        String source = Files.readString(Path.of("src/main/java/dev/chunkyard/example/Recipes.java"));
        List<String> bodies = Pattern.compile("(?ms)^    static [^\\n]*\\{\\n(.*?)^    }")
                .matcher(source)
                .results()
                .map(body -> body.group(1).replaceAll("\\s+", " ").strip())
                .toList();
        assertThat(bodies).hasSize(6);
        assertThat(manual).contains(bodies);
    }
}
