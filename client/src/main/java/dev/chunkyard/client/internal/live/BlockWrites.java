package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.ConflictException;
import dev.chunkyard.client.internal.minestom.TickThreads;
import dev.chunkyard.client.internal.rpc.Author;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.ChunkPos;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Point;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of a block that the game sets: it may be part of an atomic edit, or have to wait for its chunk. */
public final class BlockWrites {
    private static final long CATCH_UP_NANOS = 250_000_000;

    private final InstanceContainer instance;
    private final Target target;
    private final BlockSetter setter;
    private final LiveLoader loader;
    private final DeferredBlocks deferred;
    private final AtomicEdits atomic;
    private final NamedEdits named;
    private final WriteAccess access;
    private final TickBudget budget;
    private final Reports reports;

    BlockWrites(
            InstanceContainer instance,
            Target target,
            BlockSetter setter,
            LiveLoader loader,
            DeferredBlocks deferred,
            AtomicEdits atomic,
            NamedEdits named,
            WriteAccess access,
            TickBudget budget,
            Reports reports) {
        this.instance = instance;
        this.target = target;
        this.setter = setter;
        this.loader = loader;
        this.deferred = deferred;
        this.atomic = atomic;
        this.named = named;
        this.access = access;
        this.budget = budget;
        this.reports = reports;
    }

    public void set(int x, int y, int z, Block block, boolean updates) {
        ChunkPos pos = new ChunkPos(x >> 4, z >> 4);
        loader.keep(pos.x(), pos.z());
        checkWritable(new BlockVec(x, y, z), block);
        if (deferred.isWaitingAt(pos) || (instance.getChunk(pos.x(), pos.z()) == null && mustDefer(pos))) {
            deferred.add(new BlockVec(x, y, z), block, updates, !loader.isLoading(), named.later(pos));
        } else {
            named.reach(pos);
            setter.setBlock(x, y, z, block, updates);
        }
    }

    /** Places or breaks a block, in the name of a player if there is one. */
    public boolean change(@Nullable Player player, Point at, Block block, Supplier<Boolean> change) {
        checkWritable(at, block);
        ChunkPos pos = new ChunkPos(at.chunkX(), at.chunkZ());
        if (player != null) return named.near(new Author(player.getUuid(), player.getUsername()), pos, change);
        named.reach(pos);
        return change.get();
    }

    public void as(Author author, Runnable edits) {
        named.anywhere(author, edits);
    }

    /** The block that was set at a place and still waits for its chunk, if any. */
    public @Nullable Block waitingAt(int x, int y, int z) {
        return deferred.at(x, y, z);
    }

    /** Minestom silently skips a block that it cannot set, which would lose an edit, or leave half of an atomic one. */
    private void checkWritable(Point at, Block block) {
        atomic.refuseAnothers();
        ChunkPos pos = new ChunkPos(at.chunkX(), at.chunkZ());
        Chunk chunk = instance.getChunk(pos.x(), pos.z());
        if (!atomic.isRunning()) {
            if (chunk != null
                    && chunk.isReadOnly()
                    && !access.isReadOnly()
                    && barred(at, block) instanceof Conflict conflict) reports.refusedUnsent(List.of(conflict));
            return;
        }
        RuntimeException failure;
        if (chunk == null || deferred.isWaitingAt(pos)) {
            failure = new IllegalStateException(
                    "The " + target.describe(pos) + " is not loaded; load it before atomically()");
        } else if (at.blockY() >> 4 < chunk.getMinSection() || at.blockY() >> 4 >= chunk.getMaxSection()) {
            failure = new IllegalStateException("y = " + at.blockY() + " is outside " + target);
        } else if (!chunk.isReadOnly()) {
            return;
        } else if (barred(at, block) instanceof Conflict conflict) {
            failure = new ConflictException(target.toString(), List.of(conflict), true);
        } else {
            failure = new IllegalStateException("The " + target.describe(pos) + " is read-only");
        }
        atomic.fail(failure);
        throw failure;
    }

    private @Nullable Conflict barred(Point at, Block block) {
        return access.bar(new ChunkPos(at.chunkX(), at.chunkZ())) instanceof Conflict.Reason reason
                ? new Conflict.OfBlock(
                        reason, new BlockVec(at.blockX(), at.blockY(), at.blockZ()), block, instance.getBlock(at))
                : null;
    }

    /** Minestom would wait for the chunk. Its load may be the very one that this thread is in, or last as long as an outage. */
    private boolean mustDefer(ChunkPos pos) {
        if (loader.isLoading()) return true;
        if (!instance.hasEnabledAutoChunkLoad() || !(TickThreads.isCurrent() || Thread.holdsLock(instance)))
            return false;
        long nanos = deferred.isFarBehind() ? CATCH_UP_NANOS : budget.deadline() - System.nanoTime();
        CompletableFuture<Chunk> load = instance.loadChunk(pos.x(), pos.z());
        if (Waits.isDoneWithin(load, nanos)) return load.isCompletedExceptionally();
        if (nanos == CATCH_UP_NANOS) deferred.stopCatchingUp();
        return true;
    }
}
