package dev.chunkyard.format.polar;

import com.github.luben.zstd.ZstdIOException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.format.TagFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Polar file of any version, a chunk at a time, for one thread. Stored light and heightmaps are left out, since
 * both follow from the blocks. User data becomes the tag {@link Polar#USER_DATA}.
 *
 * <p>A {@link FormatException} names what is wrong with the file, and ends the reading; an {@link IOException} is the
 * stream's own. The file is known to be whole only once {@link #next} has returned null.
 */
public final class PolarReader implements Closeable {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int HEIGHTMAP_WORDS = 256;

    private final Header header;
    private final InputStream world;
    private final PolarInput in;
    private final SectionReader sections;
    private final int minSection;
    private final int endSection;
    private final Map<String, Nbt> worldTags;
    private final int chunkCount;
    private final Set<ChunkPos> seen = new HashSet<>();

    private PolarReader(Header header, InputStream world) throws IOException {
        this.header = header;
        this.world = world;
        in = new PolarInput(world, header.length(), BUFFER_BYTES);
        sections = new SectionReader(in, header.version());
        minSection = (byte) in.u8();
        endSection = (byte) in.u8() + 1;
        Polar.checkSections(minSection, endSection);
        worldTags = header.version() >= 5
                ? Polar.tags(in.byteArray(Limits.WORLD_TAG_BYTES, "bytes of the world's user data"))
                : Map.of();
        TagFile.checkLimits(worldTags);
        chunkCount = in.count(Polar.MAX_CHUNKS, "chunks");
    }

    /** Reads up to the first chunk. The reader closes the stream, also when this fails. */
    public static PolarReader open(InputStream file) throws IOException {
        InputStream owned = file;
        try {
            Header header = Header.read(file);
            if (header.compressed()) owned = new ZstdInputStreamNoFinalizer(file);
            return new PolarReader(header, owned);
        } catch (IOException | RuntimeException e) {
            owned.close();
            if (e instanceof ZstdIOException zstd) throw refusal(zstd);
            throw e;
        }
    }

    /** The file's version of Polar. */
    public int version() {
        return header.version();
    }

    /** That of every chunk. For a file that states none, it is that of the game which Polar ran on at the time. */
    public int dataVersion() {
        return header.dataVersion();
    }

    /** Every chunk's lowest section. */
    public int minSection() {
        return minSection;
    }

    /** The section above every chunk's highest. */
    public int endSection() {
        return endSection;
    }

    /** The world's user data as its only tag, or no tags. */
    public Map<String, Nbt> worldTags() {
        return worldTags;
    }

    public int chunkCount() {
        return chunkCount;
    }

    /** The next chunk in the file's own order, which is arbitrary, or null after the last. No place comes twice. */
    public @Nullable ChunkData next() throws IOException {
        try {
            if (seen.size() < chunkCount) return readChunk();
            // Reading on makes Zstandard check the end of its frame.
            if (in.remaining() > 0 || world.read() >= 0) throw new FormatException("data follows its last chunk");
            return null;
        } catch (ZstdIOException e) {
            throw refusal(e);
        }
    }

    @Override
    public void close() throws IOException {
        world.close();
    }

    private ChunkData readChunk() throws IOException {
        ChunkPos pos = new ChunkPos(in.varInt(), in.varInt());
        try {
            if (Math.max(Math.abs((long) pos.x()), Math.abs((long) pos.z())) > Limits.CHUNK_COORDINATE)
                throw new FormatException("it lies beyond the limit of " + Limits.CHUNK_COORDINATE + " chunks from 0");
            if (!seen.add(pos)) throw new FormatException("it occurs twice");
            SectionData[] read = new SectionData[endSection - minSection];
            for (int i = 0; i < read.length; i++) read[i] = sections.read();
            Map<Integer, BlockEntity> entities = readEntities();
            for (int left = Integer.bitCount(in.i32()); left > 0; left--)
                in.discard(8 * in.count(HEIGHTMAP_WORDS, "words of a heightmap"));
            Map<String, Nbt> tags =
                    version() >= 3 ? Polar.tags(in.byteArray(Limits.CHUNK_BYTES, "bytes of user data")) : Map.of();
            ChunkData chunk = ChunkData.of(pos, dataVersion(), minSection, List.of(read), entities, tags);
            chunk.checkLimits();
            return chunk;
        } catch (FormatException e) {
            throw new FormatException("chunk " + pos + ": " + e.getMessage(), e);
        }
    }

    private Map<Integer, BlockEntity> readEntities() throws IOException {
        Map<Integer, BlockEntity> entities = new LinkedHashMap<>();
        int start = in.remaining();
        for (int left = in.count(Limits.BLOCK_ENTITIES, "block entities"); left > 0; left--) {
            int cell = BlockEntities.readCell(in);
            if (cell >> 12 < minSection || cell >> 12 >= endSection)
                throw new FormatException(
                        "a block entity at y " + Cells.worldY(cell) + " lies outside the map's height");
            entities.put(cell, BlockEntities.read(in, version()));
            if (start - in.remaining() > Limits.CHUNK_BYTES)
                throw new FormatException(
                        "its block entities are over the limit of " + (Limits.CHUNK_BYTES >> 20) + " MiB");
        }
        return Collections.unmodifiableMap(entities);
    }

    private static FormatException refusal(ZstdIOException e) {
        // The library has no code of its own for this.
        if (String.valueOf(e.getMessage()).contains("Truncated")) return PolarInput.cutOff();
        return new FormatException("its Zstandard data does not inflate (" + e.getMessage() + ")", e);
    }
}
