package dev.chunkyard.client;

import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.Box;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/** One dimension of a world on the server. It stays bound to that very world, even if its name passes to another. */
public final class RemoteWorld {
    private static final Set<String> VANILLA = Set.of(Target.OVERWORLD, "minecraft:the_nether", "minecraft:the_end");

    private final Shard shard;
    private final Target target;
    private final boolean readOnly;

    RemoteWorld(Shard shard, Target target, boolean readOnly) {
        this.shard = shard;
        this.target = target;
        this.readOnly = readOnly;
    }

    /** The world's name. */
    public String name() {
        return target.world();
    }

    /**
     * Another dimension of this world, such as {@code minecraft:the_nether}. It is never inferred from an instance's type.
     *
     * @throws RefusedException if it is neither one of the game's three nor in the world; the message lists those
     */
    public RemoteWorld dimension(Key dimension) {
        WorldCalls.Description found = shard.templates().describe(target.in(dimension.asString()));
        Set<String> known = new TreeSet<>(VANILLA);
        known.addAll(found.dimensions());
        if (known.contains(dimension.asString())) return new RemoteWorld(shard, found.target(), readOnly);
        throw new RefusedException(
                "World '" + name() + "' has no dimension " + dimension.asString() + "; it has "
                        + String.join(", ", known) + ". Make a new one with createDimension()",
                null);
    }

    /** As {@link #dimension}, having made the dimension if it was not there. {@code hasSky} says whether the sky lights it. */
    public RemoteWorld createDimension(Key dimension, boolean hasSky) {
        requireWritable();
        shard.worlds().createDimension(target.in(dimension.asString()), hasSky);
        return dimension(dimension);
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
        return shard.plainLoader(target, readOnly);
    }

    /** A registered instance of the overworld's type that saves by itself and follows other shards' edits. */
    public LiveInstance createInstance() {
        return createInstance(DimensionType.OVERWORLD);
    }

    /** As {@link #createInstance()}, of another dimension type. */
    public LiveInstance createInstance(RegistryKey<DimensionType> type) {
        LiveInstance instance = shard.liveInstance(target, readOnly, type);
        MinecraftServer.getInstanceManager().registerInstance(instance);
        return instance;
    }

    /**
     * A registered instance for one game: a copy of whatever world has this name now, of which nothing is saved. The
     * template is fetched once for each shard, and again only after it has changed. While the server is away, games
     * start from the version that was fetched last.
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
        return shard.claim(target, null, wait);
    }

    /** As {@link #claim(Duration)}, for the chunks of this dimension that the box between two corners touches. */
    public Claim claim(Point corner, Point opposite, Duration wait) {
        return shard.claim(target, box(corner, opposite), wait);
    }

    /**
     * Copies in the instance tags, and the chunks that the box between two corners touches, from another loader.
     *
     * @param type a dimension type as high as the source world
     * @return the number of chunks that the source had
     * @throws RefusedException if this world has a different chunk or tag there, or the source has a value past a limit.
     *     Nothing is copied then, nor if the source fails. After any other failure, call it again to finish
     * @throws BusyException if another shard holds a claim there
     */
    public int copyFrom(ChunkLoader source, RegistryKey<DimensionType> type, Point corner, Point opposite) {
        requireWritable();
        return shard.copy(source, target, type, box(corner, opposite));
    }

    /** Who changed the blocks of this dimension. Narrow the query, then ask for its {@link History#newest} changes. */
    public History history() {
        return new History(shard.worlds().history(target));
    }

    private void requireWritable() {
        if (readOnly) throw new IllegalStateException(target + " was opened read-only");
    }

    private static Box box(Point corner, Point opposite) {
        return Box.between(
                corner.blockX(),
                corner.blockY(),
                corner.blockZ(),
                opposite.blockX(),
                opposite.blockY(),
                opposite.blockZ());
    }

    @Override
    public String toString() {
        return target.toString();
    }
}
