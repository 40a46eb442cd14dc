package dev.chunkyard.format;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import java.util.function.Function;

/** Compressed NBT, as it rests in a region file and travels to a shard. Nobody changes the array. */
@SuppressWarnings("ArrayRecordComponent")
public record Payload(Compression compression, byte[] bytes) {
    public static Payload compress(Compression compression, byte[] nbt) {
        return compress(compression, nbt, nbt.length);
    }

    private static Payload compress(Compression compression, byte[] nbt, int length) {
        var packed = new ByteArrayOutputStream();
        try (OutputStream out = compression.deflating(packed)) {
            out.write(nbt, 0, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Payload(compression, packed.toByteArray());
    }

    /** Compresses what {@code content} writes with zlib. */
    static Payload write(Consumer<NbtWriter> content) {
        try (Libdeflate library = Libdeflate.borrow()) {
            NbtWriter out = new NbtWriter(library.scratch());
            content.accept(out);
            byte[] packed = library.deflate(out.array(), out.size());
            return packed != null
                    ? new Payload(Compression.ZLIB, packed)
                    : compress(Compression.ZLIB, out.array(), out.size());
        }
    }

    /** Lets {@code parser} read the inflated bytes, which it must not keep. */
    <T> T read(Function<NbtReader, T> parser) {
        if (compression == Compression.ZLIB) {
            try (Libdeflate library = Libdeflate.borrow()) {
                int length = library.inflate(bytes);
                if (length >= 0) return parser.apply(new NbtReader(library.scratch(), length));
            }
        }
        return parser.apply(new NbtReader(inflate()));
    }

    /**
     * The plain NBT.
     *
     * @throws FormatException if the bytes are damaged, or inflate past {@link Limits#CHUNK_BYTES}
     */
    public byte[] inflate() {
        try (InputStream in = compression.inflating(new ByteArrayInputStream(bytes))) {
            byte[] nbt = in.readNBytes(Limits.CHUNK_BYTES);
            if (in.read() >= 0) {
                throw new FormatException("it inflates past the limit of " + (Limits.CHUNK_BYTES >> 20) + " MiB");
            }
            return nbt;
        } catch (IOException e) {
            throw new FormatException("its " + compression + " data does not inflate (" + e.getMessage() + ")", e);
        }
    }
}
