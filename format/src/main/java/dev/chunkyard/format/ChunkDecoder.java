package dev.chunkyard.format;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.jspecify.annotations.Nullable;

/** Reads a chunk's NBT as the game, Paper or Minestom wrote it. A missing or mistyped part is damage, never air. */
public final class ChunkDecoder {
    /** The first version with today's layout: a snapshot of 1.18. */
    private static final int OLDEST_DATA_VERSION = 2844;

    /** The stages at which a chunk from before 1.18, waiting for its deep layers, had been finished and played. */
    private static final Set<String> PLAYED_BEFORE_DEEPENING = Set.of("heightmaps", "spawn", "full");

    private final NbtReader in;
    private final Map<String, Long> numbers = new HashMap<>();
    private final Map<String, Nbt> tags = new LinkedHashMap<>();
    private final Map<String, Nbt> structural = new LinkedHashMap<>();
    private final Map<Integer, BlockEntity> entities = new LinkedHashMap<>();
    private final SectionDecoder sections;
    private @Nullable Nbt notes;
    private boolean savedByMinestom;
    private boolean litByPaper;
    private long lightStamp;

    private ChunkDecoder(NbtReader in) {
        this.in = in;
        this.sections = new SectionDecoder(in);
    }

    /**
     * Reads the stored chunk that should lie at {@code pos}, in a dimension with or without sky light. Light that an
     * older rule may have got wrong is left out.
     */
    public static Decoded decode(Payload payload, ChunkPos pos, boolean hasSky) {
        return decode(payload, pos, hasSky, true);
    }

    private static Decoded decode(Payload payload, ChunkPos pos, boolean hasSky, boolean checkStamp) {
        try {
            return payload.read(in -> new ChunkDecoder(in).read(pos, hasSky, checkStamp));
        } catch (FormatException e) {
            return new Decoded.Damaged(requireNonNull(e.getMessage()));
        }
    }

    /**
     * Reads bytes that must be a finished chunk, and takes their light as it is: a server has judged what it sends.
     *
     * @throws FormatException if they are not
     */
    public static Decoded.Finished finished(Payload payload, ChunkPos pos, boolean hasSky) {
        return switch (decode(payload, pos, hasSky, false)) {
            case Decoded.Finished finished -> finished;
            case Decoded.Damaged damaged -> throw new FormatException(damaged.reason());
            case Decoded.TooOld _, Decoded.Absent _ ->
                throw new FormatException("it is not a finished chunk of 1.18 or later");
        };
    }

    private Decoded read(ChunkPos pos, boolean hasSky, boolean checkStamp) {
        NbtReader.expect(in.u8(), NbtType.COMPOUND, "the root");
        in.utf();
        for (int type; (type = in.u8()) != NbtType.END; ) readMember(type, in.name());
        if (!sections.wereListed() && tags.containsKey("Level")) {
            return new Decoded.TooOld(numbers.getOrDefault("DataVersion", 0L).intValue());
        }
        int dataVersion = required("DataVersion");
        if (dataVersion < OLDEST_DATA_VERSION) return new Decoded.TooOld(dataVersion);
        ChunkPos actual = new ChunkPos(required("xPos"), required("zPos"));
        if (!actual.equals(pos)) throw new FormatException("it says that it is chunk " + actual);
        if (savedByMinestom) {
            // Minestom carries over the Status, light flag and notes of the chunk that it loaded, all of them stale.
            structural.put("Status", ChunkData.FULL);
            notes = null;
        } else if (!isFinished()) {
            return new Decoded.Absent();
        }
        int minSection = sections.lowest(numbers.get("yPos"));
        ChunkData chunk = new ChunkData(
                pos,
                dataVersion,
                minSection,
                sections.from(minSection),
                entities,
                tags,
                structural,
                notes == null ? Provenance.NONE : readNotes(notes));
        boolean lit = numbers.getOrDefault("isLightOn", 0L) != 0
                && !savedByMinestom
                && !litByPaper
                && sections.lightIsWhole();
        ChunkLight light = lit ? sections.light().resolve(chunk, hasSky) : null;
        if (light != null && checkStamp && lightStamp < LightStamp.CURRENT && LightStamp.isSuspect(chunk, light))
            light = null;
        return new Decoded.Finished(chunk, light, sections.light().hasSky());
    }

