package dev.chunkyard.format;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A block with its properties, under today's name and with defaults filled in. Equality is on that normal form. A
 * state that was read remembers how it was spelt and is written back the same way, so an old chunk stays a chunk of its
 * own version.
 */
public final class BlockState {
    private static final Map<String, String> RENAMES =
            Map.of("minecraft:grass", "minecraft:short_grass", "minecraft:chain", "minecraft:iron_chain");

    /** Spellings seen lately, by hash. Races lose an entry at worst, since states are immutable. */
    private static final @Nullable BlockState[] SPELLINGS = new BlockState[1 << 15];

    public static final BlockState AIR = of("minecraft:air", Map.of());

    private final String name;
    private final SortedMap<String, String> properties;
    private final String text;
    private final boolean known;
    private final Optics optics;
    private final int facts;
    private final byte[] spelling;

    private BlockState(String givenName, Map<String, String> given, byte @Nullable [] spelling) {
        String qualified = givenName.indexOf(':') < 0 ? "minecraft:" + givenName : givenName;
        name = RENAMES.getOrDefault(qualified, qualified);
        SortedMap<String, String> all = new TreeMap<>(given);
        BlockTable.Kind kind = BlockTable.kind(name);
        known = kind != null;
        facts = kind != null
                ? kind.stateFacts()[fillDefaults(kind, all)]
                : requireNonNull(BlockTable.kind("minecraft:stone")).stateFacts()[0];
        optics = BlockTable.optics().get(facts >>> 16);
        properties = Collections.unmodifiableSortedMap(all);
        text = all.isEmpty()
                ? name
                : all.entrySet().stream().map(Object::toString).collect(Collectors.joining(",", name + "[", "]"));
        this.spelling = spelling != null ? spelling : spell();
    }

    public static BlockState of(String name, Map<String, String> properties) {
        return new BlockState(name, properties, null);
    }

    /** Reads the game's command syntax: {@code oak_slab[type=top]}. */
    public static BlockState parse(String text) {
        int bracket = text.indexOf('[');
        if (bracket < 0) return of(text, Map.of());
        if (!text.endsWith("]")) throw new FormatException("block '" + text + "' lacks its closing bracket");
        Map<String, String> properties = new HashMap<>();
        for (String pair : text.substring(bracket + 1, text.length() - 1).split(",", -1)) {
            String[] sides = pair.split("=", -1);
            if (sides.length != 2) throw new FormatException("'" + pair + "' in '" + text + "' is not name=value");
            properties.put(sides[0].strip(), sides[1].strip());
        }
        return of(text.substring(0, bracket), properties);
    }

    /** Reads one palette entry. */
    static BlockState read(NbtReader in) {
        int start = in.position();
        in.skip(NbtType.COMPOUND);
        int end = in.position();
        if (end - start > Limits.BLOCK_STATE_BYTES) {
            throw new FormatException("a palette entry is over the limit of " + Limits.BLOCK_STATE_BYTES + " bytes");
        }
        byte[] bytes = in.array();
        int slot = (int) Hashes.of(bytes, start, end) & (SPELLINGS.length - 1);
        for (int probe = 0; probe < 2; probe++) {
            BlockState seen = SPELLINGS[slot ^ probe];
            if (seen != null && Arrays.equals(seen.spelling, 0, seen.spelling.length, bytes, start, end)) return seen;
        }
        BlockState state = fromSpelling(Arrays.copyOfRange(bytes, start, end));
        SPELLINGS[slot ^ 1] = SPELLINGS[slot];
        SPELLINGS[slot] = state;
        return state;
    }

    private static BlockState fromSpelling(byte[] spelling) {
        NbtReader in = new NbtReader(spelling);
        String name = null;
        Map<String, String> properties = new HashMap<>();
        for (int type; (type = in.u8()) != NbtType.END; ) {
            String key = in.utf();
            if (key.equals("Name") && type == NbtType.STRING) {
                name = in.utf();
            } else if (key.equals("Properties") && type == NbtType.COMPOUND) {
                for (int valueType; (valueType = in.u8()) != NbtType.END; ) {
                    String property = in.utf();
                    if (valueType == NbtType.STRING) properties.put(property, in.utf());
                    else in.skip(valueType);
                }
            } else {
                in.skip(type);
            }
        }
        if (name == null) throw new FormatException("a palette entry has no Name");
        return new BlockState(name, properties, spelling);
    }

    /** Adds the missing properties, and returns the nearest state that the table has. */
    private static int fillDefaults(BlockTable.Kind kind, Map<String, String> properties) {
        int state = 0;
        int stride = 1;
        for (BlockTable.Property property : kind.properties().reversed()) {
            List<String> values = property.values();
            int fallback = kind.defaultState() / stride % values.size();
            int value = values.indexOf(properties.computeIfAbsent(property.name(), _ -> values.get(fallback)));
            state += stride * (value < 0 ? fallback : value);
            stride *= values.size();
        }
        return state;
    }

    private byte[] spell() {
        NbtWriter out = new NbtWriter(64);
        out.key(NbtType.STRING, "Name").utf(name);
        if (!properties.isEmpty()) {
            out.key(NbtType.COMPOUND, "Properties");
            properties.forEach((key, value) -> out.key(NbtType.STRING, key).utf(value));
            out.end();
        }
        return out.end().toArray();
    }

    void write(NbtWriter out) {
        out.bytes(spelling);
    }

    int storedBytes() {
        return spelling.length;
    }

    public String name() {
        return name;
    }

    public Map<String, String> properties() {
        return properties;
    }

    /** Whether the game has a block of this name. One that it lacks has the facts of stone. */
    public boolean known() {
        return known;
    }

    public Optics optics() {
        return optics;
    }

    public boolean isAir() {
        return (heightmapBits() & 1) == 0;
    }

    /** The colour on a map as 0xRRGGBB, or 0 for a block that maps look through. */
    public int mapColour() {
        return BlockTable.mapColour(facts & 0xFF);
    }

    int heightmapBits() {
        return (facts >> 8) & 0xFF;
    }

    /** The id that the game gives this block's block entity, or "" if it has none. */
    String entityType() {
        BlockTable.Kind kind = BlockTable.kind(name);
        return kind == null ? "" : kind.entityType();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof BlockState that && hashCode() == that.hashCode() && text.equals(that.text));
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
