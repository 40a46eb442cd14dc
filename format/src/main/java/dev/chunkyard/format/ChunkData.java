package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A finished chunk, without its light. Immutable: an edit makes a new one that shares the sections it left alone. A
 * chunk has its own height, and is air beyond it.
 *
 * @param sections from {@code minSection} upwards
 * @param entities by block cell (see {@link Cells})
 * @param tags the root keys that are not {@linkplain #RESERVED_KEYS reserved}
 * @param structural the game's root keys that we carry without reading
 */
public record ChunkData(
        ChunkPos pos,
        int dataVersion,
        int minSection,
        List<SectionData> sections,
        Map<Integer, BlockEntity> entities,
        Map<String, Nbt> tags,
        Map<String, Nbt> structural,
        Provenance provenance)
        implements ChunkContent {

    /** The root keys that are the game's or ours. They never appear as tags. */
    public static final Set<String> RESERVED_KEYS = Set.of(
            "DataVersion",
            "xPos",
            "yPos",
            "zPos",
            "Status",
            "status",
            "sections",
            "block_entities",
            "Heightmaps",
            "isLightOn",
            "LastUpdate",
            "InhabitedTime",
            "structures",
            "block_ticks",
            "fluid_ticks",
            "PostProcessing",
            "blending_data",
            "below_zero_retrogen",
            "UpgradeData",
            "CarvingMasks",
            "carving_mask",
            "starlight.light_version",
            "chunkyard");

    static final Nbt FULL = Nbt.string("minecraft:full");

    /** A new chunk of today's game version. */
    public static ChunkData of(ChunkPos pos, int minSection, List<SectionData> sections) {
        return of(pos, BlockTable.dataVersion(), minSection, sections, Map.of(), Map.of());
    }

    public static ChunkData of(
            ChunkPos pos,
            int dataVersion,
            int minSection,
            List<SectionData> sections,
            Map<Integer, BlockEntity> entities,
            Map<String, Nbt> tags) {
        return new ChunkData(
                pos, dataVersion, minSection, sections, entities, tags, Map.of("Status", FULL), Provenance.NONE);
    }

    @Override
    public int endSection() {
        return minSection + sections.size();
    }

    @Override
    public SectionData section(int y) {
        return y >= minSection && y < endSection() ? sections.get(y - minSection) : SectionData.EMPTY;
    }

    public BlockState block(int cell) {
        return section(cell >> 12).blocks().get(cell & 4095);
    }

    public long version() {
        return provenance.version();
    }

    /** This chunk as the first stored form of what a shard generated. */
    public ChunkData asGenerated() {
        return new ChunkData(
                pos,
                dataVersion,
                minSection,
                sections,
                entities,
                tags,
                Map.of("Status", FULL),
                new Provenance(0, 0, Map.of()));
    }

    /** This chunk with the edit's new values. It judges nothing: see {@link Merge}. */
    public ChunkData with(ChunkEdit edit) {
        return commit(edit, version(), 0);
    }

    /** As {@link #with}, noting the new version and the writer's game version. */
    public ChunkData commit(ChunkEdit edit, long version, int writer) {
        int min = minSection;
        List<SectionData> changed = new ArrayList<>(sections);
        for (ChunkEdit.SectionEdit section : edit.sections()) {
            for (; section.y() < min; min--) changed.addFirst(SectionData.OMITTED);
            while (section.y() >= min + changed.size()) changed.add(SectionData.OMITTED);
            SectionData old = changed.get(section.y() - min);
            changed.set(
                    section.y() - min,
                    new SectionData(
                            old.blocks().with(section.blocks()), old.biomes().with(section.biomes()), old.other()));
        }
        Map<String, Nbt> kept = structural;
        if (!edit.sections().isEmpty() && kept.containsKey("Heightmaps")) {
            kept = new LinkedHashMap<>(structural);
            kept.remove("Heightmaps");
        }
        return new ChunkData(
                pos,
                dataVersion,
                min,
                Collections.unmodifiableList(changed),
                Change.apply(entities, edit.entities()),
                Change.apply(tags, edit.tags()),
                kept,
                provenance.after(edit, version, writer));
    }

    /** About how much heap the chunk takes. */
    public long heapBytes() {
        long bytes = 500
                + Change.storedBytes(tags)
                + Change.storedBytes(structural)
                + 100L * (tags.size() + structural.size());
        for (SectionData section : sections)
            bytes += 200
                    + section.blocks().words().length * 8L
                    + section.blocks().palette().size() * 8L;
        for (BlockEntity entity : entities.values()) bytes += entity.storedBytes() + 130;
        return bytes;
    }

    /** Refuses a chunk that could not be read back once it is stored with its light. */
    public void checkLimits() {
        long bytes = (64 << 10) + Change.storedBytes(tags) + Change.storedBytes(structural);
        int paletteEntries = 0;
        for (SectionData section : sections) {
            bytes += 5000 + section.blocks().words().length * 8L + Change.storedBytes(section.other());
            for (BlockState state : section.blocks().palette()) bytes += state.storedBytes();
            for (String biome : section.biomes().palette()) bytes += 2 + 3L * biome.length();
            paletteEntries += section.blocks().palette().size();
        }
        for (BlockEntity entity : entities.values()) bytes += entity.storedBytes();
        check(bytes, Limits.CHUNK_BYTES, "bytes");
        check(paletteEntries, Limits.PALETTE_ENTRIES, "palette entries");
        check(entities.size(), Limits.BLOCK_ENTITIES, "block entities");
        check(tags.size(), Limits.ROOT_KEYS, "tags");
    }

    private static void check(long amount, int limit, String things) {
        if (amount > limit)
            throw new FormatException("it would hold " + amount + " " + things + ", over the limit of " + limit);
    }
}
