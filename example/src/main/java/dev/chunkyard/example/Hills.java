package dev.chunkyard.example;

import java.util.Random;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.generator.GenerationUnit;
import net.minestom.server.instance.generator.Generator;
import net.minestom.server.instance.generator.UnitModifier;
import net.minestom.server.world.biome.Biome;

/** Rolling land with lakes, beaches and trees, the same on every shard. */
final class Hills implements Generator {
    private static final int SEA = 62;

    @Override
    public void generate(GenerationUnit unit) {
        UnitModifier blocks = unit.modifier();
        Point start = unit.absoluteStart();
        blocks.fillBiome(Biome.PLAINS);
        blocks.fillHeight(start.blockY(), 32, Block.STONE);
        for (int x = start.blockX(); x < start.blockX() + 16; x++) {
            for (int z = start.blockZ(); z < start.blockZ() + 16; z++) {
                int ground = ground(x, z);
                for (int y = 32; y <= Math.max(ground, SEA); y++) blocks.setBlock(x, y, z, layer(y, ground));
            }
        }
        Random random = new Random(start.blockX() * 341_873_128_712L + start.blockZ() * 132_897_987_541L);
        for (int trees = random.nextInt(3); trees > 0; trees--) {
            plantTree(blocks, start.blockX() + random.nextInt(2, 14), start.blockZ() + random.nextInt(2, 14));
        }
    }

    private static int ground(int x, int z) {
        double wide = Math.sin(x / 53.0 + 1.5 * Math.sin(z / 71.0)) + Math.cos(z / 47.0 + 1.3 * Math.sin(x / 61.0));
        return (int) (65 + 7 * wide + 2.5 * Math.sin(x / 11.0 + z / 17.0) * Math.cos(z / 9.0 - x / 23.0));
    }

    private static Block layer(int y, int ground) {
        if (y > ground) return Block.WATER;
        if (y < ground - 3) return Block.STONE;
        if (ground <= SEA + 1) return Block.SAND;
        return y == ground ? Block.GRASS_BLOCK : Block.DIRT;
    }

    private static void plantTree(UnitModifier blocks, int x, int z) {
        int ground = ground(x, z);
        if (ground <= SEA + 1) return;
        blocks.fill(new BlockVec(x - 2, ground + 4, z - 2), new BlockVec(x + 3, ground + 6, z + 3), Block.OAK_LEAVES);
        blocks.fill(new BlockVec(x - 1, ground + 6, z - 1), new BlockVec(x + 2, ground + 7, z + 2), Block.OAK_LEAVES);
        for (int y = ground + 1; y <= ground + 5; y++) blocks.setBlock(x, y, z, Block.OAK_LOG);
    }
}
