package dev.chunkyard.format.polar;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Cells;
import java.io.IOException;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/** Reads and writes one block entity. Its position has x in bits 0-3, |y| in 4-26, y's sign in 27 and z in 28-31. */
final class BlockEntities {
    private static final int BELOW_ZERO = 1 << 27;
    private static final int HANDLER_BYTES = 32_767;

    private BlockEntities() {}

    static int readCell(PolarInput in) throws IOException {
        int position = in.i32();
        int y = (position & (BELOW_ZERO - 1)) >> 4;
        return Cells.block(position, (position & BELOW_ZERO) == 0 ? y : -y, position >>> 28);
    }

    /** Reads what follows the position. */
    static BlockEntity read(PolarInput in, int version) throws IOException {
        String handler = in.bool() ? in.text(HANDLER_BYTES, "bytes of a handler's key") : null;
        CompoundBinaryTag data = version < 3 || in.bool() ? NbtCopy.read(in, version <= 3) : CompoundBinaryTag.empty();
        return BlockEntity.ofBlock(handler, data);
    }

    static void write(PolarOutput out, int cell, BlockEntity entity) throws IOException {
        int y = Cells.worldY(cell);
        out.i32((cell & 15) | (Math.abs(y) << 4) | (y < 0 ? BELOW_ZERO : 0) | ((cell >> 4) << 28));
        String handler = entity.handler();
        out.bool(handler != null);
        if (handler != null) out.text(handler);
        CompoundBinaryTag data = entity.blockNbt();
        out.bool(!data.isEmpty());
        if (!data.isEmpty()) BinaryTagIO.writer().writeNameless(data, out);
    }
}
