package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Regions;
import java.io.IOException;

/** Tells from the game's own light whether a dimension has a sky, since a bare region folder does not say. */
public final class SkyProbe {
    private static final int SKYLESS_CHUNKS_NEEDED = 16;
    private static final int CHUNKS_READ_AT_MOST = 4096;

    private SkyProbe() {}

    /** Where no chunk shows it, only the nether has no sky. A region that cannot be read fails only such a guess. */
    public static boolean hasSky(Volume volume, Regions regions, RegionFolder folder, String dimension)
            throws IOException {
        int read = 0;
        int skyless = 0;
        IOException unreadable = null;
        for (RegionPos pos : folder.list(volume)) {
            if (read >= CHUNKS_READ_AT_MOST) break;
            try (RegionFile region = regions.borrow(folder, pos)) {
                for (ChunkPos chunk : region.chunks()) {
                    if (!(region.read(chunk).bytes() instanceof Payload payload)) continue;
                    if (ChunkDecoder.decode(payload, chunk, false) instanceof Decoded.Finished found
                            && found.light() != null) {
                        if (found.storesSky()) return true;
                        if (!found.chunk().sections().stream().allMatch(SectionData::isAir)) skyless++;
                    }
                    if (skyless == SKYLESS_CHUNKS_NEEDED) return false;
                    if (++read == CHUNKS_READ_AT_MOST) break;
                }
            } catch (IOException e) {
                unreadable = e;
            }
        }
        if (unreadable != null) throw unreadable;
        return skyless == 0 && byName(dimension);
    }

    public static boolean byName(String dimension) {
        return !dimension.equals(Names.NETHER);
    }
}
