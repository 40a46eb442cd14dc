package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Hashes;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.network.packet.server.CachedPacket;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/**
 * Tells, for the price of reading two fields, whether the game may have changed a chunk since it was last asked. Only a
 * write straight to a palette escapes it. Not thread-safe.
 *
 * <p>Minestom has no dirty flag, but a {@link DynamicChunk} forgets its cached packet at each change. So where it has no
 * packet it is given an empty reference to forget. Any other class is asked for the hashes of its sections.
 */
public final class ChangeSignal {
    private final Chunk chunk;
    private final TagHandler handler;
    private final @Nullable CachedPacket packet;
    private @Nullable Object mark;
    private @Nullable CompoundBinaryTag tags;

    public ChangeSignal(Chunk chunk) {
        this.chunk = chunk;
        handler = chunk.tagHandler();
        packet = MinestomInternals.cachedPacket(chunk);
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean isRaised() {
        if (packet == null)
            return chunk instanceof DynamicChunk || tags != handler.asCompound() || !hashes().equals(mark);
        return tags != handler.asCompound() || mark != MinestomInternals.packetReference(packet);
    }

    /** Needs the chunk's lock, and the chunk to be looked at next. */
    public void lower() {
        mark = packet != null ? MinestomInternals.markPacket(packet) : chunk instanceof DynamicChunk ? null : hashes();
        tags = handler.asCompound();
    }

    /** Without the lock, another thread's write may garble these, which can only raise the signal. */
    private Object hashes() {
        try {
            return Hashes.of(Fingerprint.hashes(chunk));
        } catch (RuntimeException e) {
            return e;
        }
    }
}
