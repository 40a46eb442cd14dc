package dev.chunkyard.client.internal.live;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Refusals;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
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
    /** Neighbours with an equal {@code author} are set in one run of it. */
    private record Placing(BlockVec at, Block block, boolean updates, Executor author) {}

    /** A game that keeps blocks waiting for so many ticks, though chunks do come, must wait for them itself. */
    private static final int MOST_TICKS_BEHIND = 40;

    /** How long a server that answers may be unable to read a chunk before its blocks are refused. */
    private static final int UNREADABLE_SECONDS = 3;

    private static final Logger LOG = LoggerFactory.getLogger(DeferredBlocks.class);

    private final InstanceContainer instance;
    private final BlockSetter setter;
    private final Link link;
    private final Replicas replicas;
    private final Reports reports;
    private final Map<ChunkPos, Queue<Placing>> queues = new ConcurrentHashMap<>();
    private final Map<BlockVec, Placing> newest = new ConcurrentHashMap<>();

    /** Those of the queues that hold part of a tick. */
    private final Set<ChunkPos> ofTicks = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean progressed = new AtomicBoolean();
    private final AtomicInteger ticksBehind = new AtomicInteger();

    DeferredBlocks(InstanceContainer instance, BlockSetter setter, Link link, Replicas replicas, Reports reports) {
        this.instance = instance;
        this.setter = setter;
        this.link = link;
        this.replicas = replicas;
        this.reports = reports;
    }

    /** At a tick's end: whether any of its blocks, or an earlier tick's, are still to be set. */
    boolean holdsUpTick() {
        boolean waiting = !ofTicks.isEmpty();
        if (!waiting) ticksBehind.set(0);
        else if (progressed.getAndSet(false)) ticksBehind.incrementAndGet();
        return waiting;
    }

    /** Whether new blocks have kept coming as fast as old ones were set, so that no tick has been whole for a while. */
    boolean isFarBehind() {
        return ticksBehind.get() > MOST_TICKS_BEHIND;
    }

    /** Says that waiting for a chunk has not helped. */
    void stopCatchingUp() {
        ticksBehind.set(0);
    }

    boolean isWaitingAt(ChunkPos pos) {
        return queues.containsKey(pos);
    }

    /** The block that is waiting to be set at a place, if any. */
    @Nullable
    Block at(int x, int y, int z) {
        return !newest.isEmpty() && newest.get(new BlockVec(x, y, z)) instanceof Placing placing
                ? placing.block()
                : null;
    }

    /** {@code ofTick} is false for what a generator or a handler sets during a load. */
    synchronized void add(BlockVec at, Block block, boolean updates, boolean ofTick, Executor author) {
        Placing placing = new Placing(at, block, updates, author);
        newest.put(at, placing);
        ChunkPos pos = new ChunkPos(at.chunkX(), at.chunkZ());
        if (ofTick) ofTicks.add(pos);
        if (queues.get(pos) instanceof Queue<Placing> queue) {
            queue.add(placing);
            return;
        }
        queues.put(pos, new ArrayDeque<>(List.of(placing)));
        Thread.startVirtualThread(() -> drain(pos));
    }

    private void drain(ChunkPos pos) {
        CompletableFuture<Chunk> load = load(pos);
        Chunk chunk = load.state() == Future.State.SUCCESS ? load.resultNow() : null;
        Throwable failure = load.isCompletedExceptionally() ? load.exceptionNow() : null;
        Conflict.Reason reason =
                failure != null && Refusals.isGone(failure) ? Conflict.Reason.CHANGED : Conflict.Reason.DAMAGED;
        if (chunk == null)
            LOG.error(
                    "Blocks cannot be set in {}, which does not load",
                    replicas.target().describe(pos));
        for (List<Placing> some = take(pos); !some.isEmpty(); some = take(pos)) {
            if (chunk != null) setAll(some);
            else
                reports.refusedUnsent(some.stream()
                        .<Conflict>map(each -> new Conflict.OfBlock(reason, each.at(), each.block(), Block.AIR))
                        .toList());
            some.forEach(each -> newest.remove(each.at(), each));
        }
        if (chunk != null && !instance.isRegistered()) instance.unloadChunk(chunk);
    }

    private void setAll(List<Placing> all) {
        for (int start = 0, end = 0; start < all.size(); start = end) {
            Executor author = all.get(start).author();
            while (end < all.size() && all.get(end).author().equals(author)) end++;
            List<Placing> run = all.subList(start, end);
            author.execute(() -> run.forEach(this::set));
        }
    }

    private void set(Placing next) {
        try {
            setter.setBlock(next.at().blockX(), next.at().blockY(), next.at().blockZ(), next.block(), next.updates());
        } catch (RuntimeException e) {
            MinecraftServer.getExceptionManager().handleException(e);
        }
    }

    /** Ends the queue once it is empty. */
    private synchronized List<Placing> take(ChunkPos pos) {
        List<Placing> all = List.copyOf(requireNonNull(queues.replace(pos, new ArrayDeque<>())));
        if (all.isEmpty()) {
            queues.remove(pos);
            if (ofTicks.remove(pos)) progressed.set(true);
        }
        return all;
    }

    /** Waits out an outage, but not a fault of this one chunk: the instance saves nothing meanwhile. */
    private CompletableFuture<Chunk> load(ChunkPos pos) {
        CompletableFuture<Chunk> load = instance.loadChunk(pos.x(), pos.z());
        for (int unreadable = 0; unreadable < UNREADABLE_SECONDS; ) {
            if (!Waits.isDoneWithin(load, 1_000_000_000)) {
                unreadable = replicas.isUnreadable(pos) ? unreadable + 1 : 0;
            } else if (load.isCompletedExceptionally()
                    && load.exceptionNow() instanceof UnavailableException
                    && !link.isClosed()) {
                if (replicas.isUnreadable(pos)) unreadable++;
                load = instance.loadChunk(pos.x(), pos.z());
            } else {
                break;
            }
        }
        return load;
    }
}
