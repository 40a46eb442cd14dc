package dev.chunkyard.client.internal.live;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The blocks that were set in unloaded chunks by a thread that must not wait for the server. They follow in order. */
final class DeferredBlocks {
    private record Placing(BlockVec at, Block block, boolean updates) {}

    private static final Logger LOG = LoggerFactory.getLogger(DeferredBlocks.class);

    private final InstanceContainer instance;
    private final BlockSetter setter;
    private final BooleanSupplier mayRetry;
    private final Map<ChunkPos, Queue<Placing>> queues = new ConcurrentHashMap<>();
    private final Map<BlockVec, Placing> newest = new ConcurrentHashMap<>();
    private final AtomicBoolean begun = new AtomicBoolean();
    private final AtomicBoolean ended = new AtomicBoolean();

    DeferredBlocks(InstanceContainer instance, BlockSetter setter, BooleanSupplier mayRetry) {
        this.instance = instance;
        this.setter = setter;
        this.mayRetry = mayRetry;
    }

    boolean isWaiting() {
        return !queues.isEmpty();
    }

    boolean isWaitingAt(ChunkPos pos) {
        return queues.containsKey(pos);
    }

    /** Whether since the last call some chunks began to wait and others ceased to, which may go on for ever. */
    boolean takeTurnover() {
        boolean some = begun.getAndSet(false);
        return ended.getAndSet(false) && some;
    }

    /** The block that is waiting to be set at a place, if any. */
    @Nullable
    Block at(int x, int y, int z) {
        return !newest.isEmpty() && newest.get(new BlockVec(x, y, z)) instanceof Placing placing
                ? placing.block()
                : null;
    }

    synchronized void add(BlockVec at, Block block, boolean updates) {
        Placing placing = new Placing(at, block, updates);
        newest.put(at, placing);
        ChunkPos pos = new ChunkPos(at.chunkX(), at.chunkZ());
        if (queues.get(pos) instanceof Queue<Placing> queue) {
            queue.add(placing);
            return;
        }
        queues.put(pos, new ArrayDeque<>(List.of(placing)));
        begun.set(true);
        Thread.startVirtualThread(() -> drain(pos));
    }

    private void drain(ChunkPos pos) {
        Chunk chunk = load(pos);
        for (Placing next; (next = next(pos)) != null; ) {
            try {
                if (chunk != null)
                    setter.setBlock(
                            next.at().blockX(), next.at().blockY(), next.at().blockZ(), next.block(), next.updates());
            } catch (RuntimeException e) {
                MinecraftServer.getExceptionManager().handleException(e);
            }
            newest.remove(next.at(), next);
        }
        if (chunk != null && !instance.isRegistered()) instance.unloadChunk(chunk);
    }

    private synchronized @Nullable Placing next(ChunkPos pos) {
        Placing next = requireNonNull(queues.get(pos)).poll();
        if (next == null) {
            queues.remove(pos);
            ended.set(true);
        }
        return next;
    }

    private @Nullable Chunk load(ChunkPos pos) {
        while (true) {
            try {
                return instance.loadChunk(pos.x(), pos.z()).join();
            } catch (CompletionException e) {
                if (e.getCause() instanceof UnavailableException && mayRetry.getAsBoolean()) continue;
                LOG.error("Blocks cannot be set in chunk {}, which does not load", pos, e.getCause());
                return null;
            }
        }
    }
}
