package dev.chunkyard.format.polar;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import org.jspecify.annotations.Nullable;

/**
 * Writes a Polar file of the newest version, for one thread. The file starts with its length, so chunks wait in memory,
 * compressed, until {@link #finish}. Blocks go under today's names, which are the only ones that Polar's loader knows.
 * A {@link FormatException} names what a map cannot take, and ends the writing.
 */
public final class PolarWriter implements Closeable {
    private static final String PLAINS = SectionData.EMPTY.biomes().get(0);
    private static final int WAITING_LEVEL = 1;
    private static final int FILE_LEVEL = 6;

    private final int minSection;
    private final int endSection;
    private final Losses losses = new Losses();
    private final byte[] userData;
    private final ByteArrayOutputStream waiting = new ByteArrayOutputStream();
    private final OutputStream chunks;
    private final PolarOutput out = new PolarOutput();
    private final Set<Object> checkedNames = new HashSet<>();
    private final SortedMap<Integer, Integer> chunksByVersion = new TreeMap<>();
    private int chunkCount;
    private long chunkBytes;

    /**
     * Starts a map of the sections from {@code minSection} to below {@code endSection}. Give those of the dimension:
     * Polar's loader puts a file's first section at the instance's floor, whatever the file says.
     */
    public PolarWriter(int minSection, int endSection, Map<String, Nbt> worldTags) throws IOException {
        Polar.checkSections(minSection, endSection);
        this.minSection = minSection;
        this.endSection = endSection;
        userData = userData(worldTags, losses, Losses.Kind.WORLD_TAGS);
        chunks = new ZstdOutputStreamNoFinalizer(waiting, WAITING_LEVEL);
    }

    /** Adds a chunk, at a place that has none yet. Without light it is dark, unless its instance computes light. */
    public void add(ChunkData chunk, @Nullable ChunkLight light) throws IOException {
        if (chunkCount == Polar.MAX_CHUNKS)
            throw new FormatException("the map has more than the limit of " + Polar.MAX_CHUNKS + " chunks");
        out.reset();
        try {
            writeChunk(chunk, light);
        } catch (FormatException e) {
            throw new FormatException("chunk " + chunk.pos() + ": " + e.getMessage(), e);
        }
        chunkBytes += out.size();
        Header.checkLength(chunkBytes);
        out.writeTo(chunks);
        chunkCount++;
        chunksByVersion.merge(chunk.dataVersion(), 1, Integer::sum);
        noteLosses(chunk, light);
    }

