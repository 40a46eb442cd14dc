package dev.chunkyard.format.polar;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.SectionData;
import java.util.Map;
import java.util.Set;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;

/** How a Polar map looks as chunks and tags, and the limits that it must keep beside those of {@link Limits}. */
public final class Polar {
    /** The key of the byte array tag that holds a chunk's or a world's user data. There is no tag for no bytes. */
    public static final String USER_DATA = "polar:user_data";

    /** The version that is written, and the newest that is read. */
    public static final int VERSION = 7;

    /** A whole map, inflated. */
    public static final int MAX_BYTES = 1 << 30;
    /** Chunks in a map. */
    public static final int MAX_CHUNKS = 1 << 20;
    /** Different block states in a map, and different biomes. */
    public static final int MAX_NAMES = 65_536;
    /** A block state with its properties, or a biome's name. */
    public static final int MAX_NAME_BYTES = 512;

    static final int NO_LIGHT = 0, DARK = 1, BRIGHT = 2, LEVELS = 3;

    private static final Set<String> DERIVED = Set.of("Status", "Heightmaps");

    private Polar() {}

    /** Whether a chunk is plain air in one biome, with no block entity, tag or user data. It reads only palettes. */
    public static boolean isVoid(ChunkData chunk) {
        if (!chunk.entities().isEmpty()
                || !chunk.tags().isEmpty()
                || !DERIVED.containsAll(chunk.structural().keySet())) return false;
        String biome = chunk.section(chunk.minSection()).biomes().get(0);
        for (SectionData section : chunk.sections()) {
            if (!isAirIn(biome, section) || !section.other().isEmpty()) return false;
        }
        return true;
    }

    static boolean isAirIn(String biome, SectionData section) {
        for (BlockState state : section.blocks().palette()) if (!state.equals(BlockState.AIR)) return false;
        for (String name : section.biomes().palette()) if (!name.equals(biome)) return false;
        return true;
    }

    /** Whether a text can be a block state or a biome: short, and printable ASCII as all the game's names are. */
    static boolean isName(String text) {
        return !text.isEmpty()
                && text.length() <= MAX_NAME_BYTES
                && text.chars().allMatch(c -> c >= ' ' && c <= '~');
    }

    static void checkSections(int minSection, int endSection) {
        if (minSection < Limits.MIN_SECTION || endSection > Limits.MAX_SECTION + 1 || endSection - minSection < 2) {
            throw new FormatException("sections " + minSection + " to " + (endSection - 1)
                    + " are no height of a map, which has two or more within " + Limits.MIN_SECTION + " to "
                    + Limits.MAX_SECTION);
        }
    }

    static Map<String, Nbt> tags(byte[] userData) {
        return userData.length == 0
                ? Map.of()
                : Map.of(USER_DATA, Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(userData)));
    }
}
