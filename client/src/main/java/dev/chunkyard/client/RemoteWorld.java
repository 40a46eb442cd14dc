package dev.chunkyard.client;

import dev.chunkyard.client.internal.entity.DecoratingLoader;
import dev.chunkyard.client.internal.entity.Decorations;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.rpc.MapCalls;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.client.internal.template.MapCopy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import net.kyori.adventure.key.Key;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One dimension of a world on the server. It stays bound to that very world, even if its name passes to another. */
public final class RemoteWorld {
    private static final Set<String> VANILLA = Set.of(Target.OVERWORLD, "minecraft:the_nether", "minecraft:the_end");

    private static final Logger LOG = LoggerFactory.getLogger(RemoteWorld.class);

    private final Shard shard;
    private final Target target;
    private final boolean readOnly;
    private final boolean decorated;

    RemoteWorld(Shard shard, Target target) {
        this(shard, target, false, false);
    }

    private RemoteWorld(Shard shard, Target target, boolean readOnly, boolean decorated) {
        this.decorated = decorated;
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
        if (known.contains(dimension.asString())) return new RemoteWorld(shard, found.target(), readOnly, decorated);
        throw new RefusedException(
                "World '" + name() + "' has no dimension " + dimension.asString() + "; it has "
                        + String.join(", ", known) + ". Make a new one with createDimension()",
                null);
    }

    /** As {@link #dimension}, having made the dimension if it was not there. {@code hasSky} says whether the sky lights it. */
    public RemoteWorld createDimension(Key dimension, boolean hasSky) {
        requireWritable();
        shard.worlds().createDimension(target.in(dimension.asString()), hasSky);
        RemoteWorld made = dimension(dimension);
        if (made.target.hasSky() != hasSky)
            throw new RefusedException(
                    "The " + made + " is there already, " + (hasSky ? "without" : "with") + " a sky", null);
        return made;
    }

    /** This world for a lobby: its chunks are read-only, and nothing is ever saved. */
    public RemoteWorld readOnly() {
        return new RemoteWorld(shard, target, true, decorated);
    }

    /**
     * This world as one of its snapshots has it: read-only, and never changing.
     *
     * @throws RefusedException if there is no such snapshot
     */
    public RemoteWorld at(String snapshot) {
        if (snapshot.isEmpty()) throw new IllegalArgumentException("A snapshot needs a name");
        return new RemoteWorld(
                shard, shard.templates().describe(target.at(snapshot)).target(), true, decorated);
    }

    /**
     * This world with its decoration, which is spawned with each chunk and removed with it: displays, interactions, item frames,
     * paintings and armour stands. Entities are never saved.
     */
    public RemoteWorld withEntities() {
        return new RemoteWorld(shard, target, readOnly, true);
    }

    /**
     * The stored tag of every entity in this dimension, with its passengers inside it.
     *
     * @throws UnusableChunkException if some are damaged
     */
    public List<CompoundBinaryTag> entities() {
        return shard.templates().ask(target, () -> tagsOf(shard.maps().entities(target, null)), MapCopy::allEntities);
    }

    /** The names of the files beside the map, in order. */
    public List<String> files() {
        return List.copyOf(shard.templates()
                .ask(
                        target,
                        () -> shard.maps().listFiles(target).keySet(),
                        copy -> copy.files().keySet()));
    }

    /** A file beside the map as it is now. For a game that must agree with its files, use {@link #latest} or {@link #at}. */
    public Optional<byte[]> file(String name) {
        return shard.templates().ask(target, () -> shard.maps().file(target, name), copy -> copy.file(name));
    }

    /**
     * The map that has this name now, as one version. It is fetched once for each shard, and after that only what has changed.
     * While the server is away, this is the version that was fetched last.
     */
    public MapVersion latest() {
        shard.awaitUnregistered(name());
        return new MapVersion(shard.templates().current(target), decorated);
    }

    /**
     * A loader that takes the place of {@code AnvilLoader}. Like that one, it saves only when asked, and a loaded chunk
     * does not follow other shards' edits. A save sends only what changed. If it throws a {@link ConflictException}, all
     * other edits were stored; after any other exception the edits stay pending for the next save.
     */
    public ChunkLoader loader() {
        ChunkLoader loader = shard.plainLoader(target, readOnly);
        return decorated ? new DecoratingLoader(loader, this::decorate) : loader;
    }

    /** A registered instance of the overworld's type that saves by itself and follows other shards' edits. */
    public LiveInstance createInstance() {
        return createInstance(DimensionType.OVERWORLD);
    }

    /** As {@link #createInstance()}, of another dimension type. */
    public LiveInstance createInstance(RegistryKey<DimensionType> type) {
        LiveInstance instance = shard.liveInstance(target, readOnly, type);
        if (decorated) decorate(instance);
        MinecraftServer.getInstanceManager().registerInstance(instance);
        return instance;
    }

    /** A registered instance for one game, of which nothing is saved: a copy of the {@link #latest} version. */
    public InstanceContainer createThrowawayInstance() {
        return createThrowawayInstance(DimensionType.OVERWORLD);
    }

    /** As {@link #createThrowawayInstance()}, of another dimension type. */
    public InstanceContainer createThrowawayInstance(RegistryKey<DimensionType> type) {
        return latest().createThrowawayInstance(type);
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
        return shard.claim(target, Chunks.box(corner, opposite), wait);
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
        return copyFrom(source, type, corner, opposite, note -> LOG.warn("Copying into {}: {}", target, note));
    }

    /** As {@link #copyFrom(ChunkLoader, RegistryKey, Point, Point)}, but tells {@code leftOut}, not the log, what was not carried. */
    public int copyFrom(
            ChunkLoader source,
            RegistryKey<DimensionType> type,
            Point corner,
            Point opposite,
            Consumer<String> leftOut) {
        requireWritable();
        return shard.copy(source, target, type, Chunks.box(corner, opposite), leftOut);
    }

    String snapshot() {
        return target.snapshot();
    }

    private void decorate(Instance instance) {
        Decorations.attach(
                instance,
                target.toString(),
                pos -> shard.templates()
                        .ask(
                                target,
                                () -> tagsOf(shard.maps().entities(target, List.of(pos))),
                                copy -> copy.entitiesAt(pos)));
    }

    private List<CompoundBinaryTag> tagsOf(List<MapCalls.Entities> chunks) {
        return chunks.stream().flatMap(chunk -> chunk.tags(target).stream()).toList();
    }

    /** Who changed the blocks of this dimension. Narrow the query, then ask for its {@link History#newest} changes. */
    public History history() {
        return new History(shard.worlds().history(target));
    }

    private void requireWritable() {
        if (readOnly) throw new IllegalStateException(target + " was opened read-only");
    }

    @Override
    public String toString() {
        return target.toString();
    }
}
