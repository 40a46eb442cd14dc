package dev.chunkyard.bench;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.client.RemoteChangeEvent;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import net.minestom.server.MinecraftServer;
import net.minestom.server.event.server.ServerTickMonitorEvent;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/** What a live instance takes of its shard's tick: while nothing happens, and while another shard pastes. */
final class TickBenchmark {
    private static final int IDLE_RADIUS = 50, PASTE_RADIUS = 2, PASTE_SECTIONS = 10, PASTES = 4;

    private TickBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException {
        Game.start();
        Terrain.write(scratch.resolve("data/worlds/world"), PASTE_RADIUS, Terrain::flat);
        Queue<Double> ticks = new ConcurrentLinkedQueue<>();
        try (Server server = new Server(scratch.resolve("data"));
                Chunkyard yard = Chunkyard.builder(server.address())
                        .unloadIdleAfter(Duration.ZERO)
                        .connect()) {
            // Listeners run in order, and the instance's own lies between these two.
            AtomicLong start = new AtomicLong();
            MinecraftServer.getGlobalEventHandler()
                    .addListener(ServerTickMonitorEvent.class, _ -> start.set(System.nanoTime()));
            LiveInstance watcher = yard.world("world").createInstance();
            MinecraftServer.getGlobalEventHandler()
                    .addListener(ServerTickMonitorEvent.class, _ -> ticks.add((System.nanoTime() - start.get()) / 1e6));
            AtomicLong shown = new AtomicLong();
            watcher.eventNode()
                    .addListener(
                            RemoteChangeEvent.class,
                            event -> shown.addAndGet(event.blocks().size()));
            List<ChunkPos> pasted = new ChunkPos(0, 0).around(PASTE_RADIUS);
            Game.load(watcher, pasted);
            InstanceContainer paster =
                    Game.load(Game.instance(yard.world("world").loader()), pasted);

            System.out.println("Milliseconds of a tick");
            long blocks = 4096L * pasted.size() * PASTE_SECTIONS;
            for (int paste = 1; paste <= PASTES; paste++) {
                for (Chunk chunk : paster.getChunks()) {
                    for (int y = 0; y < PASTE_SECTIONS; y++)
                        chunk.getSection(y)
                                .blockPalette()
                                .fill((paste % 2 == 0 ? Block.BRICKS : Block.GLASS).stateId());
                }
                ticks.clear();
                paster.saveChunksToStorage().join();
                while (shown.get() < paste * blocks) LockSupport.parkNanos(10_000_000);
                print("paste %d of %,d blocks".formatted(paste, blocks), ticks);
            }

            Game.load(watcher, new ChunkPos(0, 0).around(IDLE_RADIUS));
            for (int round = 0; round < 2; round++) {
                ticks.clear();
                Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(10));
            }
            print("%,d idle chunks".formatted(watcher.getChunks().size()), ticks);
        }
    }

    private static void print(String what, Collection<Double> ticks) {
        Samples samples = new Samples();
        ticks.forEach(samples::add);
        System.out.printf("  %-30s %s%n", what, samples.percentiles());
    }
}
