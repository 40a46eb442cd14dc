package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the {@code sections} list of one chunk. */
final class SectionDecoder {
    private final NbtReader in;
    private final TreeMap<Integer, SectionData> sections = new TreeMap<>();
    private final StoredLight light = new StoredLight();
    private final CellReader<BlockState> blockCells =
            new CellReader<>(Paletted.BLOCKS, NbtType.COMPOUND, BlockState::read);
    private final CellReader<String> biomeCells = new CellReader<>(Paletted.BIOMES, NbtType.STRING, NbtReader::name);
    private boolean listed;
    private boolean lightIsWhole = true;
    private int paletteEntries;

    SectionDecoder(NbtReader in) {
        this.in = in;
    }

    void readList(int type) {
        listed = true;
        for (int left = in.list(type, NbtType.COMPOUND, 256, "sections"); left > 0; left--) readSection();
    }

    boolean wereListed() {
        return listed;
    }

    /** The chunk's floor, which is {@code yPos} even where a writer left out the empty sections above it. */
    int lowest(@Nullable Long yPos) {
        if (!listed) throw new FormatException("it has no sections");
        long lowest = sections.isEmpty() ? Objects.requireNonNullElse(yPos, 0L) : sections.firstKey();
        return Math.clamp(yPos == null ? lowest : Math.min(lowest, yPos), Limits.MIN_SECTION, Limits.MAX_SECTION);
    }

    List<SectionData> from(int lowest) {
        List<SectionData> list = new ArrayList<>();
        int highest = sections.isEmpty() ? lowest : sections.lastKey();
        for (int y = lowest; y <= highest; y++) list.add(sections.getOrDefault(y, SectionData.OMITTED));
        return Collections.unmodifiableList(list);
    }

    StoredLight light() {
        return light;
    }

    boolean lightIsWhole() {
        return lightIsWhole;
    }

    private void readSection() {
        Integer y = null;
        Paletted<BlockState> blocks = null;
        Paletted<String> biomes = null;
        byte[] sky = null;
        byte[] block = null;
        Map<String, Nbt> other = Map.of();
        for (int type; (type = in.u8()) != NbtType.END; ) {
            String key = in.name();
            switch (key) {
                case "Y" -> y = Math.clamp(in.number(type, key), -1000, 1000);
                case "block_states" -> blocks = blockCells.read(type, key);
                case "biomes" -> biomes = biomeCells.read(type, key);
                case "SkyLight" -> sky = readLight(type);
                case "BlockLight" -> block = readLight(type);
                case "starlight.skylight_state", "starlight.blocklight_state" -> in.skip(type);
                default -> {
                    if (other.isEmpty()) other = new LinkedHashMap<>();
                    other.put(key, Nbt.read(in, type));
                    if (other.size() > 256) throw new FormatException("a section has more than the limit of 256 keys");
                }
            }
        }
        if (y == null) throw new FormatException("a section has no Y");
        boolean onlyLight = blocks == null && biomes == null;
        int margin = onlyLight ? 1 : 0;
        if (y < Limits.MIN_SECTION - margin || y > Limits.MAX_SECTION + margin)
            throw new FormatException("section " + y + " is out of range");
        light.put(y, sky, block);
        if (onlyLight) return;
        SectionData section = new SectionData(
                Objects.requireNonNullElse(blocks, SectionData.EMPTY.blocks()),
                Objects.requireNonNullElse(biomes, SectionData.EMPTY.biomes()),
                other);
        if (sections.put(y, section) != null) throw new FormatException("section " + y + " occurs twice");
    }

    /** Light can be computed again, so a bad array only makes the chunk unlit. */
    private byte @Nullable [] readLight(int type) {
        int start = in.position() + 4;
        in.skip(type);
        int end = in.position();
        if (type != NbtType.BYTE_ARRAY || end - start != ChunkLight.SECTION_BYTES) {
            lightIsWhole = false;
            return null;
        }
        if (Arrays.equals(in.array(), start, end, ChunkLight.BRIGHT, 0, end - start)) return ChunkLight.BRIGHT;
        if (Arrays.equals(in.array(), start, end, ChunkLight.DARK, 0, end - start)) return ChunkLight.DARK;
        return Arrays.copyOfRange(in.array(), start, end);
    }

    /** Reads the blocks or the biomes of each section. Most are uniform and spelt as in the section before, and share its value. */
    private final class CellReader<T> {
        private final int cells;
        private final int entryType;
        private final Function<NbtReader, T> entry;
        private @Nullable Paletted<T> last;
        private int lastStart;
        private int lastEnd;

        CellReader(int cells, int entryType, Function<NbtReader, T> entry) {
            this.cells = cells;
            this.entryType = entryType;
            this.entry = entry;
        }

        Paletted<T> read(int type, String name) {
            NbtReader.expect(type, NbtType.COMPOUND, name);
            if (last != null && last.bits() == 0 && in.skipRepeat(lastStart, lastEnd)) return last;
            lastStart = in.position();
            last = parse();
            lastEnd = in.position();
            return last;
        }

        private Paletted<T> parse() {
            List<T> palette = new ArrayList<>();
            long[] words = {};
            for (int member; (member = in.u8()) != NbtType.END; ) {
                String key = in.name();
                if (key.equals("palette")) {
                    int count = in.list(member, entryType, cells * 2, "a palette");
                    if (cells == Paletted.BLOCKS) paletteEntries += count;
                    if (paletteEntries > Limits.PALETTE_ENTRIES) {
                        throw new FormatException(
                                "it has more than the limit of " + Limits.PALETTE_ENTRIES + " palette entries");
                    }
                    palette.clear();
                    for (; count > 0; count--) palette.add(entry.apply(in));
                } else if (key.equals("data")) {
                    NbtReader.expect(member, NbtType.LONG_ARRAY, "a section's data");
                    words = in.longArray();
                } else {
                    in.skip(member);
                }
            }
            return Paletted.packed(cells, palette, words);
        }
    }
}
