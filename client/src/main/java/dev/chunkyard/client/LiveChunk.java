package dev.chunkyard.client;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.v1.ChunkUpdate;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.WatchedChunk;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import net.minestom.server.instance.Chunk;
import org.jspecify.annotations.Nullable;

/** A chunk of a {@link LiveInstance}, with the feed's updates that wait for the next tick. */
final class LiveChunk {
    /** Past this many waiting updates, the whole chunk is asked for instead. */
    private static final int INBOX = 512;

    final Chunk chunk;
    final Tracked tracked;

    @GuardedBy("this")
    private final Deque<ChunkUpdate> inbox = new ArrayDeque<>(0);

    @GuardedBy("this")
    private boolean awaitingWhole;

    private volatile long lightHash;
    private boolean frozen;

    private volatile long usedNanos = System.nanoTime();

    LiveChunk(Chunk chunk, Tracked tracked, long lightHash) {
        this.chunk = chunk;
        this.tracked = tracked;
        this.lightHash = lightHash;
    }

    void markUsed() {
        usedNanos = System.nanoTime();
    }

    /** For how long the chunk has been neither used nor saved. */
    long unusedNanos() {
        long now = System.nanoTime();
        return Math.min(now - usedNanos, now - tracked.savedNanos());
    }

    /** What to tell the server in order to follow the chunk from here. Drops what is waiting, which that makes moot. */
    synchronized WatchedChunk watchFromHere(boolean whole) {
        inbox.clear();
        awaitingWhole |= whole;
        return WatchedChunk.newBuilder()
                .setX(chunk.getChunkX())
                .setZ(chunk.getChunkZ())
                .setVersion(awaitingWhole ? -1 : tracked.version())
                .setLightHash(lightHash)
                .build();
    }

    synchronized boolean isAwaitingWhole() {
        return awaitingWhole;
    }

    /** False if too much is waiting. */
    synchronized boolean offer(ChunkUpdate update) {
        if (update.hasWhole()) {
            inbox.clear();
            awaitingWhole = false;
        }
        if (!awaitingWhole) inbox.add(update);
        return inbox.size() < INBOX;
    }

    /** Applies what is waiting. False if some must wait for a save in flight. */
    boolean applyInbox(Target target, boolean sparing, BiConsumer<Chunk, Shown> changes) {
        chunk.lockWriteLock();
        try {
            synchronized (this) {
                for (; !inbox.isEmpty(); inbox.remove()) {
                    if (!(apply(inbox.element(), target, sparing) instanceof Shown shown)) return false;
                    changes.accept(chunk, shown);
                }
                return true;
            }
        } finally {
            chunk.unlockWriteLock();
        }
    }

    /** Sets or lifts the read-only flag, but never lifts one that game code set. */
    void freeze(BooleanSupplier wanted) {
        chunk.lockWriteLock();
        try {
            boolean freeze = wanted.getAsBoolean();
            if (freeze == frozen || (freeze && chunk.isReadOnly())) return;
            chunk.setReadOnly(freeze);
            frozen = freeze;
        } finally {
            chunk.unlockWriteLock();
        }
    }

    private @Nullable Shown apply(ChunkUpdate update, Target target, boolean sparing) {
        if (update.hasEdit()) {
            return tracked.adoptEdit(
                    chunk,
                    update.getEdit().getVersion(),
                    EditCodec.decode(update.getEdit().getEdit().toByteArray()),
                    sparing);
        }
        if (update.hasLight()) {
            LightUpdate.of(update.getLight()).apply(chunk);
            lightHash = update.getLight().getLightHash();
            return Shown.NOTHING;
        }
        // A chunk that has vanished or become unusable stays as the shard has it. Its next save will say so.
        if (update.getWhole().getOutcome() != LoadedChunk.Outcome.FOUND) {
            tracked.confirmAbsent();
            return Shown.NOTHING;
        }
        Decoded.Finished stored =
                requireNonNull(Fetched.of(update.getWhole(), 0).decode(target));
        if (stored.chunk().version() == 0) tracked.forgetVersions();
        Shown shown = tracked.adoptWhole(chunk, stored.chunk(), sparing);
        if (shown != null
                && stored.light() != null
                && lightHash != update.getWhole().getLightHash()) {
            LightUpdate.whole(stored.light(), chunk).apply(chunk);
            lightHash = update.getWhole().getLightHash();
        }
        return shown;
    }
}
