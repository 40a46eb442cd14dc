package dev.chunkyard.client;

import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkPos;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntList;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.function.ObjIntConsumer;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.CoordConversion;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.instance.palette.Palette;
import org.jspecify.annotations.Nullable;

/** Every use of what Minestom does not promise to keep. An upgrade that breaks one fails here, at once and by name. */
final class MinestomInternals {
    private static final Field ENTRIES = field(DynamicChunk.class, "entries");
    private static final Field TICKING = field(DynamicChunk.class, "tickableMap");
    private static final Field PALETTE_VALUES = field(Palette.blocks().getClass(), "paletteToValueList");
    private static final Method CREATE_CHUNK = method("createChunk", int.class, int.class);
    private static final Method PROCESS_FORK = method("processFork", Chunk.class);

    private MinestomInternals() {}

    /** Visits the blocks that have a handler, NBT or a block entity, by block cell. Needs the chunk's lock. */
    static void forEachEntry(Chunk chunk, ObjIntConsumer<Block> visitor) {
        if (chunk instanceof DynamicChunk) {
            Int2ObjectOpenHashMap<Block> entries = read(ENTRIES, chunk);
            if (!entries.isEmpty())
                entries.int2ObjectEntrySet().fastForEach(entry -> visitor.accept(entry.getValue(), cell(entry)));
            return;
        }
        for (int cell = chunk.getMinSection() << 12; cell < chunk.getMaxSection() << 12; cell++) {
            Block block = chunk.getBlock(cell & 15, cell >> 8, (cell >> 4) & 15, Block.Getter.Condition.CACHED);
            if (block != null && isEntry(block)) visitor.accept(block, cell);
        }
    }

    static boolean isEntry(Block block) {
        return block.handler() != null || block.hasNbt() || MinestomVersion.blockEntityType(block) != null;
    }

    /** Sets a block without calling any handler, which only a {@link DynamicChunk} allows. Needs the write lock. */
    static void setQuietly(Chunk chunk, int x, int y, int z, Block block) {
        if (!(chunk instanceof DynamicChunk)) {
            chunk.setBlock(x, y, z, block);
            return;
        }
        int index = CoordConversion.chunkBlockIndex(x, y, z);
        Int2ObjectOpenHashMap<Block> entries = read(ENTRIES, chunk);
        entries.remove(index);
        chunk.setBlock(x, y, z, block.withHandler(null));
        if (!(block.handler() instanceof BlockHandler handler)) return;
        entries.put(index, block);
        Int2ObjectOpenHashMap<Block> ticking = read(TICKING, chunk);
        if (handler.isTickable()) ticking.put(index, block);
    }

    /** Does what the instance does when its loader has no chunk, short of publishing the result. */
    static Chunk generate(InstanceContainer instance, ChunkPos pos) {
        try {
            Chunk chunk = (Chunk) CREATE_CHUNK.invoke(instance, pos.x(), pos.z());
            chunk.onGenerate();
            return chunk;
        } catch (InvocationTargetException e) {
            throw new IllegalStateException("Could not generate chunk " + pos, e.getCause());
        } catch (IllegalAccessException e) {
            throw unsupported(e);
        }
    }

    /** Applies what generators have forked into a chunk since it was generated. Minestom does not look again. */
    static void applyLateForks(Chunk chunk) {
        try {
            PROCESS_FORK.invoke(chunk.getInstance(), chunk);
            chunk.invalidate();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Could not generate chunk " + Chunks.pos(chunk), e);
        }
    }

    static BlockHandler handler(String key) {
        return MinecraftServer.getBlockManager().getHandlerOrDummy(key);
    }

    /** A palette's packed indices, not to be changed; null if it holds one value. */
    static long @Nullable [] words(Palette palette) {
        return palette.indexedValues();
    }

    /** What a palette's indices stand for; null if they are the values themselves. */
    static @Nullable IntList values(Palette palette) {
        return MinestomInternals.<@Nullable IntList>read(PALETTE_VALUES, palette);
    }

    private static int cell(Int2ObjectMap.Entry<Block> entry) {
        int index = entry.getIntKey();
        return Cells.block(
                CoordConversion.chunkBlockIndexGetX(index),
                CoordConversion.chunkBlockIndexGetY(index),
                CoordConversion.chunkBlockIndexGetZ(index));
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <T extends @Nullable Object> T read(Field field, Object owner) {
        try {
            return (T) field.get(owner);
        } catch (IllegalAccessException e) {
            throw unsupported(e);
        }
    }

    private static Field field(Class<?> type, String name) {
        try {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw unsupported(e);
        }
    }

    private static Method method(String name, Class<?>... parameters) {
        try {
            Method method = InstanceContainer.class.getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return method;
        } catch (NoSuchMethodException e) {
            throw unsupported(e);
        }
    }

    private static IllegalStateException unsupported(ReflectiveOperationException cause) {
        return new IllegalStateException(
                "This Chunkyard client does not fit this version of Minestom; upgrade the client", cause);
    }
}
