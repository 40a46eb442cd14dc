package dev.chunkyard.format;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.InflaterInputStream;
import net.jpountz.lz4.LZ4BlockInputStream;
import net.jpountz.lz4.LZ4BlockOutputStream;
import net.jpountz.lz4.LZ4Factory;

/** The ways that a region file packs a chunk. */
public enum Compression {
    GZIP(1),
    ZLIB(2),
    NONE(3),
    LZ4(4);

    private final int id;

    Compression(int id) {
        this.id = id;
    }

    /** The number that a region file gives it. */
    public int id() {
        return id;
    }

    public static Compression byId(int id) {
        for (Compression compression : values()) {
            if (compression.id == id) return compression;
        }
        throw new FormatException("unknown compression type " + id);
    }

    InputStream inflating(InputStream in) throws IOException {
        return switch (this) {
            case GZIP -> new GZIPInputStream(in);
            case ZLIB -> new InflaterInputStream(in);
            case NONE -> in;
            case LZ4 ->
                LZ4BlockInputStream.newBuilder()
                        .withDecompressor(LZ4Factory.safeInstance().safeDecompressor())
                        .build(in);
        };
    }

    OutputStream deflating(OutputStream out) throws IOException {
        return switch (this) {
            case GZIP -> new GZIPOutputStream(out);
            case ZLIB -> new DeflaterOutputStream(out);
            case NONE -> out;
            case LZ4 -> new LZ4BlockOutputStream(out);
        };
    }
}
