package dev.chunkyard.format;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A checked cursor over big-endian bytes. It believes no length until it has seen that the bytes are there. */
public final class NbtReader {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private static final int LONGEST_NAME = 48;

    /** Names seen lately, by hash. Races lose an entry at worst. */
    private static final @Nullable Name[] NAMES = new Name[1024];

    @SuppressWarnings("ArrayRecordComponent")
    private record Name(byte[] spelling, String text) {}

    private final byte[] bytes;
    private final int limit;
    private int position;
    private int tagsLeft;

    public NbtReader(byte[] bytes) {
        this(bytes, bytes.length);
    }

    NbtReader(byte[] bytes, int limit) {
        this.bytes = bytes;
        this.limit = limit;
    }

    public int remaining() {
        return limit - position;
    }

    public int u8() {
        return bytes[advance(1)] & 0xFF;
    }

    public boolean bool() {
        return u8() != 0;
    }

    public int u16() {
        int at = advance(2);
        return ((bytes[at] & 0xFF) << 8) | (bytes[at + 1] & 0xFF);
    }

    public int i32() {
        return (int) INTS.get(bytes, advance(4));
    }

    public long i64() {
        return (long) LONGS.get(bytes, advance(8));
    }

    /** Reads a count of things that take at least one byte each. */
    public int count(int max, String things) {
        int count = i32();
        if (count < 0 || count > remaining())
            throw new FormatException("a count of " + count + " " + things + " runs past the end");
        if (count > max) throw new FormatException(count + " " + things + " are over the limit of " + max);
        return count;
    }

    /** Reads a string in Java's modified UTF-8, as NBT has it. */
    public String utf() {
        int length = u16();
        return text(advance(length), length);
    }

    /** As {@link #utf}, for a key or an id that chunks have in common. The same string comes back, with its hash known. */
    String name() {
        int length = u16();
        int at = advance(length);
        if (length < 2 || length > LONGEST_NAME) return text(at, length);
        int slot = (length * 131 + bytes[at] * 31 + bytes[at + length - 2] * 7 + bytes[at + length - 1] * 57)
                & (NAMES.length - 1);
        Name seen = NAMES[slot];
        if (seen != null && Arrays.equals(seen.spelling(), 0, seen.spelling().length, bytes, at, at + length))
            return seen.text();
        String text = text(at, length);
        NAMES[slot] = new Name(Arrays.copyOfRange(bytes, at, at + length), text);
        return text;
    }

    /** Steps over the next bytes if they are the same as some earlier ones. */
    boolean skipRepeat(int from, int to) {
        int end = position + to - from;
        if (end > limit || !Arrays.equals(bytes, from, to, bytes, position, end)) return false;
        position = end;
        return true;
    }

    public byte[] byteArray() {
        int length = i32();
        int at = advance(length);
        return Arrays.copyOfRange(bytes, at, at + length);
    }

    public long[] longArray() {
        int length = i32();
        int at = advance(length * 8L);
        long[] words = new long[length];
        ByteBuffer.wrap(bytes, at, length * 8).asLongBuffer().get(words);
        return words;
    }

    /** Reads a whole number of any width. */
    long number(int type, String key) {
        return switch (type) {
            case NbtType.BYTE -> (byte) u8();
            case NbtType.SHORT -> (short) u16();
            case NbtType.INT -> i32();
            case NbtType.LONG -> i64();
            default -> throw wrongType(key);
        };
    }

    /** Reads the head of a list whose elements must be of {@code elementType}, and returns their count. */
    int list(int type, int elementType, int max, String key) {
        expect(type, NbtType.LIST, key);
        int actual = u8();
        int count = count(max, "entries of " + key);
        if (count > 0) expect(actual, elementType, key);
        return count;
    }

    static void expect(int type, int expected, String key) {
        if (type != expected) throw wrongType(key);
    }

    /** Reads the bytes of one value, and checks its texts too. */
    byte[] checked(int type) {
        int start = position;
        tagsLeft = Limits.NBT_TAGS;
        walk(type, 0, true);
        return Arrays.copyOfRange(bytes, start, position);
    }

    void skip(int type) {
        tagsLeft = Limits.NBT_TAGS;
        walk(type, 0, false);
    }

    int position() {
        return position;
    }

    byte[] array() {
        return bytes;
    }

    private void walk(int type, int depth, boolean checkText) {
        if (depth > Limits.NBT_DEPTH)
            throw new FormatException("NBT nests deeper than the limit of " + Limits.NBT_DEPTH);
        if (--tagsLeft < 0)
            throw new FormatException("an NBT value holds more than the limit of " + Limits.NBT_TAGS + " tags");
        switch (type) {
            case NbtType.BYTE -> advance(1);
            case NbtType.SHORT -> advance(2);
            case NbtType.INT, NbtType.FLOAT -> advance(4);
            case NbtType.LONG, NbtType.DOUBLE -> advance(8);
            case NbtType.BYTE_ARRAY -> advance(i32());
            case NbtType.INT_ARRAY -> advance(i32() * 4L);
            case NbtType.LONG_ARRAY -> advance(i32() * 8L);
            case NbtType.STRING -> walkText(checkText);
            case NbtType.LIST -> {
                int elementType = u8();
                if (elementType > NbtType.LONG_ARRAY) throw unknownType(elementType);
                for (int left = count(Limits.NBT_TAGS, "list entries"); left > 0; left--) {
                    walk(elementType, depth + 1, checkText);
                }
            }
            case NbtType.COMPOUND -> {
                for (int member; (member = u8()) != NbtType.END; ) {
                    walkText(checkText);
                    walk(member, depth + 1, checkText);
                }
            }
            default -> throw unknownType(type);
        }
    }

    private String text(int at, int length) {
        return isAscii(at, length) ? new String(bytes, at, length, StandardCharsets.ISO_8859_1) : decode(at, length);
    }

    private void walkText(boolean check) {
        int length = u16();
        int at = advance(length);
        if (check && !isAscii(at, length)) decode(at, length);
    }

    private boolean isAscii(int at, int length) {
        int bits = 0;
        for (int i = at; i < at + length; i++) bits |= bytes[i];
        return bits >= 0;
    }

    private String decode(int at, int length) {
        try {
            return new DataInputStream(new ByteArrayInputStream(bytes, at - 2, length + 2)).readUTF();
        } catch (IOException e) {
            throw new FormatException("the text at byte " + at + " is not modified UTF-8", e);
        }
    }

    /** Steps over {@code length} bytes and returns where they start. */
    int advance(long length) {
        int at = position;
        if (length < 0 || length > limit - at) {
            throw new FormatException("a length of " + length + " at byte " + at + " runs past the end");
        }
        position = at + (int) length;
        return at;
    }

    private FormatException unknownType(int type) {
        return new FormatException("unknown NBT type " + type + " before byte " + position);
    }

    private static FormatException wrongType(String key) {
        return new FormatException(key + " has the wrong NBT type");
    }
}
