package dev.chunkyard.format;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.BinaryTagType;
import org.jspecify.annotations.Nullable;

/**
 * One NBT value, kept as its bytes: what nobody looks into is never parsed and cannot be altered. Two values are equal
 * when their trees are, whatever the order of their keys.
 */
public final class Nbt {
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
        return read(new NbtReader(bytes.toByteArray()), tag.type().id());
    }

    /** Reads one value, checked well enough that any NBT library can read it. */
    static Nbt read(NbtReader in, int type) {
        return new Nbt(type, in.checked(type));
    }

    /** Writes members of a compound, and leaves it open. */
    static NbtWriter writeMembers(NbtWriter out, Map<String, Nbt> members) {
        members.forEach((key, value) -> out.key(value.type, key).bytes(value.payload));
        return out;
    }

    static Nbt string(String text) {
        return new Nbt(NbtType.STRING, new NbtWriter(32).utf(text).toArray());
    }

    public BinaryTag parse() {
        byte[] wrapped = new NbtWriter(payload.length + 8)
                .key(NbtType.COMPOUND, "")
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
