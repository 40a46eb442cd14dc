package dev.chunkyard.map;

/** What a tile shows. */
public enum Layer {
    /** The blocks seen from above. */
    TERRAIN,
    /** The block light on them, to lay over the terrain. */
    LIGHT
}