    private void readMember(int type, String key) {
        switch (key) {
            case "DataVersion", "xPos", "yPos", "zPos", "isLightOn" -> numbers.put(key, in.number(type, key));
            case "sections" -> sections.readList(type);
            case "block_entities" -> {
                for (int left = in.list(type, NbtType.COMPOUND, Limits.BLOCK_ENTITIES, key); left > 0; left--)
                    readEntity();
            }
            case "chunkyard" -> notes = Nbt.read(in, type);
            case "status" -> {
                in.skip(type);
                savedByMinestom = true;
            }
            case "starlight.light_version" -> {
                in.skip(type);
                litByPaper = true;
            }
            default -> {
                (ChunkData.RESERVED_KEYS.contains(key) ? structural : tags).put(key, Nbt.read(in, type));
                if (tags.size() > Limits.ROOT_KEYS)
                    throw new FormatException("it has more than the limit of " + Limits.ROOT_KEYS + " tags");
            }
        }
    }

    private int required(String key) {
        Long value = numbers.get(key);
        if (value == null) throw new FormatException("it has no " + key);
        return value.intValue();
    }

    private boolean isFinished() {
        Nbt status = structural.get("Status");
        if (status == null) throw new FormatException("it has no Status");
        NbtReader.expect(status.type(), NbtType.STRING, "Status");
        if (status.reader().utf().replace("minecraft:", "").equals("full")) return true;
        Nbt deepening = structural.get("below_zero_retrogen");
        return deepening != null
                && deepening.parse() instanceof CompoundBinaryTag pending
                && PLAYED_BEFORE_DEEPENING.contains(
                        pending.getString("target_status").replace("minecraft:", ""));
    }

    /** Splits a block entity's members into those that place it and its data, without parsing the data. */
    private void readEntity() {
        NbtReader entity = Nbt.read(in, NbtType.COMPOUND).reader();
        NbtWriter placing = new NbtWriter(80);
        NbtWriter data = new NbtWriter(entity.remaining());
        Map<String, Long> at = new HashMap<>();
        String id = null;
        for (int start = 0, type; (type = entity.u8()) != NbtType.END; start = entity.position()) {
            String key = entity.name();
            if (key.equals("x") || key.equals("y") || key.equals("z"))
                at.put(key, entity.number(type, "a block entity's " + key));
            else if (key.equals("id") && type == NbtType.STRING) id = entity.name();
            else entity.skip(type);
            (BlockEntity.RESERVED_KEYS.contains(key) ? placing : data).bytes(entity.array(), start, entity.position());
        }
        Long x = at.get("x"), y = at.get("y"), z = at.get("z");
        if (x == null || y == null || z == null) throw new FormatException("a block entity has no position");
        entities.put(
                Cells.block(x.intValue(), y.intValue(), z.intValue()),
                new BlockEntity(id, new Nbt(NbtType.COMPOUND, data.end().toArray()), placing.toArray()));
    }

    private Provenance readNotes(Nbt stored) {
        NbtReader.expect(stored.type(), NbtType.COMPOUND, "chunkyard");
        NbtReader note = stored.reader();
        long version = 0;
        int writer = 0;
        Map<Integer, BitSet> edited = null;
        for (int type; (type = note.u8()) != NbtType.END; ) {
            String key = note.utf();
            switch (key) {
                case "format" -> {
                    if (note.number(type, key) != ChunkEncoder.NOTES_FORMAT)
                        throw new FormatException("a newer Chunkyard wrote it");
                }
                case "version" -> version = note.number(type, key);
                case "writer" -> writer = (int) note.number(type, key);
                case "light" -> lightStamp = note.number(type, key);
                case "edited" -> edited = readEdited(note, type);
                case "handlerless" -> {
                    NbtReader.expect(type, NbtType.INT_ARRAY, key);
                    for (int left = note.i32(); left > 0; left--) {
                        entities.computeIfPresent(
                                note.i32(), (_, entity) -> new BlockEntity(null, entity.data(), null));
                    }
                }
                default -> note.skip(type);
            }
        }
        return new Provenance(version, writer, edited);
    }

    private static Map<Integer, BitSet> readEdited(NbtReader note, int type) {
        Map<Integer, BitSet> edited = new TreeMap<>();
        for (int left = note.list(type, NbtType.LONG_ARRAY, 256, "edited"); left > 0; left--) {
            long[] words = note.longArray();
            if (words.length == 0 || words.length > 65)
                throw new FormatException("its list of edited cells is malformed");
            edited.put((int) words[0], BitSet.valueOf(Arrays.copyOfRange(words, 1, words.length)));
        }
        return edited;
    }
}
