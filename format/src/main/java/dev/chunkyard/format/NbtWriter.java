package dev.chunkyard.format;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing buffer of big-endian bytes: the counterpart of {@link NbtReader}. */
public final class NbtWriter {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private byte[] bytes;
    private int size;

    public NbtWriter(int capacity) {
        this(new byte[capacity]);
    }

    NbtWriter(byte[] scratch) {
        bytes = scratch;
    }

    public NbtWriter u8(int value) {
        int at = claim(1);
        bytes[at] = (byte) value;
        return this;
    }

    public NbtWriter bool(boolean value) {
        return u8(value ? 1 : 0);
    }

    public NbtWriter u16(int value) {
        return u8(value >> 8).u8(value);
    }

    public NbtWriter i32(int value) {
        int at = claim(4);
        INTS.set(bytes, at, value);
        return this;
    }

    public NbtWriter i64(long value) {
        int at = claim(8);
        LONGS.set(bytes, at, value);
        return this;
    }

    public NbtWriter utf(String text) {
        int start = size;
        u16(text.length());
        int at = claim(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == 0 || c > 127 || i == 0xFFFF) {
                size = start;
                return wideUtf(text);
            }
            bytes[at + i] = (byte) c;
        }
        return this;
    }

    private NbtWriter wideUtf(String text) {
        var encoded = new ByteArrayOutputStream();
        try {
            new DataOutputStream(encoded).writeUTF(text);
        } catch (IOException e) {
            throw new FormatException("a string is over NBT's limit of 65,535 bytes", e);
        }
        return bytes(encoded.toByteArray());
    }

    public NbtWriter byteArray(byte[] values) {
        return i32(values.length).bytes(values);
    }

    public NbtWriter longArray(long[] words) {
        i32(words.length);
        int at = claim(words.length * 8);
        byte[] target = bytes;
        for (int i = 0; i < words.length; i++) LONGS.set(target, at + i * 8, words[i]);
        return this;
    }

    NbtWriter bytes(byte[] values) {
        return bytes(values, 0, values.length);
    }

    NbtWriter bytes(byte[] values, int from, int to) {
        int at = claim(to - from);
        System.arraycopy(values, from, bytes, at, to - from);
        return this;
    }

    /** Starts a member of a compound. */
    NbtWriter key(int type, String key) {
        return u8(type).utf(key);
    }

    NbtWriter list(String key, int elementType, int count) {
        return key(NbtType.LIST, key).u8(count == 0 ? NbtType.END : elementType).i32(count);
    }

    /** Ends a compound. */
    NbtWriter end() {
        return u8(NbtType.END);
    }

    public int size() {
        return size;
    }

    byte[] array() {
        return bytes;
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    private int claim(int length) {
        int at = size;
        size += length;
        if (size > bytes.length) bytes = Arrays.copyOf(bytes, Math.max(size + 256, bytes.length * 2));
        return at;
    }
}
