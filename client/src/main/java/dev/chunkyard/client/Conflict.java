package dev.chunkyard.client;

import net.kyori.adventure.nbt.BinaryTag;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.block.Block;
import org.jspecify.annotations.Nullable;

/** An edit that was refused. The shard shows the stored value now, and the refused one is here. */
public sealed interface Conflict {
    /** Why an edit was refused. */
    enum Reason {
        /** Another shard changed the same thing first, or an operator rolled it back. */
        CHANGED,
        /** Another shard holds a claim there. */
        CLAIMED,
        /** The claim that the edit was made under has ended. */
        CLAIM_LOST,
        /** The value is past a limit, such as NBT's 65,535 bytes for a string. The log says which. */
        TOO_LARGE,
        /** The stored chunk is damaged or cannot be read. Where it never loaded, the stored block is given as air. */
        DAMAGED
    }

    /** Why. */
    Reason reason();

    /** A block, with its handler and NBT. */
    record OfBlock(Reason reason, BlockVec position, Block refused, Block stored) implements Conflict {
        /** Without NBT, which may be huge. */
        @Override
        public String toString() {
            return reason + " at " + position.blockX() + "," + position.blockY() + "," + position.blockZ() + ": "
                    + refused.state() + " refused, " + stored.state() + " stored";
        }
    }

    /** The biome of the 4 by 4 by 4 blocks whose lowest corner is {@code position}. */
    record OfBiome(Reason reason, BlockVec position, String refused, String stored) implements Conflict {}

    /** A chunk's tag. Null is "not set". */
    record OfChunkTag(
            Reason reason,
            int chunkX,
            int chunkZ,
            String key,
            @Nullable BinaryTag refused,
            @Nullable BinaryTag stored) implements Conflict {}

    /** An instance's tag. Null is "not set". */
    record OfInstanceTag(
            Reason reason,
            String key,
            @Nullable BinaryTag refused,
            @Nullable BinaryTag stored) implements Conflict {}
}
