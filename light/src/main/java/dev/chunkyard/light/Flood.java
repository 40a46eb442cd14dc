package dev.chunkyard.light;

import static dev.chunkyard.format.Optics.DOWN;
import static dev.chunkyard.format.Optics.EAST;
import static dev.chunkyard.format.Optics.NORTH;
import static dev.chunkyard.format.Optics.SOUTH;
import static dev.chunkyard.format.Optics.UP;
import static dev.chunkyard.format.Optics.WEST;
import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Optics;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Moves light through a workspace, 64 cells at a time. Every step costs one level, so the whole workspace is done one
 * level after another from 15 down, and a cell is written once. Only shaped blocks are looked at one by one.
 */
final class Flood {
    /** For each face: the step to the next cell, and the bits of a cell's number that the step changes. */
    private static final int[] STEP = {-1, 1, -256, 256, -16, 16}, AXIS = {15, 15, 3840, 3840, 240, 240};

    private static final int TOP_LAYER = Strips.COUNT - Strips.PER_LAYER;

    /** By optics id, a bit for each face that the block covers by itself. */
    private static final int[] COVERED_FACES = BlockTable.optics().stream()
            .mapToInt(optics -> IntStream.range(0, 6)
                    .map(face -> optics.seals(face, BlockState.AIR.optics()) ? 1 << face : 0)
                    .sum())
            .toArray();

    private final long[] open = new long[6];
    private final Workspace space;
    private final CubePool cubes;

    Flood(Workspace space) {
        this.space = space;
        cubes = space.cubes();
    }

    /** Spreads the light of all seeds. */
    void brighten() {
        for (int level = 15; level > 0; level--) {
            for (int i = 0; i < cubes.used(); i++) {
                Cube cube = cubes.get(i);
                long seeded = cube.takeSeedStrips(level);
                long strips = seeded | cube.takeOfferStrips(level);
                if (strips != 0) brighten(cube, strips, seeded, level);
            }
        }
    }

    private void brighten(Cube cube, long strips, long seeded, int level) {
        Reach reach = requireNonNull(cube.pillar).reach;
        for (; strips != 0; strips &= strips - 1) {
            int strip = Long.numberOfTrailingZeros(strips);
            long near = reach.cells(strip, level);
            long offered = cube.takeOffers(strip, level) & near;
            long seeds = ((seeded >>> strip) & 1) == 0 ? 0 : cube.seeds(strip) & near;
            if ((offered | seeds) == 0) continue;
            cube.load(strip);
            long shaped = cube.blocks.shaped(strip);
            long lit = offered & ~cube.blocks.opaque(strip) & cube.cellsBelow(strip, level);
            if ((lit & shaped) != 0) lit &= ~sealedOff(cube, strip, lit & shaped, level);
            if (lit != 0) cube.set(strip, lit, level);
            if (seeds != 0) lit |= seeds & cube.cellsAt(strip, level);
            if (lit == 0 || level == 1) continue;
            if ((lit & shaped) == 0) offerAround(cube, strip, lit, level - 1);
            else offerThroughShapes(cube, strip, lit, level - 1);
        }
    }

    /**
     * Puts out all seeds, and every cell that may have had its light from one: a neighbour that is one level lower.
     * Those cells and the ones around them are left disturbed, or offered level 0.
     */
    void darken() {
        for (int level = 15; level > 0; level--) {
            for (int i = 0; i < cubes.used(); i++) {
                Cube cube = cubes.get(i);
                darken(cube, cube.takeSeedStrips(level) | cube.takeOfferStrips(level), level);
            }
        }
    }

    /** Disturbs the cells that were offered level 0, which puts nothing out. */
    void disturbOffered() {
        for (int i = 0; i < cubes.used(); i++) {
            Cube cube = cubes.get(i);
            for (long strips = cube.takeOfferStrips(0); strips != 0; strips &= strips - 1) {
                int strip = Long.numberOfTrailingZeros(strips);
                cube.disturb(strip, cube.takeOffers(strip, 0));
            }
        }
    }

    private void darken(Cube cube, long strips, int level) {
        for (; strips != 0; strips &= strips - 1) {
            int strip = Long.numberOfTrailingZeros(strips);
            cube.load(strip);
            long reached = cube.takeOffers(strip, level) | cube.seeds(strip);
            cube.disturb(strip, reached);
            long out = reached & cube.cellsAt(strip, level);
            if (out == 0) continue;
            cube.set(strip, out, 0);
            offerAround(cube, strip, out, level - 1);
        }
    }

