package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.ChunkLight;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.server.CachedPacket;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.play.data.LightData;

/**
 * Minestom's default chunk, except that it sends no sky light that the game's client works out by itself.
 *
 * <p>The client holds light only for sections that touch one with blocks, also across chunks. Any other repeats the bottom row of
 * the next that it holds above, and is 15 if there is none. A section starts out so when blocks first come near it. But one that
 * was held before its own chunk arrived starts out dark, so what lies beside a neighbour's blocks is always sent.
 *
 * <p>Sets of sections count from the lowest.
 */
public final class SparseLightChunk extends DynamicChunk {
    private static final int ROW_BYTES = ChunkLight.SECTION_BYTES / 16;

    /**
     * Nobody changes the sets.
     *
     * @param told sections that some player was sent. They are never left out again, since the client would keep the old levels
     * @param spared sections that some player has to work out
     */
    private record Sent(BitSet told, BitSet spared) {
        static final Sent NOTHING = new Sent(new BitSet(), new BitSet());
    }

    /** Replaced under the write lock. */
    private volatile Sent sent = Sent.NOTHING;

    private SparseLightChunk(Instance instance, int chunkX, int chunkZ) {
        super(instance, chunkX, chunkZ);
    }

    /** Has an instance make chunks of this class, unless the game has chosen one. */
    public static void makeDefault(Instance instance) {
        if (instance.getChunkSupplier().getClass().getNestHost() == InstanceContainer.class)
            instance.setChunkSupplier(SparseLightChunk::new);
    }

    /** Neighbours may have arrived or grown since the cached packet was built. */
    @Override
    public SendablePacket getFullDataPacket() {
        SendablePacket packet = super.getFullDataPacket();
        Sent now = sent;
        BitSet leftOut = without(now.spared(), now.told());
        if (leftOut.isEmpty() || !leftOut.intersects(besideBlocks()) || !(packet instanceof CachedPacket cached))
            return packet;
        // A packet that is being built would outlast a bare invalidation, and this caller may hold the chunk's lock.
        return new CachedPacket(() -> {
            synchronized (cached) {
                cached.invalidate();
                return cached.packet(ConnectionState.PLAY);
            }
        });
    }

    @Override
    protected LightData createLightData(boolean requiredFullChunk) {
        lockWriteLock();
        try {
            LightData all = super.createLightData(requiredFullChunk);
            BitSet leftOut = dispensable(derivable());
            BitSet told = new BitSet(), lit = new BitSet(), dark = new BitSet();
            List<byte[]> arrays = new ArrayList<>();
            for (int i = leftOut.nextClearBit(0); i < sections.size(); i = leftOut.nextClearBit(i + 1)) {
                told.set(i);
                // Bit 0 is the section below the world.
                (sky(i).length == 0 ? dark : lit).set(i + 1);
                if (sky(i).length > 0) arrays.add(sky(i));
            }
            leftOut.or(sent.spared());
            sent = new Sent(told, leftOut);
            return new LightData(lit, all.blockMask(), dark, all.emptyBlockMask(), arrays, all.blockLight());
        } finally {
            unlockWriteLock();
        }
    }

    /** What players must be sent, by y, now that the sky light of these sections has changed. Needs the write lock. */
    SortedMap<Integer, byte[]> skyUpdate(Set<Integer> changed) {
        BitSet derivable = derivable();
        BitSet dispensable = dispensable(derivable);
        BitSet due = without(sent.spared(), derivable);
        for (int y : changed) {
            if (!dispensable.get(y - minSection)) due.set(y - minSection);
        }
        SortedMap<Integer, byte[]> update = new TreeMap<>();
        due.stream().forEach(i -> update.put(minSection + i, sky(i).length == 0 ? ChunkLight.DARK : sky(i)));
        BitSet spared = without(sent.spared(), due);
        due.or(sent.told());
        sent = new Sent(due, spared);
        return update;
    }

    private BitSet dispensable(BitSet derivable) {
        return without(without(derivable, sent.told()), besideBlocks());
    }

    /**
     * The sections that the client would get right, whichever of those above it holds. Above all blocks it takes a section
     * without light for open sky.
     */
    private BitSet derivable() {
        BitSet held = new BitSet(), derivable = new BitSet();
        addAroundBlocks(this, held);
        byte[] above = ChunkLight.BRIGHT;
        boolean open = true, unbroken = true;
        for (int i = sections.size() - 1; i >= 0; i--) {
            byte[] levels = sky(i);
            if (held.get(i)) {
                above = levels;
                open = false;
                unbroken = levels.length > 0;
            } else {
                unbroken = unbroken && (levels.length == 0 ? open : repeatsBottomRow(levels, above));
                derivable.set(i, unbroken);
            }
        }
        return derivable;
    }

    /** Without the neighbours' locks: a block that is being set is sent after this chunk. */
    private BitSet besideBlocks() {
        BitSet beside = new BitSet();
        for (int dz = -1; dz <= 1; dz++) {
            for (int dx = -1; dx <= 1; dx++) {
                if (instance.getChunk(chunkX + dx, chunkZ + dz) instanceof Chunk near) addAroundBlocks(near, beside);
            }
        }
        return beside;
    }

    private byte[] sky(int index) {
        return sections.get(index).skyLight().array();
    }

    private static void addAroundBlocks(Chunk chunk, BitSet into) {
        for (int i = 0; i < chunk.getSections().size(); i++) {
            if (chunk.getSections().get(i).blockPalette().count() > 0) into.set(Math.max(0, i - 1), i + 2);
        }
    }

    private static boolean repeatsBottomRow(byte[] levels, byte[] above) {
        int end = ChunkLight.SECTION_BYTES;
        return Arrays.equals(levels, 0, ROW_BYTES, above, 0, ROW_BYTES)
                && Arrays.equals(levels, 0, end - ROW_BYTES, levels, ROW_BYTES, end);
    }

    private static BitSet without(BitSet some, BitSet others) {
        BitSet rest = new BitSet();
        rest.or(some);
        rest.andNot(others);
        return rest;
    }
}
