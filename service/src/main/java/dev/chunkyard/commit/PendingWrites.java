package dev.chunkyard.commit;

import com.google.common.util.concurrent.Striped;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.ClaimSet;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * What has a place in the log and is not applied yet. The leader judges against this, and no reader sees it. It lasts
 * for one term of leadership, and is dropped whole.
 */
public final class PendingWrites {
    private record OrderedClaims(ClaimSet claims, CompletableFuture<Boolean> applied) {}

    private final StateMachine.Tables tables;
    private final Map<CachedChunk, ChunkData> chunks = new ConcurrentHashMap<>();
    private final Map<World, Map<String, Nbt>> tags = new ConcurrentHashMap<>();
    private final Map<UUID, OrderedClaims> claims = new ConcurrentHashMap<>();

    /** The worlds that are being renamed or deleted. */
    private final Set<World> frozen = ConcurrentHashMap.newKeySet();

    private final AtomicLong lastToken;
    private final Striped<ReadWriteLock> rules = Striped.readWriteLock(256);
    private final Striped<Lock> tagMerges = Striped.lock(256);

    @GuardedBy("this")
    private boolean dropped;

    PendingWrites(StateMachine.Tables tables) {
        this.tables = tables;
        lastToken = new AtomicLong(tables.claims().lastToken());
    }

    /** Held to change who may write where in a world: its claims, its rollback, or whether it is frozen. */
    public Locked changeRules(UUID world) {
        return Locked.hold(rules.get(world).writeLock());
    }

    /** Held from checking those rules until a command has its place. */
    Locked keepRules(UUID world) {
        return Locked.hold(rules.get(world).readLock());
    }

    WriteRules rules(World world) {
        // In this order: see how a rollback ends.
        RollbackPlan running = tables.rollbacks().of(world.id());
        return new WriteRules(claims(world.id()), running, world.notes());
    }

    public ClaimSet claims(UUID world) {
        return claims.get(world) instanceof OrderedClaims ordered
                ? ordered.claims()
                : tables.claims().of(world);
    }

    /** Completes once {@link #claims} as it is now is committed. */
    public CompletableFuture<Boolean> claimsApplied(UUID world) {
        return claims.get(world) instanceof OrderedClaims ordered
                ? ordered.applied()
                : CompletableFuture.completedFuture(true);
    }

    public long nextToken() {
        return lastToken.incrementAndGet();
    }

    /** Orders a command after which a world has these claims. Hold {@link #changeRules}. */
    public void orderClaims(UUID world, ClaimSet after, CommandLog.Proposal proposal) throws IOException {
        CompletableFuture<Boolean> applied = append(proposal);
        OrderedClaims ordered = new OrderedClaims(after, applied);
        claims.put(world, ordered);
        // One that failed stays for the rest of the term, so that nobody takes it for applied.
        var _ = applied.thenRun(() -> claims.remove(world, ordered));
    }

    /** Null for a chunk that is absent or unusable. Hold its merge lock. */
    @Nullable
    ChunkData chunk(CachedChunk chunk) {
        if (chunks.get(chunk) instanceof ChunkData ordered) return ordered;
        return chunk.visible() instanceof ChunkState state ? state.data() : null;
    }

    Map<String, Nbt> tags(World world) throws IOException {
        return tags.get(world) instanceof Map<String, Nbt> ordered ? ordered : world.tags();
    }

    /** As a chunk's merge lock, for a world's tags. It is taken after those. */
    Lock tagMerge(World world) {
        return tagMerges.get(world.id());
    }

    boolean hasChunks(Dimension dimension) {
        return chunks.keySet().stream().anyMatch(chunk -> chunk.dimension().equals(dimension));
    }

    /** Orders a save with these results. */
    CompletableFuture<Boolean> orderSave(
            World world,
            Map<CachedChunk, ChunkData> newChunks,
            @Nullable Map<String, Nbt> newTags,
            CommandLog.Proposal proposal)
            throws IOException {
        CompletableFuture<Boolean> applied = append(proposal);
        newChunks.forEach((chunk, data) -> keepUntil(applied, chunks, chunk, data));
        if (newTags != null) keepUntil(applied, tags, world, newTags);
        return applied;
    }

    /** Orders a command that renames or deletes a world, which takes nothing else until that has ended. */
    CompletableFuture<Boolean> orderMove(World world, CommandLog.Proposal proposal) throws IOException {
        CompletableFuture<Boolean> applied = append(proposal);
        frozen.add(world);
        return applied.whenComplete((_, _) -> frozen.remove(world));
    }

    public void checkWritable(World world) {
        world.checkPresent();
        if (frozen.contains(world)) throw Refusal.overloaded(world + " is being renamed, replaced or deleted");
        // It may have thawed by being retired.
        world.checkPresent();
    }

    synchronized CompletableFuture<Boolean> append(CommandLog.Proposal proposal) throws IOException {
        if (dropped) throw notLeading();
        return proposal.append();
    }

    synchronized void drop() {
        dropped = true;
    }

    static IOException notLeading() {
        return new IOException("this server takes no changes now");
    }

    @SuppressWarnings("ReferenceEquality")
    private static <K, V> void keepUntil(CompletableFuture<?> applied, Map<K, V> map, K key, V value) {
        map.put(key, value);
        var _ = applied.whenComplete(
                (_, _) -> map.computeIfPresent(key, (_, latest) -> latest == value ? null : latest));
    }
}
