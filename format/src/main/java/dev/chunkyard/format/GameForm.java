package dev.chunkyard.format;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import net.kyori.adventure.nbt.ByteBinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import org.jspecify.annotations.Nullable;

/**
 * Changes chunks for the game, and back. Each change keeps all else, and throws a {@link FormatException} for
 * a chunk that it cannot read or would take past a limit.
 *
 * <p>A block entity's stored {@code id} is its handler's key, and the game drops one whose id is not its block's. For
 * the game the key moves into a note, {@code {format, id, made}}, in the {@code minecraft:custom_data} component, which
 * the game carries along. {@code made} counts the compounds that were made to hold the note.
 */
public final class GameForm {
    private static final String NOTE = "chunkyard:handler";
    private static final int NOTE_FORMAT = 1;
    private static final List<String> NOTE_PATH = List.of("components", "minecraft:custom_data");

    /** The game's own id for a block entity that it has yet to make. */
    private static final Nbt PENDING = Nbt.string("DUMMY");

    private GameForm() {}

    /** Whether {@link #withGameIds} may change the chunk. */
    public static boolean lacksGameIds(ChunkData chunk) {
        return chunk.entities().entrySet().stream().anyMatch(entity -> {
            String type = chunk.block(entity.getKey()).entityType();
            return !type.isEmpty()
                    && entity.getValue().storedPlacing() != null
                    && !type.equals(entity.getValue().handler());
        });
    }

    /** Whether {@link #withHandlers} changes the chunk. */
    public static boolean hasHandlerNotes(ChunkData chunk) {
        return chunk.entities().values().stream().anyMatch(entity -> takeNote(members(entity.data()), 0) != null);
    }

    /** Gives each block entity the id that the game has for its block. */
    public static Payload withGameIds(Payload payload, ChunkPos pos) {
        return changeEntities(payload, pos, (entity, gameId) -> {
            Nbt id = entity.get("id");
            if (gameId == null || gameId.equals(id) || PENDING.equals(id)) return;
            var note = CompoundBinaryTag.builder().putInt("format", NOTE_FORMAT);
            if (id != null) note.put("id", id.parse());
            entity.put("id", gameId);
            putNote(entity, 0, note.build());
        });
    }

    /** Undoes {@link #withGameIds}. A handler that was set since then stays. */
    public static Payload withHandlers(Payload payload, ChunkPos pos) {
        return changeEntities(payload, pos, (entity, gameId) -> {
            CompoundBinaryTag note = takeNote(entity, 0);
            if (note == null || (entity.get("id") instanceof Nbt id && !id.equals(gameId))) return;
            if (note.get("id") instanceof StringBinaryTag handler) entity.put("id", Nbt.of(handler));
            else entity.remove("id");
        });
    }

    /** Whether the chunk is stored as lit, by an older rule that may have got it or its neighbours wrong. */
    public static boolean hasOldLight(Payload payload, ChunkPos pos) {
        return ChunkDecoder.decode(payload, pos, false) instanceof Decoded.Finished judged
                && judged.light() == null
                && ChunkDecoder.finished(payload, pos, false).light() != null;
    }

    /** Marks a finished chunk as unlit. Its arrays go too, since the game only adds to the light that it loads. */
    public static Payload withoutLight(Payload payload, ChunkPos pos) {
        return ChunkDecoder.decode(payload, pos, false) instanceof Decoded.Finished finished
                ? ChunkEncoder.encode(finished.chunk(), null)
                : payload;
    }

    /** Has the game check a chunk of {@code poi/} against the blocks, which keeps its villagers' beds and jobs. */
    public static Payload withPoiUnchecked(Payload poi) {
        return changeRoot(
                poi,
                root -> root.computeIfPresent("Sections", (_, stored) -> {
                    Map<String, Nbt> sections = members(stored);
                    sections.replaceAll((_, section) -> {
                        Map<String, Nbt> members = members(section);
                        members.put("Valid", Nbt.of(ByteBinaryTag.ZERO));
                        return compound(members);
                    });
                    return compound(sections);
                }));
    }

