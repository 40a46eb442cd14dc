package dev.chunkyard.region;

import static java.util.Objects.requireNonNull;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.VoidChunk;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The void chunks of a region, in a file beside its Anvil file, where each would take a sector. The file is only ever
 * replaced whole. A chunk that the Anvil header points to wins over its entry here. Immutable.
 *
 * <pre>
 * file  "CYVD", i32 format, zlib of the rest
 *       i32 region x, i32 region z, u16 count of kinds, kinds, then for each slot a u16: 0, or its kind from 1
 * kind  u16 length, a {@link VoidChunk}
 * </pre>
 */
public final class VoidTable {
    private static final int MAGIC = 0x43595644;
    private static final int FORMAT = 1;
    private static final int MAX_BYTES = 2 << 20;
    private static final VoidTable NONE = new VoidTable(Map.of(), null);

    private final Map<Integer, VoidChunk> bySlot;
    private final @Nullable String damage;

    private VoidTable(Map<Integer, VoidChunk> bySlot, @Nullable String damage) {
        this.bySlot = bySlot;
        this.damage = damage;
    }

    static VoidTable of(Map<Integer, VoidChunk> bySlot) {
        return new VoidTable(Map.copyOf(bySlot), null);
    }

    /** The table of a region in a folder. A missing file is an empty one. */
    public static VoidTable read(Volume volume, Path folder, RegionPos pos) throws IOException {
        Path file = folder.resolve(pos.voidFileName());
        if (!(volume.stat(file) instanceof Disk.Entry entry)) return NONE;
        try {
            if (entry.size() > MAX_BYTES) throw new FormatException("it is too large");
            return volume.read(file, MAX_BYTES) instanceof byte[] bytes ? decode(bytes, pos) : NONE;
        } catch (FormatException | BufferUnderflowException e) {
            String cause = e instanceof FormatException ? e.getMessage() : "it is cut short";
            return new VoidTable(Map.of(), pos.voidFileName() + " cannot be read (" + cause + ")");
        }
    }

    /** Why it cannot say which chunks are void, if so. */
    public @Nullable String damage() {
        return damage;
    }

    public @Nullable VoidChunk get(int slot) {
        return bySlot.get(slot);
    }

    public Map<Integer, VoidChunk> bySlot() {
        return bySlot;
    }

    byte[] encode(RegionPos pos) {
        Map<VoidChunk, Integer> numbers = new HashMap<>();
        ByteArrayDataOutput kinds = ByteStreams.newDataOutput();
        ByteBuffer slots = ByteBuffer.allocate(2 * RegionPos.SLOTS);
        for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
            if (!(bySlot.get(slot) instanceof VoidChunk chunk)) continue;
            if (numbers.putIfAbsent(chunk, numbers.size() + 1) == null) {
                byte[] bytes = chunk.encode();
                kinds.writeShort(bytes.length);
                kinds.write(bytes);
            }
            slots.putShort(2 * slot, requireNonNull(numbers.get(chunk)).shortValue());
        }
        byte[] start = ByteBuffer.allocate(10)
                .putInt(pos.x())
                .putInt(pos.z())
                .putShort((short) numbers.size())
                .array();
        return Bytes.concat(
                ByteBuffer.allocate(8).putInt(MAGIC).putInt(FORMAT).array(),
                Payload.compress(Compression.ZLIB, Bytes.concat(start, kinds.toByteArray(), slots.array()))
                        .bytes());
    }

    private static VoidTable decode(byte[] file, RegionPos pos) {
        ByteBuffer in = ByteBuffer.wrap(file);
        if (in.getInt() != MAGIC) throw new FormatException("it is no table of void chunks");
        if (in.getInt() != FORMAT) throw new FormatException("it is damaged, or a newer Chunkyard wrote it");
        in = ByteBuffer.wrap(new Payload(Compression.ZLIB, Arrays.copyOfRange(file, 8, file.length)).inflate());
        if (!pos.equals(new RegionPos(in.getInt(), in.getInt()))) throw new FormatException("it is another region's");
        List<VoidChunk> kinds = new ArrayList<>();
        for (int left = in.getChar(); left > 0; left--) {
            byte[] bytes = new byte[in.getChar()];
            in.get(bytes);
            kinds.add(VoidChunk.decode(bytes));
        }
        Map<Integer, VoidChunk> bySlot = new HashMap<>();
        for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
            int kind = in.getChar();
            if (kind > kinds.size()) throw new FormatException("a slot names no kind of chunk");
            if (kind > 0) bySlot.put(slot, kinds.get(kind - 1));
        }
        return of(bySlot);
    }
}
