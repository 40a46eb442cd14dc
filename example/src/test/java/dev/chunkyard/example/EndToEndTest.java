package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.entity.PlayerHand;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.anvil.AnvilLoader;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockFace;
import net.minestom.server.item.ItemStack;
import net.minestom.server.item.Material;
import net.minestom.server.network.packet.client.play.ClientCreativeInventoryActionPacket;
import net.minestom.server.network.packet.client.play.ClientPlayerBlockPlacementPacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The server and its shards as processes of their own. */
class EndToEndTest {
    @TempDir
    Path folder;

    private final Deque<Child> children = new ArrayDeque<>();
    private Child server;
    private String address = "127.0.0.1:0";
    private String http;

    @BeforeAll
    static void initMinestom() {
        MinecraftServer.init();
    }

    @AfterEach
    void stop() {
        children.forEach(Child::kill);
    }

    @Test
    void aWorldIsImportedSharedKilledAndExported() throws Exception {
        Optional<Path> real = TestWorlds.find("overworld-1.20.5");
        Path source = real.isPresent() ? real.get() : Terrain.write(folder.resolve("source"), 3, Terrain::hills);
        Set<ChunkPos> full = PlainAnvil.finished(source.resolve("region"), true).keySet();
        if (real.isPresent()) assertThat(full).hasSize(724);
        ChunkPos inner = full.stream()
                .filter(pos -> full.containsAll(pos.around(1)))
                .findFirst()
                .orElseThrow();
        IntFunction<String> at = dx -> (inner.x() * 16 + dx) + " 250 " + inner.z() * 16;
        startServer();
        assertThat(keep(Child.chunkyard("import", source.toString(), "--name", "w", "--server", address))
                        .waitFor())
                .isZero();

        Child a = plainShard(), b = plainShard(), c = plainShard();
        for (Child shard : List.of(a, b)) {
            assertThat(shard.ask(real.isPresent() ? "load -32 -32 95 63" : "load -4 -4 4 4"))
                    .isEqualTo("ok " + full.size() + " chunks with blocks");
        }
        a.ask("set " + at.apply(1) + " gold_block");
        b.ask("set " + at.apply(2) + " dirt");
        a.ask("set " + at.apply(3) + " sand");
        b.ask("set " + at.apply(3) + " gravel");
        assertThat(a.ask("save")).isEqualTo("ok saved");
        assertThat(b.ask("save"))
                .startsWith("error")
                .contains("minecraft:gravel at " + at.apply(3).replace(' ', ',') + " stays minecraft:sand");
        assertThat(get(http + "/metrics"))
                .containsPattern("chunkyard_region_lock_hold_seconds_count\\{operation=\"commit\"} [1-9]")
                .containsPattern("chunkyard_region_lock_hold_seconds_count\\{operation=\"load\"} [1-9]");

        a.ask("set " + at.apply(0) + " glowstone");
        assertThat(a.ask("save")).isEqualTo("ok saved");
        server.kill();
        startServer();
        assertThat(List.of(
                        c.ask("get " + at.apply(-1)),
                        c.ask("get " + at.apply(1)),
                        c.ask("get " + at.apply(2)),
                        c.ask("get " + at.apply(3))))
                .map(answer -> answer.replaceAll(" sky=.*", ""))
                .containsExactly(
                        "ok minecraft:air light=14",
                        "ok minecraft:gold_block light=0",
                        "ok minecraft:dirt light=0",
                        "ok minecraft:sand light=0");

        Path exported = folder.resolve("exported");
        assertThat(keep(Child.chunkyard("export", "w", exported.toString(), "--layout", "modern", "--server", address))
                        .waitFor())
                .isZero();
        InstanceContainer anvil = MinecraftServer.getInstanceManager()
                .createInstanceContainer(new AnvilLoader(exported, Key.key("overworld")));
        anvil.loadChunk(inner.x(), inner.z()).join();
        assertThat(IntStream.range(0, 4).mapToObj(dx -> anvil.getBlock(inner.x() * 16 + dx, 250, inner.z() * 16)))
                .containsExactly(Block.GLOWSTONE, Block.GOLD_BLOCK, Block.DIRT, Block.SAND);
    }

