package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a {@link ChunkEdit}, the same on the wire and in the journal.
 * Numbers are big-endian, and {@code string} is NBT's: a {@code u16} length, then modified UTF-8.
 *
 * <pre>
 * edit     = u8 format (1), i32 count, section..., i32 count, entity..., i32 count, tag...
 * section  = i8 y, changes of blocks, changes of biomes            in ascending y
 * changes  = i32 count, value..., i32 count, run...
 * value    = for a block, the payload of a palette compound (Name, Properties); for a biome, a string
 * run      = u16 first cell, u16 length, u16 value before, u16 value after      in ascending order
 * entity   = i32 block cell, carried before, carried after
 * carried  = u8 0 | u8 1, compound payload | u8 2, string handler, compound payload
 * tag      = string key, optional before, optional after
 * optional = u8 0 | u8 NBT type, payload
 * </pre>
 *
 * <ul>
 *   <li>In a section, block cell {@code y << 8 | z << 4 | x} and biome cell {@code y << 4 | z << 2 | x}. An entity's block cell has the world's
 *       signed {@code y}.
 *   <li>A block's state and block entity are one value. A cell with an {@code entity} must be in a run too, even if its state stays. A
 *       cell without one has no block entity before or after.
 *   <li>A block entity's compound leaves out {@code id}, {@code x}, {@code y}, {@code z} and {@code keepPacked}. The handler is its {@code id}.
 *   <li>Missing properties take their defaults, and old block names their new ones, before values are compared.
 *   <li>A chunk's tags are the root keys of its NBT, apart from the reserved ones.
 * </ul>
 */
public final class EditCodec {
    private static final int FORMAT = 1;

    private EditCodec() {}

    public static byte[] encode(ChunkEdit edit) {
        NbtWriter out = new NbtWriter(256).u8(FORMAT).i32(edit.sections().size());
        for (ChunkEdit.SectionEdit section : edit.sections()) {
            out.u8(section.y());
            section.blocks().write(out, state -> state.write(out));
            section.biomes().write(out, out::utf);
        }
        out.i32(edit.entities().size());
        edit.entities().forEach((cell, change) -> {
            writeEntity(out.i32(cell), change.before());
            writeEntity(out, change.after());
        });
        out.i32(edit.tags().size());
        edit.tags().forEach((key, change) -> {
            writeTag(out.utf(key), change.before());
            writeTag(out, change.after());
        });
        return out.toArray();
    }

    /**
     * Reads an edit.
     *
     * @throws FormatException if the bytes are not one, or it is past a limit
     */
    public static ChunkEdit decode(byte[] bytes) {
        NbtReader in = new NbtReader(bytes);
        int format = in.u8();
        if (format != FORMAT) throw new FormatException("edit format " + format + " is unknown to this release");
        List<ChunkEdit.SectionEdit> sections = readSections(in);
        Map<Integer, Change<BlockEntity>> entities = new LinkedHashMap<>();
        for (int left = in.count(Limits.BLOCK_ENTITIES, "block entities"); left > 0; left--) {
            entities.put(in.i32(), new Change<>(readEntity(in), readEntity(in)));
        }
        Map<String, Change<Nbt>> tags = new LinkedHashMap<>();
        for (int left = in.count(Limits.ROOT_KEYS, "tags"); left > 0; left--) {
            tags.put(in.utf(), new Change<>(readTag(in), readTag(in)));
        }
        if (in.remaining() > 0) throw new FormatException(in.remaining() + " bytes follow the end of an edit");
        ChunkEdit edit = new ChunkEdit(sections, entities, tags);
        for (int cell : entities.keySet()) {
            if (!edit.hasBlock(cell))
                throw new FormatException("the block entity at cell " + cell + " has no changed block");
        }
        return edit;
    }

    private static List<ChunkEdit.SectionEdit> readSections(NbtReader in) {
        List<ChunkEdit.SectionEdit> sections = new ArrayList<>();
        int lowest = Limits.MIN_SECTION;
        int paletteEntries = 0;
        for (int left = in.count(256, "sections"); left > 0; left--) {
            int y = (byte) in.u8();
            if (y < lowest || y > Limits.MAX_SECTION)
                throw new FormatException("section " + y + " is out of order or out of range");
            lowest = y + 1;
            CellChanges<BlockState> blocks = CellChanges.read(in, Paletted.BLOCKS, () -> BlockState.read(in));
            paletteEntries += blocks.valueCount();
            if (paletteEntries > Limits.PALETTE_ENTRIES) {
                throw new FormatException(
                        "an edit has more than the limit of " + Limits.PALETTE_ENTRIES + " palette entries");
            }
            sections.add(new ChunkEdit.SectionEdit(y, blocks, CellChanges.read(in, Paletted.BIOMES, in::utf)));
        }
        return sections;
    }

    private static void writeEntity(NbtWriter out, @Nullable BlockEntity entity) {
        if (entity == null) {
            out.u8(0);
            return;
        }
        String handler = entity.handler();
        if (handler == null) out.u8(1);
        else out.u8(2).utf(handler);
        out.bytes(entity.data().payload());
    }

    private static @Nullable BlockEntity readEntity(NbtReader in) {
        int kind = in.u8();
        return switch (kind) {
            case 0 -> null;
            case 1 -> BlockEntity.of(null, Nbt.read(in, NbtType.COMPOUND));
            case 2 -> BlockEntity.of(in.utf(), Nbt.read(in, NbtType.COMPOUND));
            default -> throw new FormatException("unknown kind of block entity " + kind);
        };
    }

    private static void writeTag(NbtWriter out, @Nullable Nbt value) {
        if (value == null) out.end();
        else out.u8(value.type()).bytes(value.payload());
    }

    private static @Nullable Nbt readTag(NbtReader in) {
        int type = in.u8();
        return type == NbtType.END ? null : Nbt.read(in, type);
    }
}
