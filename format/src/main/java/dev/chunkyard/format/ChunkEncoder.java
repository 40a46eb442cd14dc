package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes a chunk's NBT as the game does. */
public final class ChunkEncoder {
    static final int NOTES_FORMAT = 1;

    private final NbtWriter out;
    private final ChunkData chunk;
    /** The block entities that have an id only because the game wants one. */
    private final List<Integer> handlerless = new ArrayList<>();

    private ChunkEncoder(NbtWriter out, ChunkData chunk) {
        this.out = out;
        this.chunk = chunk;
    }

    /** The chunk as it is stored and served, with heightmaps. Without light it is marked as unlit. */
    public static Payload encode(ChunkData chunk, @Nullable ChunkLight light) {
        return Payload.write(out -> new ChunkEncoder(out, chunk).write(light, true));
    }

    /** The chunk without what can be derived from it. */
    public static Payload encodeBare(ChunkData chunk) {
        return Payload.write(out -> new ChunkEncoder(out, chunk).write(null, false));
    }

    private void write(@Nullable ChunkLight light, boolean heightmaps) {
        out.key(NbtType.COMPOUND, "");
        out.key(NbtType.INT, "DataVersion").i32(chunk.dataVersion());
        out.key(NbtType.INT, "xPos").i32(chunk.pos().x());
        out.key(NbtType.INT, "yPos").i32(chunk.minSection());
        out.key(NbtType.INT, "zPos").i32(chunk.pos().z());
        out.key(NbtType.BYTE, "isLightOn").bool(light != null);
        Nbt.writeMembers(out, chunk.structural());
        Nbt.writeMembers(out, chunk.tags());
        if (heightmaps && !chunk.structural().containsKey("Heightmaps")) Heightmaps.write(out, chunk);
        writeSections(light == null ? new StoredLight() : StoredLight.of(chunk, light));
        out.list("block_entities", NbtType.COMPOUND, chunk.entities().size());
        chunk.entities().forEach(this::writeEntity);
        writeNotes(light != null);
        out.end();
    }

    private void writeSections(StoredLight light) {
        int below = chunk.minSection() - 1;
        int above = chunk.endSection();
        int first = light.sky(below) != null || light.block(below) != null ? below : below + 1;
        int last = light.sky(above) != null || light.block(above) != null ? above : above - 1;
        var biomes = new CellWriter<String>("biomes", NbtType.STRING, out::utf);
        var blocks = new CellWriter<BlockState>("block_states", NbtType.COMPOUND, state -> state.write(out));
        out.list("sections", NbtType.COMPOUND, last - first + 1);
        for (int y = first; y <= last; y++) {
            out.key(NbtType.BYTE, "Y").u8(y);
            if (y != below && y != above && !chunk.section(y).isOmitted()) {
                SectionData section = chunk.section(y);
                biomes.write(section.biomes());
                blocks.write(section.blocks());
                if (!section.other().isEmpty()) Nbt.writeMembers(out, section.other());
            }
            writeLight("SkyLight", light.sky(y));
            writeLight("BlockLight", light.block(y));
            out.end();
        }
    }

    private void writeLight(String key, byte @Nullable [] levels) {
        if (levels != null) out.key(NbtType.BYTE_ARRAY, key).byteArray(levels);
    }

    private void writeEntity(int cell, BlockEntity entity) {
        byte[] placing = entity.storedPlacing();
        if (placing != null) {
            out.bytes(placing);
        } else {
            String id = entity.handler();
            if (id == null) {
                // The game drops a block entity without an id, but a shard must get back no handler.
                id = chunk.block(cell).entityType();
                handlerless.add(cell);
            }
            if (!id.isEmpty() || entity.handler() != null)
                out.key(NbtType.STRING, "id").utf(id);
            out.key(NbtType.INT, "x").i32(Cells.worldX(chunk.pos(), cell));
            out.key(NbtType.INT, "y").i32(Cells.worldY(cell));
            out.key(NbtType.INT, "z").i32(Cells.worldZ(chunk.pos(), cell));
            out.key(NbtType.BYTE, "keepPacked").bool(false);
        }
        out.bytes(entity.data().payload());
    }

    private void writeNotes(boolean lit) {
        Provenance provenance = chunk.provenance();
        if (provenance.equals(Provenance.NONE) && handlerless.isEmpty() && !(lit && LightStamp.hasFalseLamp(chunk)))
            return;
        out.key(NbtType.COMPOUND, "chunkyard");
        out.key(NbtType.INT, "format").i32(NOTES_FORMAT);
        out.key(NbtType.LONG, "version").i64(provenance.version());
        out.key(NbtType.INT, "writer").i32(provenance.newestWriter());
        if (lit) out.key(NbtType.INT, "light").i32(LightStamp.CURRENT);
        Map<Integer, BitSet> edited = provenance.editedSinceGenerated();
        if (edited != null) {
            out.list("edited", NbtType.LONG_ARRAY, edited.size());
            edited.forEach((y, cells) -> {
                long[] words = cells.toLongArray();
                out.i32(words.length + 1).i64(y);
                for (long word : words) out.i64(word);
            });
        }
        if (!handlerless.isEmpty()) {
            out.key(NbtType.INT_ARRAY, "handlerless").i32(handlerless.size());
            handlerless.forEach(out::i32);
        }
        out.end();
    }

    /** Writes the blocks or the biomes of each section. Most are the very value of the section before. */
    private final class CellWriter<T> {
        private final String key;
        private final int entryType;
        private final Consumer<T> entry;
        private @Nullable Paletted<T> last;
        private int lastStart;
        private int lastEnd;

        CellWriter(String key, int entryType, Consumer<T> entry) {
            this.key = key;
            this.entryType = entryType;
            this.entry = entry;
        }

        @SuppressWarnings("ReferenceEquality")
        void write(Paletted<T> cells) {
            if (cells == last) {
                out.bytes(out.array(), lastStart, lastEnd);
                return;
            }
            last = cells;
            lastStart = out.size();
            out.key(NbtType.COMPOUND, key)
                    .list("palette", entryType, cells.palette().size());
            cells.palette().forEach(entry);
            if (cells.bits() > 0) out.key(NbtType.LONG_ARRAY, "data").longArray(cells.words());
            lastEnd = out.end().size();
        }
    }
}
