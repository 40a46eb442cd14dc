package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Decoded;
import java.util.List;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.palette.Palette;
import org.jspecify.annotations.Nullable;

/** A stored chunk in Minestom's own palettes, which fills any number of new chunks of one height by copying. */
public final class Prototype {
    private final Palette[] blocks;
    private final Palette[] biomes;
    private final Furnishings rest;

    /** Of the first copy, since copying may simplify a palette. */
    private volatile long @Nullable [] hashes;

    /** For chunks as high as {@code like}. */
    public Prototype(Decoded.Finished stored, Chunk like, Biomes biomeIds) {
        blocks = new Palette[like.getSections().size()];
        biomes = new Palette[blocks.length];
        for (int i = 0; i < blocks.length; i++) {
            Section section = new Section();
            Palettes.fill(section, stored.chunk().section(like.getMinSection() + i), biomeIds);
            blocks[i] = section.blockPalette();
            biomes[i] = section.biomePalette();
        }
        rest = Furnishings.of(stored, like.getMinSection(), like.getMaxSection());
    }

    /** Returns the hashes of the chunk's sections from before any handler could change them, which all copies share. */
    public long[] fill(Chunk chunk) {
        chunk.lockWriteLock();
        try {
            List<Section> sections = chunk.getSections();
            for (int i = 0; i < blocks.length; i++) {
                sections.get(i).blockPalette().copyFrom(blocks[i]);
                sections.get(i).biomePalette().copyFrom(biomes[i]);
            }
            long[] known = hashes;
            if (known == null) hashes = known = Fingerprint.hashes(chunk);
            return rest.putInto(chunk, known).sections();
        } finally {
            chunk.unlockWriteLock();
        }
    }
}
