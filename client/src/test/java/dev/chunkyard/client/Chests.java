package dev.chunkyard.client;

import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;

/** Chests that hold a number of diamonds. */
final class Chests {
    private static final Tag<Integer> DIAMONDS = Tag.Integer("diamonds");

    private Chests() {}

    static Block holding(int diamonds) {
        return Block.CHEST.withTag(DIAMONDS, diamonds);
    }

    static int count(Instance instance, BlockVec at) {
        return Network.block(instance, at.blockX(), at.blockY(), at.blockZ()).getTag(DIAMONDS);
    }

    /** With {@code chunk.setBlock}, which raises no event and heeds no claim. */
    static void add(Instance instance, BlockVec at, int diamonds) {
        Block chest = holding(count(instance, at) + diamonds);
        Network.edit(instance.getChunkAt(at), chunk -> chunk.setBlock(at, chest));
    }

    static void move(Instance instance, BlockVec from, BlockVec to, int diamonds) {
        add(instance, from, -diamonds);
        add(instance, to, diamonds);
    }
}