    private static void putNote(Map<String, Nbt> members, int depth, CompoundBinaryTag note) {
        Nbt child = depth < NOTE_PATH.size() ? members.get(NOTE_PATH.get(depth)) : null;
        if (depth == NOTE_PATH.size() || (child != null && child.type() != NbtType.COMPOUND)) {
            members.put(NOTE, Nbt.of(note));
            return;
        }
        Map<String, Nbt> inner = child == null ? new LinkedHashMap<>() : members(child);
        putNote(inner, depth + 1, child == null ? note.putInt("made", note.getInt("made") + 1) : note);
        members.put(NOTE_PATH.get(depth), compound(inner));
    }

    private static @Nullable CompoundBinaryTag takeNote(Map<String, Nbt> members, int depth) {
        if (members.get(NOTE) instanceof Nbt stored
                && stored.parse() instanceof CompoundBinaryTag note
                && note.getInt("format") == NOTE_FORMAT) {
            members.remove(NOTE);
            return note;
        }
        Nbt child = depth < NOTE_PATH.size() ? members.get(NOTE_PATH.get(depth)) : null;
        if (child == null || child.type() != NbtType.COMPOUND) return null;
        Map<String, Nbt> inner = members(child);
        CompoundBinaryTag note = takeNote(inner, depth + 1);
        if (note == null) return null;
        if (inner.isEmpty() && note.getInt("made") >= NOTE_PATH.size() - depth) members.remove(NOTE_PATH.get(depth));
        else members.put(NOTE_PATH.get(depth), compound(inner));
        return note;
    }

    /** {@code change} gets each block entity's members, and the game's id for its block if there is one. */
    private static Payload changeEntities(
            Payload payload, ChunkPos pos, BiConsumer<Map<String, Nbt>, @Nullable Nbt> change) {
        ChunkData chunk = ChunkDecoder.finished(payload, pos, false).chunk();
        Payload changed = Payload.write(out -> {
            NbtReader in = new NbtReader(payload.inflate());
            out.key(in.u8(), in.utf());
            for (int type; (type = in.u8()) != NbtType.END; ) {
                String key = in.utf();
                if (!key.equals("block_entities")) {
                    out.key(type, key).bytes(Nbt.read(in, type).payload());
                    continue;
                }
                int count = in.list(type, NbtType.COMPOUND, Limits.BLOCK_ENTITIES, key);
                out.list(key, NbtType.COMPOUND, count);
                for (; count > 0; count--) {
                    Map<String, Nbt> entity = members(Nbt.read(in, NbtType.COMPOUND));
                    String id = chunk.block(Cells.block(number(entity, "x"), number(entity, "y"), number(entity, "z")))
                            .entityType();
                    change.accept(entity, id.isEmpty() ? null : Nbt.string(id));
                    Nbt.writeMembers(out, entity).end();
                }
            }
            out.end();
        });
        var _ = ChunkDecoder.finished(changed, pos, false);
        return changed;
    }

    private static Payload changeRoot(Payload payload, Consumer<Map<String, Nbt>> change) {
        Map<String, Nbt> root = payload.read(in -> {
            int type = in.u8();
            in.utf();
            return members(Nbt.read(in, type));
        });
        change.accept(root);
        return Payload.write(
                out -> Nbt.writeMembers(out.key(NbtType.COMPOUND, ""), root).end());
    }

    private static int number(Map<String, Nbt> members, String key) {
        Nbt value = requireNonNull(members.get(key));
        return (int) value.reader().number(value.type(), key);
    }

    private static Map<String, Nbt> members(Nbt compound) {
        NbtReader.expect(compound.type(), NbtType.COMPOUND, "a compound");
        Map<String, Nbt> members = new LinkedHashMap<>();
        NbtReader in = compound.reader();
        for (int type; (type = in.u8()) != NbtType.END; ) members.put(in.utf(), Nbt.read(in, type));
        return members;
    }

    private static Nbt compound(Map<String, Nbt> members) {
        return new Nbt(
                NbtType.COMPOUND,
                Nbt.writeMembers(new NbtWriter(256), members).end().toArray());
    }
}