    /** Writes the file, once, and leaves the stream open. Returns a sentence for each kind of thing that it lacks. */
    public List<String> finish(OutputStream file) throws IOException {
        chunks.close();
        PolarOutput start = new PolarOutput();
        start.write(minSection);
        start.write(endSection - 1);
        start.byteArray(userData);
        start.varInt(chunkCount);
        long length = start.size() + chunkBytes;
        Header.checkLength(length);
        int dataVersion = chunkCount == 0 ? BlockTable.dataVersion() : chunksByVersion.firstKey();
        losses.add(Losses.Kind.VERSIONS, chunkCount - chunksByVersion.getOrDefault(dataVersion, 0));
        out.reset();
        new Header(Polar.VERSION, dataVersion, true, (int) length).write(out);
        // The chunks are compressed anew, since not every reader goes on after one frame.
        try (var frame = new ZstdOutputStreamNoFinalizer(out, FILE_LEVEL).setChecksum(true);
                var plain = new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(waiting.toByteArray()))) {
            start.writeTo(frame);
            plain.transferTo(frame);
        }
        out.writeTo(file);
        return losses.sentences();
    }

    @Override
    public void close() throws IOException {
        chunks.close();
    }

    private void writeChunk(ChunkData chunk, @Nullable ChunkLight light) throws IOException {
        out.varInt(chunk.pos().x());
        out.varInt(chunk.pos().z());
        for (int y = minSection; y < endSection; y++) {
            SectionData section = chunk.section(y);
            // An empty section has no room for light, so open sky must be spelt out.
            boolean empty = light == null && Polar.isAirIn(PLAINS, section);
            out.bool(empty);
            if (empty) continue;
            writeCells(section.blocks());
            writeCells(section.biomes());
            writeLight(light == null ? null : light.block(y));
            writeLight(light == null || !light.hasSky() ? null : light.sky(y));
        }
        List<Map.Entry<Integer, BlockEntity>> entities = chunk.entities().entrySet().stream()
                .filter(entity -> holds(entity.getKey() >> 12))
                .toList();
        out.varInt(entities.size());
        for (var entity : entities) BlockEntities.write(out, entity.getKey(), entity.getValue());
        out.i32(0); // No heightmaps: Minestom computes its own.
        out.byteArray(userData(chunk.tags(), losses, Losses.Kind.CHUNK_TAGS));
    }

    private <T> void writeCells(Paletted<T> stored) {
        // Without unused entries a palette is no longer than Polar allows.
        Paletted<T> cells = stored.bits() == 0 ? stored : Paletted.pack(stored.palette(), stored.indices());
        out.varInt(cells.palette().size());
        for (T entry : cells.palette()) {
            if (checkedNames.add(entry)) checkName(entry);
            out.text(entry.toString());
        }
        if (cells.bits() > 0)
            out.longArray(Indices.pack(cells.indices(), cells.palette().size()));
    }

    private void checkName(Object entry) {
        String text = entry.toString();
        if (!Polar.isName(text)
                || (entry instanceof BlockState block
                        && !BlockState.parse(text).properties().equals(block.properties())))
            throw new FormatException("a block or biome has a name that Polar cannot spell");
        if (entry instanceof BlockState state && !state.known()) losses.add(Losses.Kind.UNKNOWN_BLOCKS, state.name());
    }

    private void writeLight(byte @Nullable [] levels) {
        if (levels == null) {
            out.write(Polar.NO_LIGHT);
        } else if (ChunkLight.isUniform(levels)) {
            out.write(levels[0] == 0 ? Polar.DARK : Polar.BRIGHT);
        } else {
            out.write(Polar.LEVELS);
            out.writeBytes(levels);
        }
    }

    private void noteLosses(ChunkData chunk, @Nullable ChunkLight light) {
        if (light == null) losses.add(Losses.Kind.UNLIT, 1);
        boolean outside = chunk.entities().keySet().stream().anyMatch(cell -> !holds(cell >> 12));
        for (int y = chunk.minSection(); y < chunk.endSection(); y++)
            outside |= !holds(y) && !chunk.section(y).isAir();
        if (outside) losses.add(Losses.Kind.OUTSIDE, 1);
        if (hasEntries(chunk, "block_ticks") || hasEntries(chunk, "fluid_ticks")) losses.add(Losses.Kind.TICKS, 1);
        if (chunk.structural().get("structures") instanceof Nbt stored
                && stored.parse() instanceof CompoundBinaryTag structures
                && !(structures.getCompound("starts").isEmpty()
                        && structures.getCompound("References").isEmpty())) losses.add(Losses.Kind.STRUCTURES, 1);
    }

    private boolean holds(int section) {
        return section >= minSection && section < endSection;
    }

    private static boolean hasEntries(ChunkData chunk, String key) {
        return chunk.structural().get(key) instanceof Nbt stored
                && stored.parse() instanceof ListBinaryTag list
                && !list.isEmpty();
    }

    /** The user data among some tags. All others are lost. */
    private static byte[] userData(Map<String, Nbt> tags, Losses losses, Losses.Kind kind) {
        byte[] userData = {};
        for (var tag : tags.entrySet()) {
            if (tag.getKey().equals(Polar.USER_DATA) && tag.getValue().parse() instanceof ByteArrayBinaryTag bytes)
                userData = bytes.value();
            else losses.add(kind, tag.getKey());
        }
        return userData;
    }
}
