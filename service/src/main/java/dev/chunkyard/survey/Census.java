package dev.chunkyard.survey;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.GameForm;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.format.VoidChunk;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the chunks of one dimension are, counted. */
public final class Census {
    /** What a chunk can be. A finished one may be several more. */
    public enum Count {
        FINISHED,
        UNFINISHED,
        DAMAGED,
        TOO_OLD,
        UNLIT,
        /** Written to by a shard whose game is newer than the chunk's version. */
        MIXED,
        /** Lit by the game, with sky light. */
        LIT_WITH_SKY,
        /** Lit by the game and not empty, but without sky light. */
        LIT_WITHOUT_SKY,
        /** Unlit, but with sky light of some writer's own. */
        UNLIT_WITH_SKY,
        /** With a biome of the nether at its floor. */
        NETHER_BIOME,
        /** Saved by a shard or rolled back. */
        EDITED,
        /** With a block entity that the game would drop for its id. */
        WITHOUT_GAME_IDS,
        /** With handlers that an export has put aside. */
        WITH_HANDLER_NOTES,
        /** Plain air, with no light but that of open space. */
        VOID,
        /** Saved by the game, whose editors may leave out sections, or of another height than those before it. */
        OF_UNSURE_HEIGHT,
        /** Not chunks, but the block entities in them. */
        BLOCK_ENTITIES
    }

    private static final int UNKNOWN_NAMES = 256;
    private static final int PROBLEMS = 10;
    private static final Set<String> NETHER_BIOMES = Set.of(
            "minecraft:nether_wastes",
            "minecraft:crimson_forest",
            "minecraft:warped_forest",
            "minecraft:soul_sand_valley",
            "minecraft:basalt_deltas");

    private final Map<Count, Long> counts = new EnumMap<>(Count.class);
    private final SortedMap<Integer, Long> versions = new TreeMap<>();
    private final SortedMap<String, Long> unknownBlocks = new TreeMap<>();
    private final SortedMap<ChunkPos, String> problems = new TreeMap<>();
    private final Map<Count, SortedMap<RegionPos, BitSet>> places = new EnumMap<>(Count.class);
    private @Nullable Box bounds;

    private Census() {}

    /** Reads every chunk of these dimensions. */
    public static SortedMap<String, Census> take(
            Background background, Map<String, ChunkSource> dimensions, ProgressListener progress) throws IOException {
        Sweep sweep = new Sweep(background, Box.EVERYWHERE, "Checking", progress);
        for (ChunkSource source : dimensions.values()) sweep.expect(source);
        SortedMap<String, Census> all = new TreeMap<>();
        for (var dimension : dimensions.entrySet()) {
            ChunkSource source = dimension.getValue();
            Census census = new Census();
            sweep.walk(
                    chunks -> {
                        sweep.map(chunks, pos -> {
                            census.add(pos, source.read(pos));
                            return pos;
                        });
                        return true;
                    },
                    source);
            all.put(dimension.getKey(), census);
        }
        return all;
    }

    public long count(Count what) {
        return counts.getOrDefault(what, 0L);
    }

    /** Finished and too old chunks, by DataVersion. */
    public SortedMap<Integer, Long> versions() {
        return Collections.unmodifiableSortedMap(versions);
    }

    /** For blocks that the game does not have, the chunks that hold them. */
    public SortedMap<String, Long> unknownBlocks() {
        return Collections.unmodifiableSortedMap(unknownBlocks);
    }

    /** What is wrong with the first few damaged chunks. */
    public List<String> problems() {
        return List.copyOf(problems.values());
    }

    /** The blocks that the finished chunks span. */
    public @Nullable Box bounds() {
        return bounds;
    }

    /** Whether the game lit the dimension under a sky, or null if no chunk shows it. */
    public @Nullable Boolean skyOfLight() {
        if (count(Count.LIT_WITH_SKY) > 0) return true;
        return count(Count.LIT_WITHOUT_SKY) > 0 ? Boolean.FALSE : null;
    }

