package dev.chunkyard.format.polar;

import dev.chunkyard.format.FormatException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A buffered stream of known length, with Polar's primitives. Reading past that length or the source's end throws. */
final class PolarInput {
    private final InputStream source;
    private final int length;
    private final byte[] buffer;
    private int position;
    private int limit;
    private int fetched;

    /** It takes up to {@code bufferBytes} from the source at a time, and never more than {@code length} in all. */
    PolarInput(InputStream source, int length, int bufferBytes) {
        this.source = source;
        this.length = length;
        this.buffer = new byte[bufferBytes];
    }

    static FormatException cutOff() {
        return new FormatException("the file is cut off; copy or download it again");
    }

    int remaining() {
        return length - fetched + limit - position;
    }

    int u8() throws IOException {
        if (position == limit) fill();
        return buffer[position++] & 0xFF;
    }

    boolean bool() throws IOException {
        int value = u8();
        if (value > 1) throw new FormatException("a flag is " + value + ", not 0 or 1");
        return value == 1;
    }

    int u16() throws IOException {
        return (u8() << 8) | u8();
    }

    int i32() throws IOException {
        return (u16() << 16) | u16();
    }

    int varInt() throws IOException {
        int value = 0;
        for (int shift = 0; shift < 35; shift += 7) {
            int part = u8();
            value |= (part & 0x7F) << shift;
            if (part < 0x80) return value;
        }
        throw new FormatException("a number is longer than five bytes");
    }

    /** Reads a count of things that take at least one byte each. */
    int count(int max, String things) throws IOException {
        long count = Integer.toUnsignedLong(varInt());
        if (count > max) throw new FormatException(count + " " + things + " are over the limit of " + max);
        if (count > remaining()) throw new FormatException(count + " " + things + " run past the end");
        return (int) count;
    }

    byte[] byteArray(int max, String things) throws IOException {
        return bytes(count(max, things));
    }

    String text(int max, String things) throws IOException {
        return new String(byteArray(max, things), StandardCharsets.UTF_8);
    }

    long[] longArray(int max, String things) throws IOException {
        long[] words = new long[count(max, things)];
        ByteBuffer.wrap(bytes(words.length * 8)).asLongBuffer().get(words);
        return words;
    }

    void discard(int count) throws IOException {
        for (; count > limit - position; fill()) count -= limit - position;
        position += count;
    }

    byte[] bytes(int count) throws IOException {
        byte[] bytes = new byte[count];
        for (int at = 0; at < count; ) {
            if (position == limit) fill();
            int step = Math.min(count - at, limit - position);
            System.arraycopy(buffer, position, bytes, at, step);
            position += step;
            at += step;
        }
        return bytes;
    }

    private void fill() throws IOException {
        if (fetched == length) throw new FormatException("its content runs past the length in its header");
        int count = source.read(buffer, 0, Math.min(buffer.length, length - fetched));
        if (count < 0) throw cutOff();
        position = 0;
        limit = count;
        fetched += count;
    }
}
