package dev.chunkyard.format;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The game's blocks: their properties, defaults, light and heightmap facts. */
public final class BlockTable {
    record Property(String name, List<String> values) {}

    /** One block. A state's facts are packed as optics id (16 bits), heightmap bits (8) and map colour (8). */
    @SuppressWarnings("ArrayRecordComponent")
    record Kind(String entityType, List<Property> properties, int[] stateFacts, int defaultState) {}

    private static final BlockTable TABLE = read();

    private final int dataVersion;
    private final Map<String, Kind> kinds = new LinkedHashMap<>();
    private final List<Optics> optics = new ArrayList<>();
    private final int[] mapColours = new int[64];

    private BlockTable(DataInputStream in) throws IOException {
        dataVersion = in.readInt();
        for (int blocks = in.readShort(); blocks > 0; blocks--) kinds.put(in.readUTF(), readKind(in));
        for (int id = 0, count = in.readShort(); id < count; id++) {
            int emission = in.readByte();
            int opacity = in.readByte();
            long[] faces = new long[24];
            for (int i = 0; i < faces.length; i++) faces[i] = in.readLong();
            optics.add(new Optics(id, emission, opacity, faces));
        }
        for (int i = 0; i < mapColours.length; i++) mapColours[i] = in.readInt();
    }

    /** The game version that the table describes. */
    public static int dataVersion() {
        return TABLE.dataVersion;
    }

    /** The name of every block. */
    public static Set<String> names() {
        return Collections.unmodifiableSet(TABLE.kinds.keySet());
    }

    /** Every distinct way that a block treats light, by {@link Optics#id()}. */
    public static List<Optics> optics() {
        return Collections.unmodifiableList(TABLE.optics);
    }

    /** Whether the game has this block, and lets this property of it have this value. */
    public static boolean allows(String name, String property, String value) {
        return kind(name) instanceof Kind kind
                && kind.properties().stream()
                        .anyMatch(own ->
                                own.name().equals(property) && own.values().contains(value));
    }

    static @Nullable Kind kind(String name) {
        return TABLE.kinds.get(name);
    }

    static int mapColour(int id) {
        return TABLE.mapColours[id];
    }

    private static Kind readKind(DataInputStream in) throws IOException {
        String entityType = in.readUTF();
        List<Property> properties = new ArrayList<>();
        int states = 1;
        for (int left = in.readByte(); left > 0; left--) {
            String name = in.readUTF().intern();
            String[] values = new String[in.readByte()];
            for (int i = 0; i < values.length; i++) values[i] = in.readUTF().intern();
            properties.add(new Property(name, List.of(values)));
            states *= values.length;
        }
        int[] facts = new int[states];
        for (int i = 0; i < states; i++) facts[i] = in.readInt();
        return new Kind(entityType, List.copyOf(properties), facts, in.readShort());
    }

    private static BlockTable read() {
        try (InputStream in = requireNonNull(BlockTable.class.getResourceAsStream("blocks.bin"))) {
            return new BlockTable(new DataInputStream(new ByteArrayInputStream(in.readAllBytes())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
