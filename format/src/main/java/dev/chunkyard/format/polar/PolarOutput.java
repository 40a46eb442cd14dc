package dev.chunkyard.format.polar;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A growing buffer with Polar's primitives: the counterpart of {@link PolarInput}. */
final class PolarOutput extends ByteArrayOutputStream {
    void bool(boolean value) {
        write(value ? 1 : 0);
    }

    void u16(int value) {
        write(value >> 8);
        write(value);
    }

    void i32(int value) {
        u16(value >> 16);
        u16(value);
    }

    void varInt(int value) {
        for (; (value & ~0x7F) != 0; value >>>= 7) write(value | 0x80);
        write(value);
    }

    void byteArray(byte[] bytes) {
        varInt(bytes.length);
        writeBytes(bytes);
    }

    void text(String text) {
        byteArray(text.getBytes(StandardCharsets.UTF_8));
    }

    void longArray(long[] words) {
        ByteBuffer bytes = ByteBuffer.allocate(words.length * 8);
        bytes.asLongBuffer().put(words);
        varInt(words.length);
        writeBytes(bytes.array());
    }
}
