package dev.chunkyard.bench;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.ChunkPos;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/** The Minestom server of this process, which ticks as a shard's does. */
final class Game {
    private Game() {}

    static void start() {
        MinecraftServer.init().start(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    static InstanceContainer instance(ChunkLoader loader) {
        return instance(loader, DimensionType.OVERWORLD);
    }

    static InstanceContainer instance(ChunkLoader loader, RegistryKey<DimensionType> type) {
        return MinecraftServer.getInstanceManager().createInstanceContainer(type, loader);
    }

    /** Asks for all the chunks at once, and waits for them. */
    @CanIgnoreReturnValue
    static <I extends Instance> I load(I instance, Collection<ChunkPos> chunks) {
        chunks.stream()
                .map(pos -> instance.loadChunk(pos.x(), pos.z()))
                .toList()
                .forEach(CompletableFuture::join);
        return instance;
    }

    static void drop(Instance instance) {
        MinecraftServer.getInstanceManager().unregisterInstance(instance);
    }

    /** Places or removes a lamp in the air above a chunk's middle, which changes the light of nine chunks. */
    static void toggleLamp(Instance instance, ChunkPos pos) {
        BlockVec at = new BlockVec(pos.x() * 16 + 8, 200, pos.z() * 16 + 8);
        instance.setBlock(at, instance.getBlock(at).air() ? Block.GLOWSTONE : Block.AIR);
    }

    static void repeatFor(Duration time, Runnable work) {
        long end = System.nanoTime() + time.toNanos();
        while (System.nanoTime() - end < 0) work.run();
    }

    /** Runs a task for each number below {@code count}, side by side. */
    static void inParallel(int count, IntConsumer task) {
        IntStream.range(0, count)
                .mapToObj(number -> CompletableFuture.runAsync(() -> task.accept(number), Thread::startVirtualThread))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
