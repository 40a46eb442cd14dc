package dev.chunkyard.format;

import java.util.Arrays;

/** How a block state treats light. States that treat it alike share one instance, and so one {@link #id()}. */
public final class Optics {
    /** Faces are numbered so that {@code face ^ 1} is the opposite one. */
    public static final int WEST = 0, EAST = 1, DOWN = 2, UP = 3, NORTH = 4, SOUTH = 5;

    private final int id;
    private final int emission;
    private final int opacity;
    private final boolean shaped;
    /** Four words for each face: the 16 by 16 squares that the block covers. */
    private final long[] faces;

    Optics(int id, int emission, int opacity, long[] faces) {
        this.id = id;
        this.emission = emission;
        this.opacity = opacity;
        this.faces = faces;
        this.shaped = Arrays.stream(faces).anyMatch(word -> word != 0);
    }

    public int id() {
        return id;
    }

    public int emission() {
        return emission;
    }

    /** The game's {@code lightBlock}, 0 to 15. */
    public int opacity() {
        return opacity;
    }

    /** Whether the block's shape covers any part of a face. */
    public boolean shaped() {
        return shaped;
    }

    /** Whether this block and the neighbour behind {@code face} together cover that face fully. */
    public boolean seals(int face, Optics neighbour) {
        for (int i = 0; i < 4; i++) {
            if ((faces[face * 4 + i] | neighbour.faces[(face ^ 1) * 4 + i]) != -1L) return false;
        }
        return true;
    }
}
