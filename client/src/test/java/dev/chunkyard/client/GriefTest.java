package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.cli.Main;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Five players on three shards build at random, on a server that is killed twice. One of them is then rolled back. */
@Timeout(600)
class GriefTest {
    private static final int ROUNDS = 12;
    private static final int GRIEFER = 4;
    private static final List<ChunkPos> CHUNKS = new ChunkPos(0, 0).around(1);

    private record Deed(int player, Block before, Block after) {}

    private final Random random = new Random(19);

    /** Oldest first. */
    private final Map<BlockVec, List<Deed>> deeds = new HashMap<>();

    @TempDir
    Path folder;

    private ServerProcess server;

    @Test
    void rollingBackTheGrieferGivesTheModelsWorldOnEveryShard() throws Exception {
        Terrain.write(folder.resolve("data/worlds/w"), 1, Terrain::flat);
        start(0);
        // Its own server stays idle: it is here for the ticks.
        try (Network network = new Network(folder.resolve("unused"))) {
            List<LiveInstance> shards =
                    Stream.of("a", "b", "c").map(name -> join(network, name)).toList();
            List<Player> players =
                    IntStream.range(0, 5).mapToObj(i -> Players.named("p" + i)).toList();
            for (int round = 0; round < ROUNDS; round++) {
                build(shards, players, round);
                if (round == ROUNDS / 2) restart();
                shards.stream().map(LiveInstance::save).toList().forEach(CompletableFuture::join);
                eventually(() -> shards.forEach(shard ->
                        deeds.forEach((at, all) -> assertThat(shard.getBlock(at).withHandler(null))
                                .isEqualTo(all.getLast().after()))));
            }
            Map<BlockVec, Block> expected = withoutTheGriefer();
            assertThat(rollBack("--dry-run")).contains("Left, being changed by others since");

            CompletableFuture<String> cutShort = CompletableFuture.supplyAsync(() -> rollBack("--yes"));
            await().pollInterval(Duration.ofMillis(1))
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> server.log().contains("Rolling back"));
            restart();
            cutShort.join();

            Map<ChunkPos, ChunkLight> light = ReferenceLight.compute(chunks(expected), true);
            for (LiveInstance shard : shards) eventually(() -> assertShows(shard, expected, light));
            assertShows(join(network, "late"), expected, light);
        } finally {
            server.close();
        }
    }

    /** In a round, a cell belongs to one shard, so that nothing is refused. Players go from shard to shard. */
    private void build(List<LiveInstance> shards, List<Player> players, int round) {
        List<Block> blocks = List.of(Block.AIR, Block.AIR, Block.GLOWSTONE, Block.GLASS, Block.DIRT, Block.TNT);
        Set<List<Object>> done = new HashSet<>();
        for (int i = 0; i < 120; i++) {
            BlockVec at = new BlockVec(random.nextInt(-4, 4), random.nextInt(-2, 3), random.nextInt(-4, 4));
            int who = random.nextInt(players.size());
            Player player = players.get(who);
            LiveInstance shard = shards.get(Math.floorMod(at.blockX() + at.blockZ() + round, shards.size()));
            Block before = deeds.containsKey(at) ? deeds.get(at).getLast().after() : terrain(at);
            Block after = random.nextInt(4) == 0
                    ? Chests.holding(random.nextInt(3))
                    : blocks.get(random.nextInt(blocks.size()));
            // What one player does and takes back before a save is no change at all.
            if (after.equals(before) || !done.add(List.of(at, who))) continue;
            if (after.equals(Block.AIR)) Players.dig(shard, player, at);
            else if (after.compare(before)) shard.editAs(player, () -> shard.setBlock(at, after));
            else Players.place(shard, player, at, after);
            deeds.computeIfAbsent(at, _ -> new ArrayList<>()).add(new Deed(who, before, after));
        }
    }

    private Map<BlockVec, Block> withoutTheGriefer() {
        Map<BlockVec, Block> world = new HashMap<>();
        deeds.forEach((at, all) -> {
            List<Deed> kept = all.reversed().stream()
                    .dropWhile(deed -> deed.player() == GRIEFER)
                    .toList();
            world.put(at, kept.isEmpty() ? terrain(at) : kept.getFirst().after());
        });
        assertThat(world.keySet().stream()
                        .filter(at ->
                                !world.get(at).equals(deeds.get(at).getLast().after())))
                .hasSizeGreaterThan(20);
        return world;
    }

    private static void assertShows(Instance shard, Map<BlockVec, Block> blocks, Map<ChunkPos, ChunkLight> light) {
        for (ChunkPos pos : CHUNKS) {
            Network.edit(shard.getChunk(pos.x(), pos.z()), chunk -> {
                for (int cell = -4096; cell < 4096; cell++) {
                    BlockVec at = new BlockVec(Cells.worldX(pos, cell), Cells.worldY(cell), Cells.worldZ(pos, cell));
                    Block wanted = blocks.getOrDefault(at, terrain(at));
                    Section section = chunk.getSection(cell >> 12);
                    int x = cell & 15, y = (cell >> 8) & 15, z = (cell >> 4) & 15;
                    if (!chunk.getBlock(at).withHandler(null).equals(wanted)
                            || section.blockLight().getLevel(x, y, z)
                                    != light.get(pos).blockAt(cell)
                            || section.skyLight().getLevel(x, y, z)
                                    != light.get(pos).skyAt(cell))
                        throw new AssertionError(
                                at + " is " + chunk.getBlock(at) + " for " + wanted + ", or lit wrongly");
                }
            });
        }
    }

    private static Map<ChunkPos, ChunkData> chunks(Map<BlockVec, Block> blocks) {
        Map<ChunkPos, ChunkData> chunks = new HashMap<>();
        CHUNKS.forEach(pos -> chunks.put(pos, Terrain.flat(pos)));
        blocks.forEach((at, block) -> chunks.compute(
                new ChunkPos(at.chunkX(), at.chunkZ()),
                (_, chunk) -> chunk.with(ChunkEdit.builder()
                        .block(
                                Cells.block(at.blockX(), at.blockY(), at.blockZ()),
                                BlockState.AIR,
                                BlockState.parse(block.name()))
                        .build())));
        return chunks;
    }

    private static Block terrain(BlockVec at) {
        return at.blockY() < 0 ? Block.STONE : Block.AIR;
    }

    private LiveInstance join(Network network, String name) {
        LiveInstance shard = network.ticking(network.shardAt(
                        server.port(),
                        name,
                        builder -> builder.patience(Duration.ofMinutes(2)).unloadIdleAfter(Duration.ZERO))
                .world("w")
                .createInstance());
        CHUNKS.forEach(pos -> shard.loadChunk(pos.x(), pos.z()).join());
        return shard;
    }

    private String rollBack(String mode) {
        StringWriter out = new StringWriter();
        String line =
                "rollback w --player p%d --since 1h %s --server 127.0.0.1:%d".formatted(GRIEFER, mode, server.port());
        var _ = Main.run(new PrintWriter(out), new PrintWriter(out), line.split(" "));
        return out.toString();
    }

    private void restart() throws IOException {
        server.close();
        start(server.port());
    }

    private void start(int port) throws IOException {
        server = new ServerProcess(
                folder.resolve("data"),
                port,
                folder.resolve("server.log"),
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                "--disk-reserve",
                "0");
    }

    private static void eventually(Runnable check) {
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(20))
                .untilAsserted(check::run);
    }
}
