package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.SectionData;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Section;
import net.minestom.server.network.packet.server.CachedPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import org.jspecify.annotations.Nullable;

/** A game's chunk as the light engine needs it: blocks out, light in. Not thread-safe; call it with no chunk locked. */
public final class LitChunk {
    private final Chunk chunk;
    private final ChangeSignal signal;
    private long[] seen;
    private @Nullable Copy copy;

    /** The stored blocks, until the first edit. */
    private @Nullable Supplier<ChunkData> unedited;

    /** The chunk's own arrays, as {@link #show} left them. Minestom replaces an array, and never writes into one. */
    private byte @Nullable [][] shown;

    @SuppressWarnings("ArrayRecordComponent")
    private record Copy(ChunkData blocks, long[] hashes) {}

    /**
     * What a chunk's light was right for when it was loaded.
     *
     * @param hashes of its sections, not to be changed
     * @param blocks decodes the stored chunk, which is done only once a hash has changed
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Origin(long[] hashes, Supplier<ChunkData> blocks) {}

    /** Without an origin, the first look finds the chunk edited. */
    public LitChunk(Chunk chunk, @Nullable Origin origin) {
        this.chunk = chunk;
        seen = origin == null ? new long[0] : origin.hashes();
        unedited = origin == null ? null : origin.blocks();
        signal = new ChangeSignal(chunk);
    }

    /** Of a chunk of air that nobody else can reach yet. */
    public static Origin voidOrigin(Chunk chunk) {
        ChunkPos pos = Chunks.pos(chunk);
        return new Origin(Fingerprint.hashes(chunk), () -> ChunkData.of(pos, 0, List.of(SectionData.EMPTY)));
    }

    public boolean isLoaded() {
        return chunk.isLoaded();
    }

    /** Cheap, and blind to writes straight to a palette. */
    public boolean mayHaveChanged() {
        return signal.isRaised();
    }

    /** Whether blocks have changed since the last call. If there is a copy of them, it is brought up to date. */
    public boolean takeEdits() {
        chunk.lockReadLock();
        try {
            signal.lower();
            long[] now = Fingerprint.hashes(chunk);
            boolean copyDiffers = copy != null && !Arrays.equals(copy.hashes(), now);
            if (!copyDiffers && Arrays.equals(seen, now)) return false;
            // A hash also changes with a biome, or when a palette is packed anew. That must not cost the stored light.
            boolean edited = unedited == null
                    || !holds(unedited.get(), seen, now)
                    || (copy != null && !holds(copy.blocks(), copy.hashes(), now));
            if (copyDiffers) copy = read(now);
            if (edited) unedited = null;
            seen = now;
            return edited;
        } finally {
            chunk.unlockReadLock();
        }
    }

    private boolean holds(ChunkData blocks, long[] then, long[] now) {
        for (int i = 0; i < now.length; i++) {
            int y = chunk.getMinSection() + i;
            if (then[i] != now[i]
                    && !Palettes.differing(
                                    blocks.section(y).blocks(),
                                    Blocks::id,
                                    chunk.getSection(y).blockPalette())
                            .isEmpty()) return false;
        }
        return true;
    }

    /** The copy of the blocks, if there is one. */
    public @Nullable ChunkData copied() {
        return copy == null ? null : copy.blocks();
    }

    /** The copy of the blocks, which is made if there is none. */
    public ChunkData blocks() {
        if (copy != null) return copy.blocks();
        chunk.lockReadLock();
        try {
            copy = read(Fingerprint.hashes(chunk));
            return copy.blocks();
        } finally {
            chunk.unlockReadLock();
        }
    }

    public void dropCopy() {
        copy = null;
    }

    public boolean hasLight() {
        return Arrays.stream(arrays()).anyMatch(levels -> levels.length > 0);
    }

    /** Whether someone else has set light since {@link #show}. */
    public boolean isOverwritten() {
        return shown != null && !Arrays.equals(shown, arrays());
    }

    /**
     * Sets the sections whose light differs, and sends them to every player who has the chunk.
     *
     * @param last the light of the last call, if it is known: the sections that it shares need no comparing
     */
    @SuppressWarnings("ReferenceEquality")
    public void show(ChunkLight light, @Nullable ChunkLight last) {
        LightUpdate update = new LightUpdate(new TreeMap<>(), new TreeMap<>(), 0);
        UpdateLightPacket packet;
        chunk.lockWriteLock();
        try {
            byte[][] held = arrays();
            ChunkLight known = Arrays.equals(shown, held) ? last : null;
            for (int y = chunk.getMinSection(), i = 0; y < chunk.getMaxSection(); y++, i += 2) {
                if ((known == null || known.sky(y) != light.sky(y)) && differs(held[i], light.sky(y)))
                    update.sky().put(y, light.sky(y));
                if ((known == null || known.block(y) != light.block(y)) && differs(held[i + 1], light.block(y)))
                    update.block().put(y, light.block(y));
            }
            packet = update.apply(chunk);
            shown = arrays();
        } finally {
            chunk.unlockWriteLock();
        }
        if (packet == null) return;
        // In this order, a player is either sent the chunk with its new light, or the update after the chunk.
        dropPacket();
        if (chunk.isLoaded()) new Shown(Map.of(), false, Set.of()).send(chunk, packet);
    }

    /** {@link Chunk#invalidate} would also make the game's next edit work out the heightmaps anew. */
    private void dropPacket() {
        if ((chunk instanceof SparseLightChunk || chunk.getClass() == DynamicChunk.class)
                && MinestomInternals.cachedPacket(chunk) instanceof CachedPacket packet) {
            synchronized (packet) {
                packet.invalidate();
            }
        } else {
            MinestomInternals.dropPacket(chunk);
        }
    }

    private static boolean differs(byte[] held, byte[] levels) {
        return !Arrays.equals(held.length == 0 ? ChunkLight.DARK : held, levels);
    }

    private byte[][] arrays() {
        List<Section> sections = chunk.getSections();
        byte[][] arrays = new byte[2 * sections.size()][];
        for (int i = 0; i < sections.size(); i++) {
            arrays[2 * i] = sections.get(i).skyLight().array();
            arrays[2 * i + 1] = sections.get(i).blockLight().array();
        }
        return arrays;
    }

    /** Shares the unchanged sections with the last copy, which is how the engine knows to skip them. */
    private Copy read(long[] hashes) {
        List<SectionData> sections = new ArrayList<>(hashes.length);
        Palettes.Reader<BlockState> reader = new Palettes.Reader<>(Blocks::state);
        for (int i = 0; i < hashes.length; i++) {
            sections.add(
                    copy != null && copy.hashes()[i] == hashes[i]
                            ? copy.blocks().sections().get(i)
                            : new SectionData(
                                    reader.read(chunk.getSections().get(i).blockPalette()),
                                    SectionData.EMPTY.biomes()));
        }
        return new Copy(ChunkData.of(Chunks.pos(chunk), chunk.getMinSection(), sections), hashes);
    }
}
