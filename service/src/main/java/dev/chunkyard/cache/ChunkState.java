package dev.chunkyard.cache;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.Verdict;
import org.jspecify.annotations.Nullable;

/** A chunk with its light at one moment. Immutable, but for its encoding and verdict, which are made once when first needed. */
public final class ChunkState {
    private final ChunkData data;
    private final long dataBytes;
    private final @Nullable ChunkLight light;
    private volatile @Nullable Payload payload;
    private volatile @Nullable Verdict verdict;

    public ChunkState(ChunkData data, @Nullable ChunkLight light, @Nullable Payload payload) {
        this(data, data.heapBytes(), light, payload);
    }

    private ChunkState(ChunkData data, long dataBytes, @Nullable ChunkLight light, @Nullable Payload payload) {
        this.data = data;
        this.dataBytes = dataBytes;
        this.light = light;
        this.payload = payload;
    }

    public ChunkState withLight(@Nullable ChunkLight other) {
        return new ChunkState(data, dataBytes, other, null);
    }

    public ChunkData data() {
        return data;
    }

    /** Null while the chunk is unlit. */
    public @Nullable ChunkLight light() {
        return light;
    }

    public boolean isEncoded() {
        return payload != null;
    }

    public Payload payload() {
        Payload encoded = payload;
        if (encoded == null) payload = encoded = ChunkEncoder.encode(data, light);
        return encoded;
    }

    public Verdict verdict() {
        Verdict known = verdict;
        if (known == null) verdict = known = Verdict.of(data, light);
        return known;
    }

    /** With an allowance for the encoding. */
    long heapBytes() {
        return (dataBytes + (light == null ? 16 << 10 : light.heapBytes())) * 5 / 4;
    }
}
