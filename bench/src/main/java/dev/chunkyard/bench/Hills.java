package dev.chunkyard.bench;

import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.generator.GenerationUnit;
import net.minestom.server.instance.generator.Generator;
import net.minestom.server.instance.generator.UnitModifier;

/** Hills with lakes, and in each chunk a canopy that shades its neighbours and a lamp that shines into them. */
final class Hills implements Generator {
    private static final int BASE = 48, SEA = 62;

    @Override
    public void generate(GenerationUnit unit) {
        UnitModifier blocks = unit.modifier();
        Point start = unit.absoluteStart();
        blocks.fillHeight(start.blockY(), BASE, Block.STONE);
        for (int x = start.blockX(); x < start.blockX() + 16; x++) {
            for (int z = start.blockZ(); z < start.blockZ() + 16; z++) {
                int ground = ground(x, z);
                for (int y = BASE; y <= Math.max(ground, SEA); y++)
                    blocks.setBlock(x, y, z, y > ground ? Block.WATER : y == ground ? Block.GRASS_BLOCK : Block.DIRT);
            }
        }
        Point corner = start.withY(Math.max(SEA, ground(start.blockX(), start.blockZ())) + 5);
        blocks.fill(corner, corner.add(5, 2, 5), Block.OAK_LEAVES);
        blocks.setBlock(corner.add(2, -1, 2), Block.GLOWSTONE);
    }

    private static int ground(int x, int z) {
        return (int) (66 + 9 * Math.sin(x / 23.0) * Math.cos(z / 29.0) + 4 * Math.sin((x + z) / 9.0));
    }
}
