package dev.chunkyard.load;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.Verdict;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * What stored bytes were lately found to be, by their checksums. A clone or a snapshot holds the same bytes as its source, so
 * these need no second inflating, and bytes that were damaged since are not taken for them.
 */
final class KnownBytes {
    /** About 10 MiB of heap. */
    private static final int CHUNKS = 50_000;

    /** The two polynomials make one check of 64 bits. */
    private record Key(ChunkPos pos, boolean hasSky, int compression, int length, int crc32, int crc32c) {}

    private final Cache<Key, Verdict> verdicts =
            Caffeine.newBuilder().maximumSize(CHUNKS).executor(Runnable::run).build();

    Verdict judge(RegionFile.Stored stored, boolean hasSky) {
        if (!(stored.bytes() instanceof Payload payload)) return Verdict.of(stored.decode(hasSky));
        byte[] bytes = payload.bytes();
        Key key = new Key(
                stored.pos(),
                hasSky,
                payload.compression().id(),
                bytes.length,
                sum(new CRC32(), bytes),
                sum(new CRC32C(), bytes));
        if (verdicts.getIfPresent(key) instanceof Verdict known) return known;
        Verdict verdict = Verdict.of(stored.decode(hasSky));
        verdicts.put(key, verdict);
        return verdict;
    }

    private static int sum(Checksum checksum, byte[] bytes) {
        checksum.update(bytes);
        return (int) checksum.getValue();
    }
}
