package dev.chunkyard.region;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a region of 32 by 32 chunks lies. */
public record RegionPos(int x, int z) implements Comparable<RegionPos> {
    public static final int SLOTS = 1024;

    private static final Pattern FILE_NAME =
            Pattern.compile("r\\.(0|-?[1-9]\\d{0,4})\\.(0|-?[1-9]\\d{0,4})\\.(mca|void)");

    public static RegionPos of(ChunkPos chunk) {
        return new RegionPos(chunk.x() >> 5, chunk.z() >> 5);
    }

    /** The region that a file belongs to: its Anvil file, or its table of void chunks. */
    public static @Nullable RegionPos ofFileName(String name) {
        Matcher match = FILE_NAME.matcher(name);
        return match.matches()
                ? new RegionPos(Integer.parseInt(match.group(1)), Integer.parseInt(match.group(2)))
                : null;
    }

    public static int slot(ChunkPos chunk) {
        return ((chunk.z() & 31) << 5) | (chunk.x() & 31);
    }

    /** The file that holds a chunk too large for its region. */
    public static String externalName(ChunkPos chunk) {
        return "c." + chunk.x() + "." + chunk.z() + ".mcc";
    }

    public ChunkPos chunk(int slot) {
        return new ChunkPos(x * 32 + (slot & 31), z * 32 + (slot >> 5));
    }

    /** Whether some chunk of the region touches the area. */
    public boolean touches(Box area) {
        return area.sharesChunkWith(new Box(x << 9, 0, z << 9, (x << 9) + 511, 0, (z << 9) + 511));
    }

    public String fileName() {
        return "r." + x + "." + z + ".mca";
    }

    public String voidFileName() {
        return "r." + x + "." + z + ".void";
    }

    @Override
    public int compareTo(RegionPos other) {
        return z != other.z ? Integer.compare(z, other.z) : Integer.compare(x, other.x);
    }
}
