package dev.chunkyard.light;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Optics;
import dev.chunkyard.format.Paletted;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of the world that one run works in, for one kind of light at a time. Chunks are read, and sections become
 * cubes, only when light reaches them. Everything outside is one dark, opaque cube: the wall.
 *
 * <p>A run is <em>spoilt</em> when it needs too many cubes, or meets stored light that it cannot build on. It then
 * finds only the wall and soon ends, and its results must be dropped.
 */
final class Workspace {
    private static final Paletted<BlockState> SOLID = Paletted.uniform(Paletted.BLOCKS, BlockState.parse("stone"));

    /** About 18 MiB, and enough for one chunk of the greatest height with its ring. */
    private static final int MAX_CUBES = 9 * 256;

    private final CubePool pool;
    private final Cube wall;
    private final LightView view;
    private final boolean hasSky;
    private final Set<ChunkPos> scope;
    private final Set<ChunkPos> wanted;
    private final Set<ChunkPos> fresh;
    private final int minSection;
    private final int height;
    private final Map<ChunkPos, Optional<Pillar>> pillars = new HashMap<>();
    private boolean sky;
    private boolean spoilt;

    /**
     * The chunks of a run.
     *
     * @param scope those that may be read
     * @param wanted those whose light is kept
     * @param fresh those that start without light; if there are others, all must be of the same height
     * @param minSection the lowest section of blocks
     * @param endSection the section above the highest of blocks
     */
    record Extent(Set<ChunkPos> scope, Set<ChunkPos> wanted, Set<ChunkPos> fresh, int minSection, int endSection) {}

    Workspace(CubePool pool, LightView view, boolean hasSky, Extent extent) {
        this.pool = pool;
        this.view = view;
        this.hasSky = hasSky;
        scope = extent.scope();
        wanted = extent.wanted();
        fresh = extent.fresh();
        minSection = extent.minSection() - 1;
        height = extent.endSection() + 1 - minSection;
        wall = pool.wall();
        wall.reset(null, 0, SOLID, ChunkLight.DARK);
        Arrays.fill(wall.neighbours, wall);
    }

    /** Drops all cubes, and turns to sky or block light. */
    void begin(boolean sky) {
        this.sky = sky;
        for (int i = 0; i < pool.used(); i++) {
            Cube cube = pool.get(i);
            requireNonNull(cube.pillar).cubes[cube.section - minSection] = 0;
        }
        pool.release();
    }

    boolean isSky() {
        return sky;
    }

    boolean isSpoilt() {
        return spoilt;
    }

    int minSection() {
        return minSection;
    }

    int endSection() {
        return minSection + height;
    }

    /** The cubes so far. Their number grows while light spreads. */
    CubePool cubes() {
        return pool;
    }

    @Nullable
    Pillar pillar(ChunkPos pos) {
        return pillars.computeIfAbsent(pos, this::read).orElse(null);
    }

    private Optional<Pillar> read(ChunkPos pos) {
        LightView.Column column = !spoilt && scope.contains(pos) ? view.at(pos) : null;
        if (column == null) return Optional.empty();
        ChunkData blocks = column.blocks();
        ChunkLight start = null;
        if (!fresh.contains(pos)) {
            start = column.light();
            spoilt |= start == null || !Pillar.fits(start, blocks, hasSky);
        }
        // Light crosses the air beyond a short chunk, and is not stored there.
        spoilt |= fresh.size() < scope.size()
                && (blocks.minSection() != minSection + 1 || blocks.endSection() != endSection() - 1);
        return spoilt ? Optional.empty() : Optional.of(new Pillar(pos, column, start, Reach.of(pos, wanted), height));
    }

    List<Pillar> freshPillars() {
        return fresh.stream()
                .sorted()
                .map(this::pillar)
                .filter(Objects::nonNull)
                .toList();
    }

    Cube cube(@Nullable Pillar pillar, int section) {
        if (pillar == null || section < minSection || section >= endSection()) return wall;
        int known = pillar.cubes[section - minSection];
        if (known != 0) return pool.get(known - 1);
        spoilt |= pool.used() >= Math.max(MAX_CUBES, 9 * height);
        if (spoilt) return wall;
        Cube cube = pool.take();
        cube.reset(pillar, section, pillar.blocks.section(section).blocks(), pillar.initial(sky, section));
        pillar.cubes[section - minSection] = pool.used();
        return cube;
    }

    Cube neighbour(Cube cube, int face) {
        Cube known = cube.neighbours[face];
        return known != null ? known : link(cube, face);
    }

    private Cube link(Cube cube, int face) {
        Pillar pillar = requireNonNull(cube.pillar);
        Cube found = switch (face) {
            case Optics.DOWN -> cube(pillar, cube.section - 1);
            case Optics.UP -> cube(pillar, cube.section + 1);
            default -> cube(pillar(pillar.beside(face)), cube.section);
        };
        cube.neighbours[face] = found;
        return found;
    }

    /** Hands the levels that changed in the wanted chunks to their pillars. */
    void keep() {
        byte[] levels = pool.buffer();
        boolean changedUnderneath = false;
        for (int i = 0; i < pool.used(); i++) {
            Cube cube = pool.get(i);
            Pillar pillar = requireNonNull(cube.pillar);
            if (!cube.isChanged() || !wanted.contains(pillar.pos)) continue;
            cube.pack(levels);
            pillar.keep(sky, cube.section, levels);
            changedUnderneath |= sky && cube.section == minSection;
        }
        // Light above and below the stored sections may enter a neighbour of another height: sky light that falls
        // out of the bottom, and any for which a new chunk opens a way. Reading such a neighbour spoils the run.
        if (changedUnderneath || !fresh.isEmpty()) scope.forEach(this::pillar);
    }

    /** Adds the light of each wanted chunk that was read, if it is new. */
    void collect(Map<ChunkPos, ChunkLight> results) {
        pillars.forEach((pos, pillar) -> {
            if (wanted.contains(pos)) pillar.map(p -> p.result(hasSky)).ifPresent(light -> results.put(pos, light));
        });
    }
}