    /** Lets full sky light fall from those of these cells that have it, and makes seeds of the cells that gain it. */
    void fall(Cube cube, int strip, long cells) {
        cube.load(strip);
        for (long falling = cells & cube.cellsAt(strip, 15); falling != 0; ) {
            Cube lower = below(cube, strip);
            int next = (strip - Strips.PER_LAYER) & 63;
            lower.load(next);
            falling &= ~lower.blocks.dimming(next) & ~lower.cellsAt(next, 15);
            long shaped = falling & (cube.blocks.shaped(strip) | lower.blocks.shaped(next));
            for (; shaped != 0; shaped &= shaped - 1) {
                int bit = Long.numberOfTrailingZeros(shaped);
                Optics from = cube.blocks.optics(Strips.cell(strip, bit));
                if (from.seals(DOWN, lower.blocks.optics(Strips.cell(next, bit)))) falling &= ~(1L << bit);
            }
            if (falling == 0) return;
            lower.set(next, falling, 15);
            lower.seed(next, falling, 15);
            cube = lower;
            strip = next;
        }
    }

    /** Makes seeds of the full sky light that has fallen through these cells. */
    void seedFallen(Cube cube, int strip, long cells) {
        for (long fallen = cells & cube.cellsAt(strip, 15); fallen != 0; ) {
            cube = below(cube, strip);
            strip = (strip - Strips.PER_LAYER) & 63;
            cube.load(strip);
            fallen &= cube.cellsAt(strip, 15) & ~cube.seeds(strip);
            cube.seed(strip, fallen, 15);
        }
    }

    /** The cube that holds the layer over a strip. */
    Cube above(Cube cube, int strip) {
        return strip < TOP_LAYER ? cube : space.neighbour(cube, UP);
    }

    private Cube below(Cube cube, int strip) {
        return strip >= Strips.PER_LAYER ? cube : space.neighbour(cube, DOWN);
    }

    /** Offers a level to all six neighbours of these cells. */
    void offerAround(Cube cube, int strip, long cells, int level) {
        offer(cube, strip, level, cells, cells, cells, cells, cells, cells);
    }

    /** Offers a level to the neighbours, given the cells that light leaves through each face. */
    private void offer(
            Cube cube, int strip, int level, long west, long east, long down, long up, long north, long south) {
        long within = (west >>> 4) | (east << 4) | ((north & ~Strips.NORTH) >>> 1) | ((south & ~Strips.SOUTH) << 1);
        cube.offer(strip, within, level);
        below(cube, strip).offer((strip - Strips.PER_LAYER) & 63, down, level);
        above(cube, strip).offer((strip + Strips.PER_LAYER) & 63, up, level);
        if ((west & Strips.WEST) != 0) space.neighbour(cube, WEST).offer(strip, west << 60, level);
        if ((east & Strips.EAST) != 0) space.neighbour(cube, EAST).offer(strip, east >>> 60, level);
        if ((north & Strips.NORTH) != 0) {
            Cube to = (strip & 3) > 0 ? cube : space.neighbour(cube, NORTH);
            to.offer((strip & ~3) | ((strip - 1) & 3), (north & Strips.NORTH) << 3, level);
        }
        if ((south & Strips.SOUTH) != 0) {
            Cube to = (strip & 3) < 3 ? cube : space.neighbour(cube, SOUTH);
            to.offer((strip & ~3) | ((strip + 1) & 3), (south & Strips.SOUTH) >>> 3, level);
        }
    }

    /** Holds light back at the faces that a block covers alone. {@link #sealedOff} sees to those that take two. */
    private void offerThroughShapes(Cube cube, int strip, long cells, int level) {
        Arrays.fill(open, cells);
        for (long shaped = cells & cube.blocks.shaped(strip); shaped != 0; shaped &= shaped - 1) {
            int bit = Long.numberOfTrailingZeros(shaped);
            int covered =
                    COVERED_FACES[cube.blocks.optics(Strips.cell(strip, bit)).id()];
            for (; covered != 0; covered &= covered - 1) open[Integer.numberOfTrailingZeros(covered)] ^= 1L << bit;
        }
        offer(cube, strip, level, open[WEST], open[EAST], open[DOWN], open[UP], open[NORTH], open[SOUTH]);
    }

    /** Those of these shaped cells that have no open face towards a cell brighter than {@code level}. */
    private long sealedOff(Cube cube, int strip, long cells, int level) {
        long sealed = 0;
        for (; cells != 0; cells &= cells - 1) {
            int bit = Long.numberOfTrailingZeros(cells);
            if (!receives(cube, Strips.cell(strip, bit), level)) sealed |= 1L << bit;
        }
        return sealed;
    }

    private boolean receives(Cube cube, int cell, int level) {
        Optics optics = cube.blocks.optics(cell);
        for (int face = 0; face < 6; face++) {
            boolean atEdge = (cell & AXIS[face]) == (face & 1) * AXIS[face];
            Cube other = atEdge ? space.neighbour(cube, face) : cube;
            int next = atEdge ? cell ^ AXIS[face] : cell + STEP[face];
            if (other.level(next) > level && !optics.seals(face, other.blocks.optics(next))) return true;
        }
        return false;
    }
}