    @Test
    void whatAPlayerBuildsOnOneShardReachesAViewerOnTheOtherAndSigtermSaves() throws Exception {
        startServer();
        Map<String, String> environment = Map.of("CHUNKYARD_SERVER", address, "SHARD_PORT", "0");
        Child a = keep(new Child(Shard.class.getName(), environment)),
                b = keep(new Child(Shard.class.getName(), environment));
        try (Visitor builder = join(a, "builder");
                Visitor viewer = join(b, "viewer")) {
            int y = 100;
            while (a.ask("get 2 " + y + " 2").contains("minecraft:air")) y--;
            BlockVec lamp = new BlockVec(2, y + 1, 2);
            builder.send(new ClientCreativeInventoryActionPacket((short) 36, ItemStack.of(Material.GLOWSTONE)));
            builder.send(new ClientPlayerBlockPlacementPacket(
                    PlayerHand.MAIN, lamp.sub(0, 1, 0), BlockFace.TOP, 0.5f, 1, 0.5f, false, false, 1));
            BlockChangePacket change = viewer.waitFor(
                    BlockChangePacket.class, packet -> packet.blockPosition().sameBlock(lamp));
            assertThat(change.blockStateId()).isEqualTo(Block.GLOWSTONE.stateId());
            var light = viewer.waitFor(
                            UpdateLightPacket.class,
                            packet -> packet.chunkX() == 0
                                    && packet.chunkZ() == 0
                                    && !packet.lightData().blockLight().isEmpty())
                    .lightData();
            byte[] section = light.blockLight()
                    .get(light.blockMask().get(0, (lamp.blockY() >> 4) + 5).cardinality());
            assertThat(ChunkLight.level(section, Cells.block(2, lamp.blockY(), 2) & 4095))
                    .isEqualTo(15);
        }
        // While the server is away the edit can only be saved on the way out.
        server.close();
        a.ask("set 1 150 1 gold_block");
        Thread stopping = Thread.startVirtualThread(a::close);
        startServer();
        stopping.join();
        await().atMost(Duration.ofSeconds(60)).until(() -> b.ask("get 1 150 1").contains("gold_block"));
    }

    @Test
    void theDemoShowsAnEditAndItsLightCrossing() throws Exception {
        Child demo = new Child(Demo.class.getName(), Map.of(), "--once");
        try (demo) {
            demo.expect("shard-b sees at 0 200 0: minecraft:glowstone light=15.*");
            demo.expect("shard-b sees at -1 200 0: minecraft:air light=14.*");
            demo.expect("Status page and map: http://.*");
            assertThat(demo.waitFor()).isZero();
        }
    }

    private static Visitor join(Child shard, String name) throws Exception {
        Visitor visitor = new Visitor(
                Integer.parseInt(shard.expect("Shard is ready: port=(\\d+)").group(1)), name);
        var spawn = visitor.waitFor(ChunkDataPacket.class, packet -> packet.chunkX() == 0 && packet.chunkZ() == 0);
        assertThat(spawn.lightData().skyLight())
                .as("a generated chunk is lit before players see it")
                .isNotEmpty();
        return visitor;
    }

    /** On the same port as before, if it ran before. */
    private void startServer() throws Exception {
        server = keep(Child.chunkyard(
                "serve",
                "--data",
                folder.resolve("data").toString(),
                "--port",
                address.replaceAll(".*:", ""),
                "--http-port",
                "0"));
        Matcher ready = server.expect("Chunkyard is ready: grpc=(\\S+) http=(\\S+)");
        address = ready.group(1);
        http = ready.group(2).replaceAll("/$", "");
    }

    private Child plainShard() throws IOException {
        return keep(new Child(PlainShard.class.getName(), Map.of(), address, "w"));
    }

    private Child keep(Child child) {
        children.push(child);
        return child;
    }

    private static String get(String url) throws IOException {
        try (InputStream in = URI.create(url).toURL().openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
