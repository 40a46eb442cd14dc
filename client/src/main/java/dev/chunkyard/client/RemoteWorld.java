package dev.chunkyard.client;

import dev.chunkyard.format.Box;
import java.time.Duration;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/** One dimension of a world on the server. It stays bound to that very world, even if its name passes to another. */
public final class RemoteWorld {
    private final LocalShard shard;
    private final Target target;
    private final boolean readOnly;

    RemoteWorld(LocalShard shard, Target target, boolean readOnly) {
        this.shard = shard;
        this.target = target;
        this.readOnly = readOnly;
    }

    /** The world's name. */
    public String name() {
        return target.name().getWorld().getName();
    }

    /** Another dimension of this world, such as {@code minecraft:the_nether}. It is never inferred from an instance's type. */
    public RemoteWorld dimension(Key dimension) {
        return new RemoteWorld(
                shard, Target.open(shard.link(), target.name().getWorld(), dimension.asString()), readOnly);
    }

    /** This world for a lobby: its chunks are read-only, and nothing is ever saved. */
    public RemoteWorld readOnly() {
        return new RemoteWorld(shard, target, true);
    }

    /**
     * A loader that takes the place of {@code AnvilLoader}. Like that one, it saves only when asked, and a loaded chunk
     * does not follow other shards' edits. A save sends only what changed. If it throws a {@link ConflictException}, all
     * other edits were stored; after any other exception the edits stay pending for the next save.
     */
    public ChunkLoader loader() {
        return shard.adopt(new PlainLoader(shard, target, readOnly));
    }

    /** A registered instance of the overworld's type that saves by itself and follows other shards' edits. */
    public LiveInstance createInstance() {
        return createInstance(DimensionType.OVERWORLD);
    }

    /** As {@link #createInstance()}, of another dimension type. */
    public LiveInstance createInstance(RegistryKey<DimensionType> type) {
        shard.awaitUnregistered(name());
        LiveInstance instance = new LiveInstance(type, new LiveLoader(shard, target, readOnly));
        MinecraftServer.getInstanceManager().registerInstance(instance);
        return instance;
    }

    /**
     * A registered instance for one game: a copy of whatever world has this name now, of which nothing is saved. The
     * template is fetched once for each shard, and again only after it has changed.
     */
    public InstanceContainer createThrowawayInstance() {
        return createThrowawayInstance(DimensionType.OVERWORLD);
    }

    /** As {@link #createThrowawayInstance()}, of another dimension type. */
    public InstanceContainer createThrowawayInstance(RegistryKey<DimensionType> type) {
        shard.awaitUnregistered(name());
        return MinecraftServer.getInstanceManager()
                .createInstanceContainer(type, shard.templates().current(target));
    }

    /**
     * Makes this shard the only writer of the whole world, in all its dimensions. When this returns, the chunks that the
     * shard has loaded hold the last holder's edits.
     *
     * @param wait how long to wait for another holder to let go
     * @throws BusyException if one still holds a claim after that
     */
    public Claim claim(Duration wait) {
        return shard.claims().acquire(target, null, wait);
    }

    /** As {@link #claim(Duration)}, for the chunks of this dimension that the box between two corners touches. */
    public Claim claim(Point corner, Point opposite, Duration wait) {
        return shard.claims()
                .acquire(
                        target,
                        Box.between(
                                corner.blockX(),
                                corner.blockY(),
                                corner.blockZ(),
                                opposite.blockX(),
                                opposite.blockY(),
                                opposite.blockZ()),
                        wait);
    }

    /**
     * Copies in the instance tags, and the chunks that the box between two corners touches, from another loader.
     *
     * @param type a dimension type as high as the source world
     * @return the number of chunks that the source had
     * @throws RefusedException if this world has a different chunk at one of those places, which then stays
     */
    public int copyFrom(ChunkLoader source, RegistryKey<DimensionType> type, Point corner, Point opposite) {
        if (readOnly) throw new IllegalStateException(target + " was opened read-only");
        return WorldCopy.run(source, loader(), type, corner, opposite);
    }

    Target target() {
        return target;
    }

    @Override
    public String toString() {
        return target.toString();
    }
}
