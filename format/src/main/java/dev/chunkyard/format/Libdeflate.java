package dev.chunkyard.format;

import com.fulcrumgenomics.jlibdeflate.LibdeflateCompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateException;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Native zlib with a scratch buffer, pooled because callers are often virtual threads. Where it declines (no native
 * code for this machine, a huge chunk, bad data) the JDK's streams take over, and name the fault if there is one.
 */
final class Libdeflate implements AutoCloseable {
    private static final int SCRATCH_BYTES = 512 << 10;

    /** Level 4 takes two thirds longer over a chunk, and saves 2% of its sectors. */
    private static final int LEVEL = 1;

    private static final boolean AVAILABLE = loads();
    private static final BlockingQueue<Libdeflate> IDLE =
            new ArrayBlockingQueue<>(Runtime.getRuntime().availableProcessors() * 4);

    private final byte[] scratch = new byte[SCRATCH_BYTES];
    private final @Nullable LibdeflateDecompressor decompressor = AVAILABLE ? new LibdeflateDecompressor() : null;
    private @Nullable LibdeflateCompressor compressor;
    private byte[] output = new byte[0];

    static Libdeflate borrow() {
        Libdeflate idle = IDLE.poll();
        return idle != null ? idle : new Libdeflate();
    }

    byte[] scratch() {
        return scratch;
    }

    /** Inflates into {@link #scratch()} and returns the length, or -1 to decline. */
    int inflate(byte[] packed) {
        if (decompressor == null) return -1;
        try {
            return decompressor
                    .zlibDecompressEx(packed, 0, packed.length, scratch, 0, scratch.length)
                    .outputBytesProduced();
        } catch (LibdeflateException _) {
            return -1;
        }
    }

    byte @Nullable [] deflate(byte[] plain, int length) {
        if (!AVAILABLE) return null;
        if (compressor == null) compressor = new LibdeflateCompressor(LEVEL);
        int bound = compressor.zlibCompressBound(length);
        byte[] target = bound <= output.length ? output : new byte[bound];
        if (bound <= SCRATCH_BYTES) output = target;
        return Arrays.copyOf(target, compressor.zlibCompress(plain, 0, length, target, 0, target.length));
    }

    /** Returns this to the pool. One that finds no room there has its native memory freed by the library's cleaner. */
    @Override
    public void close() {
        var _ = IDLE.offer(this);
    }

    private static boolean loads() {
        try {
            new LibdeflateDecompressor().close();
            return true;
        } catch (LinkageError | RuntimeException _) {
            return false;
        }
    }
}
