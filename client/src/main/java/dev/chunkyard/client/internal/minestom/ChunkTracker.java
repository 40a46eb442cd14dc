package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the game has changed in a chunk, or in an instance's tags. It does not keep the chunk alive, so that it can
 * stand in a weak map beside it.
 */
public final class ChunkTracker {
    private final WeakReference<@Nullable Chunk> chunk;
    private final TagHandler tags;
    private final ReadWriteLock lock;
    private final Biomes biomes;
    private volatile Fingerprint seen;

    /** {@code seen} is the chunk as it was before any edit. */
    public ChunkTracker(Chunk chunk, Fingerprint seen, Biomes biomes) {
        this(chunk, chunk.tagHandler(), MinestomInternals.lock(chunk), seen, biomes);
    }

    /** Any tags that the handler has count as edits. */
    public ChunkTracker(TagHandler tags, Biomes biomes) {
        this(
                null,
                tags,
                new ReentrantReadWriteLock(),
                new Fingerprint(new long[0], Map.of(), CompoundBinaryTag.empty()),
                biomes);
    }

    private ChunkTracker(@Nullable Chunk chunk, TagHandler tags, ReadWriteLock lock, Fingerprint seen, Biomes biomes) {
        this.chunk = new WeakReference<>(chunk);
        this.tags = tags;
        this.lock = lock;
        this.seen = seen;
        this.biomes = biomes;
    }

    /** The chunk's own lock. */
    public ReadWriteLock lock() {
        return lock;
    }

    /** Of the sections, as they were last seen. */
    public long[] hashes() {
        return seen.sections().clone();
    }

    public boolean hasChanged() {
        lock.readLock().lock();
        try {
            return chunk.get() instanceof Chunk live
                    ? !seen.matches(live)
                    : !seen.tags().equals(tags.asCompound());
        } finally {
            lock.readLock().unlock();
        }
    }

    /** Copies what has changed since the last call, if anything. Needs the lock, and one caller at a time. */
    public @Nullable Snapshot snapshot() {
        Chunk live = chunk.get();
        Fingerprint now = now(live);
        Snapshot snapshot = seen.matches(now) ? null : Snapshot.take(live, seen, now, biomes);
        seen = now;
        return snapshot;
    }

    /** Needs the write lock until it has ended, and every snapshot so far to be compared already. */
    public Adoption adopt() {
        return new Adoption(chunk.get(), tags, biomes, seen, after -> seen = after);
    }

    /** Air of the chunk's height, as an absent chunk begins. */
    public @Nullable ChunkData empty() {
        return chunk.get() instanceof Chunk live ? Chunks.empty(live, biomes) : null;
    }

    /** The chunk's share of some light. */
    public @Nullable LightUpdate within(ChunkLight light, long hash) {
        return chunk.get() instanceof Chunk live
                ? LightUpdate.whole(light, hash, live.getMinSection(), live.getMaxSection())
                : null;
    }

    /** Call it after an adoption, with the lock released: a packet that was being built meanwhile would be kept. */
    public void dropCachedPacket() {
        if (!(chunk.get() instanceof Chunk live)) return;
        // Whoever builds the packet may be waiting for this thread's lock.
        if (live.holdsReadLock()) Thread.startVirtualThread(() -> MinestomInternals.dropPacket(live));
        else MinestomInternals.dropPacket(live);
    }

    private Fingerprint now(@Nullable Chunk live) {
        return live == null ? seen.with(tags.asCompound()) : Fingerprint.of(live);
    }
}
