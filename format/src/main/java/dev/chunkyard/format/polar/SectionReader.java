package dev.chunkyard.format.polar;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Reads the sections of one file, and parses each of its names once. */
final class SectionReader {
    private final PolarInput in;
    private final int version;
    private final Palettes<BlockState> blocks =
            new Palettes<>(Paletted.BLOCKS, Paletted.BLOCKS, "block states", SectionReader::state);
    private final Palettes<String> biomes = new Palettes<>(Paletted.BIOMES, 512, "biomes", SectionReader::biome);

    SectionReader(PolarInput in, int version) {
        this.in = in;
        this.version = version;
    }

    SectionData read() throws IOException {
        if (in.bool()) return SectionData.EMPTY;
        var section = new SectionData(blocks.read(), biomes.read());
        if (version == 1) {
            if (in.bool()) in.discard(2 * ChunkLight.SECTION_BYTES);
        } else {
            skipLight();
            skipLight();
        }
        return section;
    }

    private void skipLight() throws IOException {
        int content = version >= 7 ? in.u8() : in.bool() ? Polar.LEVELS : Polar.NO_LIGHT;
        if (content > Polar.LEVELS) throw new FormatException("a section's light is of the unknown kind " + content);
        if (content == Polar.LEVELS) in.discard(ChunkLight.SECTION_BYTES);
    }

    private static BlockState state(String text) {
        return BlockState.parse(text.endsWith("[]") ? text.substring(0, text.length() - 2) : text);
    }

    private static String biome(String text) {
        return text.indexOf(':') < 0 ? "minecraft:" + text : text;
    }

    private final class Palettes<T> {
        private final int cells;
        private final int maxEntries;
        private final String things;
        private final Function<String, T> parser;

        /** Each name as a section that is full of it, which most sections are. */
        private final Map<String, Paletted<T>> seen = new HashMap<>();

        Palettes(int cells, int maxEntries, String things, Function<String, T> parser) {
            this.cells = cells;
            this.maxEntries = maxEntries;
            this.things = things;
            this.parser = parser;
        }

        Paletted<T> read() throws IOException {
            int size = in.count(maxEntries, "entries of a palette");
            if (size == 0) throw new FormatException("a palette is empty");
            if (size == 1) return readName();
            List<T> palette = new ArrayList<>(size);
            for (int i = 0; i < size; i++) palette.add(readName().get(0));
            long[] words = in.longArray(cells * Indices.MAX_BITS / 64, "words of a section's data");
            return Paletted.pack(palette, Indices.unpack(words, cells, size));
        }

        private Paletted<T> readName() throws IOException {
            String name = in.text(Polar.MAX_NAME_BYTES, "bytes of a name");
            Paletted<T> uniform = seen.get(name);
            if (uniform != null) return uniform;
            if (!Polar.isName(name))
                throw new FormatException("a palette of " + things + " holds something that is no name");
            if (seen.size() == Polar.MAX_NAMES)
                throw new FormatException("the map has more than the limit of " + Polar.MAX_NAMES + " " + things);
            uniform = Paletted.uniform(cells, parser.apply(name));
            seen.put(name, uniform);
            return uniform;
        }
    }
}
