package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.internal.light.ShardLight;
import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.LitChunk;
import dev.chunkyard.client.internal.minestom.Prototype;
import dev.chunkyard.client.internal.minestom.SparseLightChunk;
import dev.chunkyard.client.internal.minestom.Tags;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/** A copy of a map as the loader of any number of instances. An unusable chunk is void, and never generated over. */
public final class Template implements ChunkLoader {
    private static final int MOST_PROTOTYPES = 4096;

    /** {@code content} is a chunk's place, or the short form that void chunks share. */
    private record Key(Object content, int minSection, int endSection) {}

    private final MapCopy copy;
    private final CompoundBinaryTag tags;
    private final Biomes biomes = new Biomes();
    private final AtomicInteger instances = new AtomicInteger();

    /** Made from the second instance on, and given up when memory is short. */
    private volatile SoftReference<@Nullable Map<Key, Prototype>> prototypes = new SoftReference<>(null);

    Template(MapCopy copy) {
        this.copy = copy;
        tags = Tags.compound(copy.world().tags());
    }

    public MapCopy copy() {
        return copy;
    }

    @Override
    public void loadInstance(Instance instance) {
        instances.incrementAndGet();
        instance.tagHandler().updateContent(tags);
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        SparseLightChunk.makeDefault(instance);
        ChunkPos pos = new ChunkPos(chunkX, chunkZ);
        Target target = copy.world().target();
        Fetched fetched = copy.chunk(pos);
        if (fetched.isAbsent()
                && instance.generator() != null
                && !copy.unusable().containsKey(pos)) {
            ShardLight.loading(instance, pos, target.hasSky(), null);
            return null;
        }
        Chunk chunk = instance.getChunkSupplier().createChunk(instance, chunkX, chunkZ);
        if (fetched.isAbsent()) Chunks.lightAsVoid(chunk, target.hasSky());
        LitChunk.Origin origin = fetched.isAbsent()
                ? LitChunk.voidOrigin(chunk)
                : new LitChunk.Origin(fill(chunk, fetched), fetched.blocks(target));
        ShardLight.loading(instance, pos, target.hasSky(), origin);
        return chunk;
    }

    @Override
    public void saveChunk(Chunk chunk) {}

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }

    /** Returns the hashes of the sections. */
    private long[] fill(Chunk chunk, Fetched fetched) {
        Map<Key, Prototype> kept = prototypes.get();
        if (kept == null) {
            kept = new ConcurrentHashMap<>();
            prototypes = new SoftReference<>(kept);
        }
        Key key = new Key(
                fetched.empty() != null ? fetched.empty() : fetched.pos(),
                chunk.getMinSection(),
                chunk.getMaxSection());
        if (kept.get(key) instanceof Prototype known) return known.fill(chunk);
        Decoded.Finished stored = requireNonNull(fetched.decode(copy.world().target()));
        if (instances.get() < 2 || kept.size() >= MOST_PROTOTYPES)
            return Chunks.fill(chunk, stored, biomes).sections();
        Prototype prototype = new Prototype(stored, chunk, biomes);
        kept.put(key, prototype);
        return prototype.fill(chunk);
    }
}
