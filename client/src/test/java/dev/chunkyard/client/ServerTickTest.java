package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.timer.Scheduler;
import net.minestom.server.timer.TaskSchedule;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** With Minestom's own tick loop, which needs a process to itself. */
class ServerTickTest extends WithTwoChests {
    @Test
    @Timeout(180)
    void aKilledShardHasStoredWholeTicksOfTheServer(@TempDir Path folder) throws Exception {
        Path log = folder.resolve("log");
        Process shard = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Game.class.getName(),
                        network.server().address())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Chunkyard auditor = network.shard("auditor");
        Set<Integer> seen = new HashSet<>();
        try {
            await().atMost(Duration.ofMinutes(2))
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(7))
                    .until(() -> {
                        assertThat(shard.isAlive()).as(Files.readString(log)).isTrue();
                        // A clone is the world at one moment.
                        List<Integer> counts = counts(network.over(
                                auditor.createWorld(UUID.randomUUID().toString(), "w")
                                        .loader()));
                        assertThat(counts.getFirst() + counts.getLast()).isEqualTo(64);
                        seen.add(counts.getLast());
                        return seen.size() > 20;
                    });
        } finally {
            shard.destroyForcibly().waitFor();
        }

        assertThat(stored().stream().mapToInt(Integer::intValue).sum()).isEqualTo(64);
    }

    /** Takes a diamond before the instance's tick, and puts it back after the chunks', while another thread keeps saving. */
    static final class Game {
        static void main(String[] args) {
            MinecraftServer server = MinecraftServer.init();
            RemoteWorld world = Chunkyard.connect(args[0]).world("w");
            LiveInstance instance = world.createInstance();
            Chunk full = instance.loadChunk(FULL).join(),
                    empty = instance.loadChunk(EMPTY).join();
            server.start("127.0.0.1", 0);
            Scheduler scheduler = MinecraftServer.getSchedulerManager();
            AtomicInteger moved = new AtomicInteger();
            scheduler.submitTask(() -> {
                if (Thread.currentThread().getName().equals("main")) return TaskSchedule.nextTick();
                if (moved.get() == 0) {
                    // A tick may block on what needs its end.
                    instance.save().join();
                    world.claim(Duration.ZERO).close();
                }
                set(full, FULL, 64 - moved.incrementAndGet());
                scheduler.scheduleEndOfTick(() -> {
                    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(30));
                    set(empty, EMPTY, moved.get());
                });
                return TaskSchedule.nextTick();
            });
            for (int i = 0; i < 3000; i++) instance.save().join();
        }

        private static void set(Chunk chunk, BlockVec at, int diamonds) {
            chunk.lockWriteLock();
            chunk.setBlock(at, Chests.holding(diamonds));
            chunk.unlockWriteLock();
        }

        private Game() {}
    }
}
