package dev.chunkyard.client;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.Nbt;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.block.Block;
import org.jspecify.annotations.Nullable;

/**
 * Puts stored values into a live chunk, sparing every cell that holds an unsaved edit. A spared cell keeps its old
 * baseline, so that its save is judged against what the game saw. Needs the chunk's write lock.
 */
final class Adoption {
    private final Chunk chunk;
    private final Biomes biomes;
    private final ChunkData stored;
    private final Fingerprint live;
    private final boolean sparing;
    private final ChunkEdit.Builder moved = ChunkEdit.builder();
    private final Map<Integer, int[]> biomeIds = new HashMap<>();
    private final Map<BlockVec, Block> blocks = new LinkedHashMap<>();
    private final Set<String> tags = new TreeSet<>();
    private Fingerprint seen;
    private boolean spared;

    /** Changes {@code seen}. Without {@code sparing}, stored values always win. */
    Adoption(Chunk chunk, ChunkData stored, Fingerprint seen, Biomes biomes, boolean sparing) {
        this.chunk = chunk;
        this.stored = stored;
        this.seen = seen;
        this.biomes = biomes;
        this.sparing = sparing;
        this.live = Fingerprint.of(chunk);
    }

    /** Takes the new values of an edit, and returns the change of the baseline. */
    ChunkEdit apply(ChunkEdit edit) {
        edit.forEachBlock(
                (cell, _, state) -> adoptBlock(cell, state, edit.entity(cell).after()));
        edit.forEachBiome((cell, _, biome) -> adoptBiome(cell, biome));
        biomeIds.forEach((y, ids) -> Palettes.fill(
                chunk.getSection(y).biomePalette(), Palettes.pack(ids.length, cell -> ids[cell]), Integer::intValue));
        Set<String> unsaved = edit.tags().isEmpty() || !sparing ? Set.of() : Tags.changedKeys(seen.tags(), live.tags());
        edit.tags().forEach((key, change) -> adoptTag(key, change.after(), unsaved.contains(key)));
        if (!blocks.isEmpty() || !biomeIds.isEmpty()) chunk.invalidate();
        return moved.build();
    }

    Fingerprint seen() {
        return seen;
    }

    boolean sparedAny() {
        return spared;
    }

    Shown shown() {
        return new Shown(blocks, !biomeIds.isEmpty(), tags);
    }

    private void adoptBlock(int cell, BlockState state, @Nullable BlockEntity entity) {
        BlockState before = stored.block(cell);
        BlockEntity entityBefore = stored.entities().get(cell);
        if (state.equals(before) && Objects.equals(entity, entityBefore)) return;
        if (Chunks.holds(chunk, cell >> 12)) {
            if (sparing
                    && (Chunks.stateId(chunk, cell) != Blocks.id(before)
                            || !Objects.equals(
                                    live.entries().get(cell), seen.entries().get(cell)))) {
                spared = true;
                return;
            }
            Block block = Blocks.block(state, entity);
            BlockVec position = new BlockVec(
                    Cells.worldX(stored.pos(), cell), Cells.worldY(cell), Cells.worldZ(stored.pos(), cell));
            MinestomInternals.setQuietly(chunk, position.blockX(), position.blockY(), position.blockZ(), block);
            blocks.put(position, block);
            if (MinestomInternals.isEntry(block)) seen.entries().put(cell, block);
            else seen.entries().remove(cell);
            seen.sections()[(cell >> 12) - chunk.getMinSection()] = Fingerprint.UNSURE;
        }
        moved.block(cell, before, state, entityBefore, entity);
    }

    private void adoptBiome(int cell, String biome) {
        int y = cell >> 6;
        String before = stored.section(y).biomes().get(cell & 63);
        if (biome.equals(before)) return;
        if (Chunks.holds(chunk, y)) {
            int[] ids = biomeIds.computeIfAbsent(
                    y, _ -> Palettes.ids(chunk.getSection(y).biomePalette()));
            if (sparing && ids[cell & 63] != biomes.id(before)) {
                spared = true;
                return;
            }
            ids[cell & 63] = biomes.id(biome);
            seen.sections()[y - chunk.getMinSection()] = Fingerprint.UNSURE;
        }
        moved.biome(cell, before, biome);
    }

    private void adoptTag(String key, @Nullable Nbt value, boolean unsaved) {
        if (Objects.equals(value, stored.tags().get(key))) return;
        if (unsaved) {
            spared = true;
            return;
        }
        seen = new Fingerprint(seen.sections(), seen.entries(), Tags.set(chunk.tagHandler(), seen.tags(), key, value));
        tags.add(key);
        moved.tag(key, stored.tags().get(key), value);
    }
}
