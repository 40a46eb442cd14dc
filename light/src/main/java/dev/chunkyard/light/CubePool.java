package dev.chunkyard.light;

import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.SectionData;
import java.util.ArrayList;
import java.util.List;

/** An engine's cubes, about 8 KiB each. Those in use are the first {@link #used()}. */
final class CubePool {
    /** Enough for a square of chunks of natural terrain and its ring. */
    private static final int KEPT = 1024;

    private final List<Cube> cubes = new ArrayList<>();
    private final Cube wall = new Cube();
    private final byte[] buffer = new byte[ChunkLight.SECTION_BYTES];
    private int used;

    /** A cube that is never counted as used, so that no work in it is ever done. */
    Cube wall() {
        return wall;
    }

    /** Room to pack one section. */
    byte[] buffer() {
        return buffer;
    }

    Cube take() {
        if (used == cubes.size()) cubes.add(new Cube());
        return cubes.get(used++);
    }

    int used() {
        return used;
    }

    Cube get(int index) {
        return cubes.get(index);
    }

    /** Takes every cube back, and lets go of the chunks that they refer to. */
    void release() {
        for (; used > 0; used--) {
            Cube cube = cubes.get(used - 1);
            cube.reset(null, 0, SectionData.EMPTY.blocks(), ChunkLight.DARK);
            cube.clearWork();
        }
    }

    /** As {@link #release}, and gives up the memory that only an unusual run needs. */
    void shrink() {
        release();
        if (cubes.size() > KEPT) cubes.subList(KEPT, cubes.size()).clear();
    }
}
