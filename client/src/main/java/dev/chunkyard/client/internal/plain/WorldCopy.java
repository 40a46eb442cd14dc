package dev.chunkyard.client.internal.plain;

import com.google.common.collect.Sets;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/**
 * Copies chunks and tags in from another loader, a region at a time, so that memory does not grow with the world. It
 * reads the source twice: nothing is written unless all of it can be read, can be stored, and meets nothing different.
 */
public final class WorldCopy {
    private final ChunkLoader source;
    private final ChunkLoader sink;
    private final Target target;
    private final Replicas stored;
    private final Instance instance;
    private final Box area;
    private final Consumer<String> leftOut;
    private final Set<String> reservedTags = new ConcurrentSkipListSet<>();
    private final Biomes biomes = new Biomes();

    /** {@code sink} is a plain loader of {@code target}. */
    public WorldCopy(
            Link link,
            Target target,
            ChunkLoader source,
            ChunkLoader sink,
            RegistryKey<DimensionType> type,
            Box area,
            Consumer<String> leftOut) {
        this.leftOut = leftOut;
        this.source = source;
        this.sink = sink;
        this.target = target;
        this.area = area;
        stored = new Replicas(link, target, false, Replicas.Standby.NONE);
        instance = new InstanceContainer(UUID.randomUUID(), type, source);
    }

    /** Returns how many chunks the source has. */
    public int run() {
        Instance world = new InstanceContainer(UUID.randomUUID(), instance.getDimensionType(), sink);
        CompoundBinaryTag tags = world.tagHandler().asCompound();
        for (var tag : instance.tagHandler().asCompound()) {
            if (tags.get(tag.getKey()) instanceof BinaryTag other && !other.equals(tag.getValue()))
                throw refuse("it has a different tag '" + tag.getKey() + "'. Copy into an empty world");
        }
        forEachRegion(chunks -> Parallel.run(
                chunks.stream().<Runnable>map(chunk -> () -> check(chunk)).toList()));

        world.tagHandler().updateContent(tags.put(instance.tagHandler().asCompound()));
        sink.saveInstance(world);
        int copied = forEachRegion(sink::saveChunks);
        reportLeftOut();
        return copied;
    }

    private void check(Chunk chunk) {
        ChunkPos pos = Chunks.pos(chunk);
        reservedTags.addAll(Sets.intersection(chunk.tagHandler().asCompound().keySet(), ChunkData.RESERVED_KEYS));
        Chunks.Captured copy = Chunks.capture(chunk, biomes);
        try {
            copy.content().checkLimits();
            if (!copy.problems().isEmpty())
                throw new FormatException(copy.problems().getFirst());
        } catch (FormatException e) {
            throw refuse("chunk " + pos + " cannot be stored: " + e.getMessage());
        }
        if (stored.fetch(pos).decode(target) instanceof Decoded.Finished other
                && !ChunkEdit.between(other.chunk(), copy.content()).isEmpty())
            throw refuse("it has a different chunk " + pos + ". Copy into an empty world");
    }

    /** A loader cannot list its chunks, so the ring around the area must tell whether there are more. */
    private void reportLeftOut() {
        int minX = (area.minX() >> 4) - 1,
                maxX = (area.maxX() >> 4) + 1,
                minZ = (area.minZ() >> 4) - 1,
                maxZ = (area.maxZ() >> 4) + 1;
        boolean spawned = !instance.getEntities().isEmpty();
        Stream.concat(
                        IntStream.rangeClosed(minX, maxX)
                                .boxed()
                                .flatMap(x -> Stream.of(new ChunkPos(x, minZ), new ChunkPos(x, maxZ))),
                        IntStream.rangeClosed(minZ, maxZ)
                                .boxed()
                                .flatMap(z -> Stream.of(new ChunkPos(minX, z), new ChunkPos(maxX, z))))
                .filter(this::sourceHas)
                .findFirst()
                .ifPresent(pos -> leftOut.accept("The source goes on beyond the corners, as at chunk " + pos + "."));
        if (spawned) leftOut.accept("The entities that the source spawned are not copied.");
        if (!reservedTags.isEmpty())
            leftOut.accept("The game's own keys of a chunk are not copied: " + String.join(", ", reservedTags) + ".");
        if (source.getClass().getSimpleName().equals("PolarLoader"))
            leftOut.accept(
                    "Polar's loader passes on neither user data nor blocks that have been renamed. `chunkyard import` keeps both.");
    }

    private boolean sourceHas(ChunkPos pos) {
        if (!(source.loadChunk(instance, pos.x(), pos.z()) instanceof Chunk chunk)) return false;
        source.unloadChunk(chunk);
        return true;
    }

    private RefusedException refuse(String cause) {
        return new RefusedException("Nothing was copied into " + target + ": " + cause, null);
    }

    @CanIgnoreReturnValue
    private int forEachRegion(Consumer<List<Chunk>> action) {
        int count = 0;
        for (int regionZ = area.minZ() >> 9; regionZ <= area.maxZ() >> 9; regionZ++) {
            for (int regionX = area.minX() >> 9; regionX <= area.maxX() >> 9; regionX++) {
                List<Chunk> chunks = new ArrayList<>();
                for (int i = 0; i < 1024; i++) {
                    ChunkPos pos = new ChunkPos(regionX * 32 + i % 32, regionZ * 32 + i / 32);
                    if (area.touches(pos) && source.loadChunk(instance, pos.x(), pos.z()) instanceof Chunk chunk)
                        chunks.add(chunk);
                }
                action.accept(chunks);
                chunks.forEach(source::unloadChunk);
                count += chunks.size();
            }
        }
        return count;
    }
}
