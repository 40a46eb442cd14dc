package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.client.internal.minestom.Blocks;
import dev.chunkyard.client.internal.minestom.Palettes;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.group.Group;
import dev.chunkyard.testkit.Relay;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Four shards fight over a few chunks through links that keep breaking. */
class ConvergenceTest {
    private static final int SHARDS = 4;
    private static final int EDITS = 100_000;
    private static final int ROUNDS = 250;
    private static final List<Block> BLOCKS = List.of(
            Block.STONE, Block.GLASS, Block.GLOWSTONE, Block.WATER, Block.OAK_SLAB, Block.TORCH, Block.AIR, Block.DIRT);
    private static final List<ChunkPos> CHUNKS =
            List.of(new ChunkPos(0, 0), new ChunkPos(-1, 0), new ChunkPos(0, -1), new ChunkPos(-1, -1));

    private record Edit(BlockVec position, int stateId) {}

    @TempDir
    Path data;

    @Test
    void allEndIdenticalAndEveryEditIsStoredOrReported() throws Exception {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        try (Network network = new Network(data);
                Relay link = new Relay(network.server().port());
                Relay other = new Relay(network.server().port())) {
            Set<Edit> stored = observeCommits(network);
            Set<Edit> refused = ConcurrentHashMap.newKeySet();
            List<LiveInstance> shards = new ArrayList<>();
            for (int i = 0; i < SHARDS; i++) {
                LiveInstance shard = network.ticking(
                        network.shardAt((i % 2 == 0 ? link : other).port(), "shard" + i, UnaryOperator.identity())
                                .world("w")
                                .createInstance());
                shard.eventNode()
                        .addListener(
                                ConflictEvent.class,
                                event -> event.conflicts().stream()
                                        .map(Conflict.OfBlock.class::cast)
                                        .forEach(conflict -> refused.add(new Edit(
                                                conflict.position(),
                                                conflict.refused().stateId()))));
                CHUNKS.forEach(pos -> shard.loadChunk(pos.x(), pos.z()).join());
                shards.add(shard);
            }
            Set<Edit> made = ConcurrentHashMap.newKeySet();
            Parallel.run(IntStream.range(0, SHARDS)
                    .<Runnable>mapToObj(i -> () -> play(shards.get(i), new Random(i), i % 2 == 0 ? link : other, made))
                    .toList());

            InstanceContainer server = network.plain("w");
            CHUNKS.forEach(pos -> server.loadChunk(pos.x(), pos.z()).join());
            await().atMost(Duration.ofSeconds(60))
                    .until(() ->
                            shards.stream().allMatch(shard -> picture(shard).equals(picture(server))));
            await().untilAsserted(() -> assertThat(made.stream()
                            .filter(edit -> !stored.contains(edit) && !refused.contains(edit))
                            .limit(5))
                    .isEmpty());
            assertThat(refused).isNotEmpty();
            for (Chunkyard yard : network.shards()) yard.close();
        }
    }

    /** Each round edits different cells and then waits for its save, so that no edit hides an unsent one. */
    private static void play(LiveInstance shard, Random random, Relay link, Set<Edit> made) {
        for (int round = 0; round < ROUNDS; round++) {
            Set<BlockVec> cells = new HashSet<>();
            while (cells.size() < EDITS / SHARDS / ROUNDS) {
                BlockVec at = new BlockVec(random.nextInt(-10, 10), random.nextInt(8, 24), random.nextInt(-10, 10));
                Block block = BLOCKS.get(random.nextInt(BLOCKS.size()));
                if (!cells.add(at)) continue;
                Network.edit(shard.getChunkAt(at), chunk -> {
                    if (!chunk.getBlock(at).equals(block)) made.add(new Edit(at, block.stateId()));
                    chunk.setBlock(at, block);
                });
            }
            CompletableFuture<Void> saved = shard.save();
            if (random.nextInt(25) == 0) {
                LockSupport.parkNanos(random.nextInt(3_000_000));
                link.cut();
                link.reconnect();
            }
            if (saved.handle((_, failure) -> failure).join() instanceof Throwable failure)
                assertThat(failure).hasCauseInstanceOf(ConflictException.class);
        }
    }

    /** Every value that any cell held after any commit. */
    private static Set<Edit> observeCommits(Network network) {
        Set<Edit> stored = ConcurrentHashMap.newKeySet();
        Map<ChunkPos, ChunkData> last = new HashMap<>();
        Group store = network.server().group();
        store.feed().observe((dimension, pos, edited) -> {
            if (!edited) return;
            try {
                ChunkData now = ((Decoded.Finished) store.loads().peek(dimension, pos)).chunk();
                ChunkEdit.between(last.getOrDefault(pos, Terrain.flat(pos)), now)
                        .forEachBlock((cell, _, state) -> stored.add(new Edit(
                                new BlockVec(Cells.worldX(pos, cell), Cells.worldY(cell), Cells.worldZ(pos, cell)),
                                Blocks.id(state))));
                last.put(pos, now);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return stored;
    }

    /** The blocks and both kinds of light. */
    private static List<Integer> picture(Instance instance) {
        List<Integer> hashes = new ArrayList<>();
        for (ChunkPos pos : CHUNKS) {
            Network.edit(
                    instance.getChunk(pos.x(), pos.z()),
                    chunk -> chunk.getSections()
                            .forEach(section -> hashes.addAll(List.of(
                                    Arrays.hashCode(Palettes.ids(section.blockPalette())),
                                    Arrays.hashCode(section.skyLight().array()),
                                    Arrays.hashCode(section.blockLight().array())))));
        }
        return hashes;
    }
}
