package dev.chunkyard.world;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionFolder;
import java.io.IOException;

/** One dimension of an open world. */
public final class Dimension {
    private final World world;
    private final String key;
    private final RegionFolder regions;
    private volatile boolean hasSky;

    Dimension(World world, String key, RegionFolder regions, boolean hasSky) {
        this.world = world;
        this.key = key;
        this.regions = regions;
        this.hasSky = hasSky;
    }

    public World world() {
        return world;
    }

    public String key() {
        return key;
    }

    public RegionFolder regions() {
        return regions;
    }

    public boolean hasSky() {
        return hasSky;
    }

    void setSky(boolean sky) {
        hasSky = sky;
    }

    void noteChunks() {
        world.noteChunks(this);
    }

    void checkRoom() throws IOException {
        world.checkRoomFor(this);
    }

    /** A chunk of this dimension, as a message names it. */
    public String describe(ChunkPos pos) {
        return "chunk " + pos + " of " + this;
    }

    @Override
    public String toString() {
        return world + (key.equals(Names.OVERWORLD) ? "" : " (" + key + ")");
    }
}
