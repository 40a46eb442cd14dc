package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.RemoteWorld;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;
import net.minestom.server.instance.block.Block;

/**
 * The CPU time of 10,000 random edits of an arena together with their light, ours beside {@link LightingChunk}'s. Both
 * bring the light up to date at each tick. The argument is the number of rounds.
 */
final class ArenaLightBenchmark {
    private static final int EDITS = 10_000, EDITS_PER_TICK = 50, RADIUS = 4;
    private static final Duration TICK = Duration.ofMillis(50);
    private static final List<Block> BLOCKS = List.of(
            Block.AIR, Block.AIR, Block.STONE, Block.STONE, Block.GLASS, Block.OAK_SLAB, Block.TORCH, Block.GLOWSTONE);

    /** Minestom computes light when it makes a packet, and keeps it until an edit comes near. */
    private static final class Peer extends LightingChunk {
        Peer(Instance instance, int x, int z) {
            super(instance, x, z);
        }

        void light() {
            var _ = createLightData(false);
        }
    }

    private ArenaLightBenchmark() {}

    static void run(Path scratch, String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? 3 : Integer.parseInt(arguments[0]);
        MinecraftServer.init();
        Landscape landscape = Landscape.find(scratch);
        Set<ChunkPos> stored = landscape.chunks().keySet();
        ChunkPos middle = stored.stream()
                .max(Comparator.comparingLong(pos ->
                        pos.around(RADIUS).stream().filter(stored::contains).count()))
                .orElseThrow();
        try (Server server = Server.serving(landscape, scratch);
                Chunkyard yard = Chunkyard.connect(server.address())) {
            RemoteWorld map = yard.world("world");
            var _ = play(map, middle, false, EDITS);
            var _ = play(map, middle, true, EDITS / 10);
            Samples ours = new Samples(), theirs = new Samples();
            for (int round = 0; round < rounds; round++) {
                ours.add(play(map, middle, false, EDITS));
                theirs.add(play(map, middle, true, EDITS));
            }
            System.out.printf(
                    "%nArena light, %s, %,d edits at %d a tick. CPU milliseconds, median (least to most) of %d rounds%n",
                    landscape.name(), EDITS, EDITS_PER_TICK, rounds);
            System.out.printf(
                    "  Chunkyard %s   LightingChunk %s   ratio 1/%s%n",
                    ours.spread(), theirs.spread(), theirs.over(ours).spread());
        }
    }

    private static double play(RemoteWorld map, ChunkPos middle, boolean peer, int edits) {
        InstanceContainer arena = map.createThrowawayInstance();
        if (peer) arena.setChunkSupplier(Peer::new);
        Game.load(arena, middle.around(RADIUS));
        tick(arena);
        Random random = new Random(1);
        int side = (2 * RADIUS + 1) * 16;
        double micros = LightBenchmark.cpuMicros(() -> {
            for (int edit = 1; edit <= edits; edit++) {
                arena.setBlock(
                        (middle.x() - RADIUS) * 16 + random.nextInt(side),
                        random.nextInt(48, 96),
                        (middle.z() - RADIUS) * 16 + random.nextInt(side),
                        BLOCKS.get(random.nextInt(BLOCKS.size())));
                if (edit % EDITS_PER_TICK == 0) tick(arena);
            }
            // Light that is still under way counts too.
            for (int i = 0; i < 20; i++) tick(arena);
        });
        Game.drop(arena);
        return micros / 1e3;
    }

    /** At the game's pace, so that our worker gains nothing by falling behind and merging ticks. */
    private static void tick(InstanceContainer arena) {
        long end = System.nanoTime() + TICK.toNanos();
        arena.tick(System.currentTimeMillis());
        for (Chunk chunk : arena.getChunks()) {
            if (chunk instanceof Peer peer) peer.light();
        }
        while (end - System.nanoTime() > 0) LockSupport.parkNanos(end - System.nanoTime());
    }
}
