package dev.chunkyard.light;

import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.Optics;
import java.util.List;

/** One kind of light in one run: finds where it must start or be put out, and floods it. */
final class LightPass {
    private static final int[] SIDES = {Optics.WEST, Optics.EAST, Optics.NORTH, Optics.SOUTH};

    private final Workspace space;
    private final Flood flood;
    private final boolean sky;

    private LightPass(Workspace space) {
        this.space = space;
        flood = new Flood(space);
        sky = space.isSky();
    }

    static void run(Workspace space, boolean sky, List<SectionChange> edits) {
        space.begin(sky);
        var pass = new LightPass(space);
        if (!edits.isEmpty()) pass.undo(edits);
        for (Pillar pillar : space.freshPillars()) {
            if (sky) pass.seedSky(pillar);
            else pass.seedEmitters(pillar);
            pass.seedSides(pillar);
        }
        pass.flood.brighten();
        if (!space.isSpoilt()) space.keep();
    }

    /** Puts out the light that the edits may have cut off, and seeds what can replace it. */
    private void undo(List<SectionChange> edits) {
        forEachStrip(edits, (edit, cube, strip) -> {
            cube.seed(strip, edit.darker(sky, strip));
            if (sky) flood.seedFallen(cube, strip, edit.darker(sky, strip));
        });
        flood.darken();
        forEachStrip(edits, (edit, cube, strip) -> {
            cube.disturb(strip, edit.changed(sky, strip));
            flood.offerAround(cube, strip, edit.changed(sky, strip), 0);
        });
        flood.disturbOffered();
        for (int i = 0; i < space.cubes().used(); i++) reseed(space.cubes().get(i));
        if (!sky) return;
        forEachStrip(edits, (edit, cube, strip) -> {
            flood.fall(flood.above(cube, strip), (strip + Strips.PER_LAYER) & 63, edit.changed(true, strip));
            flood.fall(cube, strip, edit.changed(true, strip));
        });
    }

    private void reseed(Cube cube) {
        for (long strips = cube.disturbedStrips(); strips != 0; strips &= strips - 1) {
            int strip = Long.numberOfTrailingZeros(strips);
            if (!sky) cube.emit(strip, cube.disturbed(strip));
            cube.seed(strip, cube.disturbed(strip));
        }
    }

    private void seedSky(Pillar pillar) {
        if (pillar.openFrom() <= space.minSection()) return;
        Cube lowestOpen = space.cube(pillar, pillar.openFrom());
        for (int strip = 0; strip < Strips.PER_LAYER; strip++) {
            lowestOpen.seed(strip, Strips.ALL, 15);
            flood.fall(lowestOpen, strip, Strips.ALL);
        }
    }

    private void seedEmitters(Pillar pillar) {
        for (int section = pillar.blocks.minSection(); section < pillar.blocks.endSection(); section++) {
            long strips =
                    BlockMasks.stripsWithEmitters(pillar.blocks.section(section).blocks());
            for (; strips != 0; strips &= strips - 1) {
                space.cube(pillar, section).emit(Long.numberOfTrailingZeros(strips), Strips.ALL);
            }
        }
    }

    /** Lets the light that is there from the start cross between a fresh chunk and its neighbours. */
    private void seedSides(Pillar pillar) {
        for (int face : SIDES) {
            Pillar other = space.pillar(pillar.beside(face));
            if (other == null) continue;
            if (sky) seedSide(pillar, face, other);
            if (!other.isFresh()) seedSide(other, face ^ 1, pillar);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void seedSide(Pillar from, int face, Pillar to) {
        for (int section = space.minSection(); section < space.endSection(); section++) {
            if (from.initial(sky, section) == ChunkLight.DARK) continue;
            if (to.initial(sky, section) == ChunkLight.BRIGHT) continue;
            Cube cube = space.cube(from, section);
            switch (face) {
                case Optics.WEST -> seedEdges(cube, 0, 1, Strips.WEST);
                case Optics.EAST -> seedEdges(cube, 0, 1, Strips.EAST);
                case Optics.NORTH -> seedEdges(cube, 0, Strips.PER_LAYER, Strips.NORTH);
                default -> seedEdges(cube, Strips.PER_LAYER - 1, Strips.PER_LAYER, Strips.SOUTH);
            }
        }
    }

    private static void seedEdges(Cube cube, int firstStrip, int step, long edge) {
        for (int strip = firstStrip; strip < Strips.COUNT; strip += step) cube.seed(strip, edge);
    }

    private interface StripVisitor {
        void visit(SectionChange edit, Cube cube, int strip);
    }

    private void forEachStrip(List<SectionChange> edits, StripVisitor visitor) {
        for (SectionChange edit : edits) {
            for (long strips = edit.strips(sky); strips != 0; strips &= strips - 1) {
                visitor.visit(
                        edit, space.cube(space.pillar(edit.pos), edit.section), Long.numberOfTrailingZeros(strips));
            }
        }
    }
}
