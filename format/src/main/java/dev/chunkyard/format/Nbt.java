package dev.chunkyard.format;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.BinaryTagType;
import org.jspecify.annotations.Nullable;

/**
 * One NBT value, kept as its bytes: what nobody looks into is never parsed and cannot be altered. Two values are equal
 * when their trees are, whatever the order of their keys.
 */
public final class Nbt {
    static final int END = 0, BYTE = 1, SHORT = 2, INT = 3, LONG = 4, FLOAT = 5, DOUBLE = 6;
    static final int BYTE_ARRAY = 7, STRING = 8, LIST = 9, COMPOUND = 10, INT_ARRAY = 11, LONG_ARRAY = 12;

    private final int type;
    private final byte[] payload;

    Nbt(int type, byte[] payload) {
        this.type = type;
        this.payload = payload;
    }

    /**
     * Serialises a tag.
     *
     * @throws FormatException if it is past one of the {@link Limits}
     */
    public static Nbt of(BinaryTag tag) {
        var bytes = new ByteArrayOutputStream();
        try {
            @SuppressWarnings("unchecked")
            var type = (BinaryTagType<BinaryTag>) tag.type();
            type.write(tag, new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new FormatException("a string is over NBT's limit of 65,535 bytes", e);
        }
        return new NbtReader(bytes.toByteArray()).value(tag.type().id());
    }

    static Nbt string(String text) {
        return new Nbt(STRING, new NbtWriter(32).utf(text).toArray());
    }

    public BinaryTag parse() {
        byte[] wrapped = new NbtWriter(payload.length + 8)
                .key(COMPOUND, "")
                .key(type, "")
                .bytes(payload)
                .end()
                .toArray();
        try {
            // The bytes were checked against our own limits when they were read.
            return requireNonNull(BinaryTagIO.unlimitedReader()
                    .read((DataInput) new DataInputStream(new ByteArrayInputStream(wrapped)))
                    .get(""));
        } catch (IOException e) {
            throw new FormatException("unreadable NBT: " + e.getMessage(), e);
        }
    }

    public int bytes() {
        return payload.length;
    }

    int type() {
        return type;
    }

    byte[] payload() {
        return payload;
    }

    NbtReader reader() {
        return new NbtReader(payload);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Nbt that
                && type == that.type
                && payload.length == that.payload.length
                && (Arrays.equals(payload, that.payload) || parse().equals(that.parse()));
    }

    @Override
    public int hashCode() {
        return type * 31 + payload.length;
    }

    @Override
    public String toString() {
        return payload.length > 200 ? "(" + payload.length + " bytes of NBT)" : parse().toString();
    }
}
