package dev.chunkyard.testkit;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Made-up terrain, so that every test can run without a world from the game. */
public final class Terrain {
    private static final List<BlockState> BLOCKS = Stream.of(
                    "air", "stone", "dirt", "grass_block", "water", "glowstone", "oak_leaves", "coal_ore")
            .map(BlockState::parse)
            .toList();

    private Terrain() {}

    /** An overworld chunk of solid stone below y = 0, and air from there up. */
    public static ChunkData flat(ChunkPos pos) {
        SectionData stone =
                new SectionData(Paletted.uniform(Paletted.BLOCKS, BLOCKS.get(1)), SectionData.EMPTY.biomes());
        return ChunkData.of(
                pos,
                -4,
                IntStream.range(-4, 20)
                        .mapToObj(y -> y < 0 ? stone : SectionData.EMPTY)
                        .toList());
    }

    /** An overworld chunk of hills, lakes, canopies and lit caves, the same for the same place. Air above y = 96. */
    public static ChunkData hills(ChunkPos pos) {
        List<SectionData> sections = new ArrayList<>(Collections.nCopies(24, SectionData.EMPTY));
        for (int y = -4; y < 6; y++) {
            short[] indices = new short[Paletted.BLOCKS];
            for (int i = 0; i < indices.length; i++) {
                indices[i] = (short) blockAt(Cells.worldX(pos, i), y * 16 + (i >> 8), Cells.worldZ(pos, i));
            }
            sections.set(y + 4, new SectionData(Paletted.pack(BLOCKS, indices), SectionData.EMPTY.biomes()));
        }
        return ChunkData.of(pos, -4, sections);
    }

    /** Writes unlit chunks up to {@code radius} from 0,0 into a world folder, and returns that folder. */
    public static Path write(Path world, int radius, Function<ChunkPos, ChunkData> terrain) throws IOException {
        for (ChunkPos pos : new ChunkPos(0, 0).around(radius)) {
            PlainAnvil.write(world.resolve("region"), pos, ChunkEncoder.encode(terrain.apply(pos), null));
        }
        return world;
    }

    private static int blockAt(int x, int y, int z) {
        int ground = 52 + wave(x, 24) / 2 + wave(z + x / 3, 31) / 2;
        int noise = (int) Hashes.mix(Hashes.mix(x, y * 7919L), z * 104_729L) & 1023;
        if (y > ground) return y <= 60 ? 4 : y == ground + 5 && wave(x, 6) + wave(z, 7) < 3 ? 6 : 0;
        if (y > ground - 4) return y == ground ? 3 : 2;
        if (wave(x + y, 13) + wave(z, 11) + wave(y, 17) < 8) return noise < 4 ? 5 : 0;
        return noise < 20 ? 7 : 1;
    }

    private static int wave(int at, int height) {
        return Math.abs(Math.floorMod(at, 2 * height) - height);
    }
}
