package dev.chunkyard.client.internal.minestom;

import static java.util.Objects.requireNonNullElse;

import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkPos;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntList;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.SoftReference;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.ObjIntConsumer;
import net.minestom.server.ServerFlag;
import net.minestom.server.coordinate.CoordConversion;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.instance.palette.Palette;
import net.minestom.server.network.packet.server.CachedPacket;
import org.jspecify.annotations.Nullable;

/** Every use of what Minestom does not promise to keep. An upgrade that breaks one fails here, at once and by name. */
public final class MinestomInternals {
    private static final Field ENTRIES = field(DynamicChunk.class, "entries");
    private static final Field TICKING = field(DynamicChunk.class, "tickableMap");
    private static final Field PALETTE_VALUES = field(Palette.blocks().getClass(), "paletteToValueList");
    private static final Field LOCK = field(Chunk.class, "lock");
    private static final Field LOADED = field(Chunk.class, "loaded");
    private static final Field CHUNK_PACKET = field(DynamicChunk.class, "chunkCache");
    private static final Field RECENTLY_SET = field(InstanceContainer.class, "currentlyChangingBlocks");
    private static final VarHandle PACKET = handle(field(CachedPacket.class, "packet"));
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
    public static Chunk generate(InstanceContainer instance, ChunkPos pos) {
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
    public static void applyLateForks(Chunk chunk) {
        try {
            PROCESS_FORK.invoke(chunk.getInstance(), chunk);
            chunk.invalidate();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Could not generate " + chunk, e);
        }
    }

    /** Unlike the chunk's own methods, this can be tried. */
    static ReadWriteLock lock(Chunk chunk) {
        return read(LOCK, chunk);
    }

    /** Lets a chunk that was unloaded be loaded again as it is. */
    public static void markLoaded(Chunk chunk) {
        try {
            LOADED.setBoolean(chunk, true);
        } catch (IllegalAccessException e) {
            throw unsupported(e);
        }
    }

    /**
     * Minestom ignores a second {@code setBlock} of one block in one place until its next tick, also if we have changed
     * that place in between. Needs the instance's monitor.
     */
    public static void forgetRecentlySet(InstanceContainer instance) {
        MinestomInternals.<Map<?, ?>>read(RECENTLY_SET, instance).clear();
    }

    /** The cache that a chunk empties at each change, if it has one. */
    static @Nullable CachedPacket cachedPacket(Chunk chunk) {
        return chunk instanceof DynamicChunk && ServerFlag.CACHED_PACKET ? read(CHUNK_PACKET, chunk) : null;
    }

    static @Nullable Object packetReference(CachedPacket packet) {
        return (SoftReference<?>) PACKET.getAcquire(packet);
    }

    /** Returns the packet's reference, having put in an empty one if it had none. */
    static Object markPacket(CachedPacket packet) {
        SoftReference<?> empty = new SoftReference<>(null);
        return requireNonNullElse(
                (SoftReference<?>) PACKET.compareAndExchange(packet, (SoftReference<?>) null, empty), empty);
    }

    /** A packet is built under its monitor, so this also drops one that is being built. */
    static void dropPacket(Chunk chunk) {
        if (!(cachedPacket(chunk) instanceof CachedPacket packet)) {
            chunk.invalidate();
            return;
        }
        synchronized (packet) {
            chunk.invalidate();
        }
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

    private static VarHandle handle(Field field) {
        try {
            return MethodHandles.privateLookupIn(field.getDeclaringClass(), MethodHandles.lookup())
                    .unreflectVarHandle(field);
        } catch (IllegalAccessException e) {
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
