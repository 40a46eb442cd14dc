package dev.chunkyard.format.polar;

import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/**
 * Takes one compound out of a stream, where nothing but its structure tells its end. The library parses it only once
 * all its bytes are seen: it allocates whatever a list claims, so a few nested claims would fill the heap.
 */
final class NbtCopy {
    private static final int END = 0, BYTE = 1, SHORT = 2, INT = 3, LONG = 4, FLOAT = 5, DOUBLE = 6;
    private static final int BYTE_ARRAY = 7, STRING = 8, LIST = 9, COMPOUND = 10, INT_ARRAY = 11, LONG_ARRAY = 12;

    private final PolarInput in;
    private final PolarOutput out = new PolarOutput();
    private int tags;

    private NbtCopy(PolarInput in) {
        this.in = in;
    }

    static CompoundBinaryTag read(PolarInput in, boolean named) throws IOException {
        NbtCopy copy = new NbtCopy(in);
        if (copy.type() != COMPOUND) throw new FormatException("a block entity's NBT is not a compound");
        if (named) in.discard(in.u16());
        copy.value(COMPOUND, 0);
        try {
            return BinaryTagIO.unlimitedReader().readNameless(new ByteArrayInputStream(copy.out.toByteArray()));
        } catch (IOException e) {
            throw new FormatException("a block entity's NBT is unreadable: " + e.getMessage(), e);
        }
    }

    private void value(int type, int depth) throws IOException {
        if (depth > Limits.NBT_DEPTH)
            throw new FormatException("NBT nests deeper than the limit of " + Limits.NBT_DEPTH);
        if (++tags > Limits.NBT_TAGS)
            throw new FormatException("an NBT value holds more than the limit of " + Limits.NBT_TAGS + " tags");
        switch (type) {
            case BYTE -> bytes(1);
            case SHORT -> bytes(2);
            case INT, FLOAT -> bytes(4);
            case LONG, DOUBLE -> bytes(8);
            case BYTE_ARRAY -> bytes(count());
            case INT_ARRAY -> bytes(count() * 4);
            case LONG_ARRAY -> bytes(count() * 8);
            case STRING -> text();
            case LIST -> {
                int element = type();
                for (long left = count(); left > 0; left--) value(element, depth + 1);
            }
            case COMPOUND -> {
                for (int member; (member = type()) != END; ) {
                    text();
                    value(member, depth + 1);
                }
            }
            default -> throw new FormatException("an NBT list has entries of no type");
        }
    }

    private int type() throws IOException {
        int type = in.u8();
        if (type > LONG_ARRAY) throw new FormatException("unknown NBT type " + type);
        out.write(type);
        return type;
    }

    private long count() throws IOException {
        int count = in.i32();
        out.i32(count);
        return Integer.toUnsignedLong(count);
    }

    private void text() throws IOException {
        int length = in.u16();
        out.u16(length);
        bytes(length);
    }

    private void bytes(long count) throws IOException {
        if (out.size() + count > Limits.CHUNK_BYTES)
            throw new FormatException("a block entity is over the limit of " + (Limits.CHUNK_BYTES >> 20) + " MiB");
        out.writeBytes(in.bytes((int) count));
    }
}