    /** The chunks that are unlit, void, edited, without game ids or with handler notes, a region at a time. */
    public Iterable<List<ChunkPos>> chunks(Count what) {
        return () -> places.getOrDefault(what, Collections.emptySortedMap()).entrySet().stream()
                .map(region -> region.getValue().stream()
                        .mapToObj(region.getKey()::chunk)
                        .sorted()
                        .toList())
                .iterator();
    }

    private synchronized void add(ChunkPos pos, Decoded decoded) {
        switch (decoded) {
            case Decoded.Absent _ -> note(Count.UNFINISHED);
            case Decoded.TooOld(int dataVersion) -> {
                note(Count.TOO_OLD);
                versions.merge(dataVersion, 1L, Long::sum);
            }
            case Decoded.Damaged(String reason) -> {
                note(Count.DAMAGED);
                problems.put(pos, "chunk " + pos + ": " + Names.printable(reason));
                if (problems.size() > PROBLEMS) problems.pollLastEntry();
            }
            case Decoded.Finished finished -> {
                addBlocks(finished.chunk());
                addLight(finished);
                if (VoidChunk.of(finished.chunk(), finished.light()) != null) note(Count.VOID, pos);
            }
        }
    }

    private void addBlocks(ChunkData chunk) {
        note(Count.FINISHED);
        counts.merge(Count.BLOCK_ENTITIES, (long) chunk.entities().size(), Long::sum);
        versions.merge(chunk.dataVersion(), 1L, Long::sum);
        if (chunk.provenance().newestWriter() > chunk.dataVersion()) note(Count.MIXED);
        if (chunk.version() > 0) note(Count.EDITED, chunk.pos());
        if (GameForm.lacksGameIds(chunk)) note(Count.WITHOUT_GAME_IDS, chunk.pos());
        if (GameForm.hasHandlerNotes(chunk)) note(Count.WITH_HANDLER_NOTES, chunk.pos());
        if (NETHER_BIOMES.contains(chunk.section(chunk.minSection()).biomes().get(0))) note(Count.NETHER_BIOME);
        Set<String> unknown = new HashSet<>();
        for (SectionData section : chunk.sections()) {
            List<BlockState> palette = section.blocks().palette();
            if (palette.stream().allMatch(BlockState::known)) continue;
            for (short index : section.blocks().indices()) {
                if (!palette.get(index).known()) unknown.add(palette.get(index).name());
            }
        }
        for (String name : unknown) {
            if (unknownBlocks.size() < UNKNOWN_NAMES || unknownBlocks.containsKey(name))
                unknownBlocks.merge(name, 1L, Long::sum);
        }
        int x = chunk.pos().x() * 16;
        int z = chunk.pos().z() * 16;
        Box own = new Box(x, chunk.minSection() * 16, z, x + 15, chunk.endSection() * 16 - 1, z + 15);
        if (chunk.structural().containsKey("LastUpdate")
                || (bounds != null && (bounds.minY() != own.minY() || bounds.maxY() != own.maxY())))
            note(Count.OF_UNSURE_HEIGHT);
        bounds = bounds == null ? own : bounds.span(own);
    }

    private void addLight(Decoded.Finished finished) {
        if (finished.light() == null) {
            note(Count.UNLIT, finished.chunk().pos());
            if (finished.storesSky()) note(Count.UNLIT_WITH_SKY);
        } else if (finished.storesSky()) {
            note(Count.LIT_WITH_SKY);
        } else if (!finished.chunk().sections().stream().allMatch(SectionData::isAir)) {
            note(Count.LIT_WITHOUT_SKY);
        }
    }

    private void note(Count what, ChunkPos pos) {
        note(what);
        places.computeIfAbsent(what, _ -> new TreeMap<>())
                .computeIfAbsent(RegionPos.of(pos), _ -> new BitSet())
                .set(RegionPos.slot(pos));
    }

    private void note(Count what) {
        counts.merge(what, 1L, Long::sum);
    }
}
