package dev.chunkyard.client.internal.minestom;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.CellChanges;
import dev.chunkyard.format.ChunkEdit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.palette.Palette;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/** Puts stored values into the game's chunk, calling no handler. Needs the chunk's write lock throughout. */
public final class Adoption {
    private final @Nullable Chunk chunk;
    private final TagHandler handler;
    private final Biomes biomes;
    private final Consumer<Fingerprint> ended;
    private final Map<BlockVec, Block> blocks = new LinkedHashMap<>();
    private final Set<String> tags = new TreeSet<>();
    private Fingerprint seen;
    private boolean biomesChanged;

    /** Changes {@code seen}, so that these values are not taken for the game's edits. */
    Adoption(@Nullable Chunk chunk, TagHandler handler, Biomes biomes, Fingerprint seen, Consumer<Fingerprint> ended) {
        this.chunk = chunk;
        this.handler = handler;
        this.biomes = biomes;
        this.seen = seen;
        this.ended = ended;
    }

    /** Takes the new values of an edit. */
    public void apply(ChunkEdit edit) {
        if (chunk != null) {
            edit.forEachBlock((cell, _, state) -> {
                if (Chunks.holds(chunk, cell >> 12))
                    setBlock(chunk, cell, Blocks.block(state, edit.entity(cell).after()));
            });
            for (ChunkEdit.SectionEdit section : edit.sections()) {
                if (!Chunks.holds(chunk, section.y())) continue;
                if (!section.biomes().isEmpty())
                    setBiomes(chunk.getSection(section.y()).biomePalette(), section.biomes());
                // Any other class runs handlers, which may have edited the section.
                seen.sections()[section.y() - chunk.getMinSection()] = chunk instanceof DynamicChunk
                        ? Fingerprint.hash(chunk.getSection(section.y()))
                        : Fingerprint.UNSURE;
            }
        }
        if (!edit.tags().isEmpty()) seen = seen.with(Tags.set(handler, seen.tags(), edit.tags()));
        tags.addAll(edit.tags().keySet());
    }

    /** Sets the light, if there is any, and tells the players of everything. */
    @CanIgnoreReturnValue
    public Shown end(@Nullable LightUpdate light) {
        ended.accept(seen);
        Shown shown = new Shown(blocks, biomesChanged, tags);
        if (chunk == null || (light == null && blocks.isEmpty() && !biomesChanged)) return shown;
        UpdateLightPacket packet = light == null ? null : light.apply(chunk);
        chunk.invalidate();
        if (chunk.isLoaded()) shown.send(chunk, packet);
        return shown;
    }

    private void setBlock(Chunk into, int cell, Block block) {
        BlockVec at = Chunks.position(Chunks.pos(into), cell);
        MinestomInternals.setQuietly(into, at.blockX(), at.blockY(), at.blockZ(), block);
        blocks.put(at, block);
        if (MinestomInternals.isEntry(block)) seen.entries().put(cell, block);
        else seen.entries().remove(cell);
    }

    private void setBiomes(Palette palette, CellChanges<String> changes) {
        int[] ids = Palettes.ids(palette);
        changes.forEach((cell, _, biome) -> ids[cell] = biomes.id(biome));
        Palettes.fill(palette, Palettes.pack(ids.length, cell -> ids[cell]), Integer::intValue);
        biomesChanged = true;
    }
}
