package dev.chunkyard.client.internal.replica;

import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.ChunkTracker;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.Fingerprint;
import dev.chunkyard.client.internal.minestom.MinestomInternals;
import dev.chunkyard.client.internal.minestom.SparseLightChunk;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Fetcher;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.client.internal.sync.Baseline;
import dev.chunkyard.client.internal.sync.Stored;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import java.util.Map;
import java.util.function.Supplier;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/** Makes the game's chunks from what the server has of one dimension, each with its {@link Replica}. */
public final class Replicas {
    /** The caller must keep the chunk alive. */
    public record Loaded(Chunk chunk, Replica replica) {}

    /** Answers in the server's place while that is away, if it can. */
    public interface Standby {
        Standby NONE = new Standby() {};

        default Fetched chunk(ChunkPos pos, Supplier<Fetched> online) {
            return online.get();
        }

        default Map<String, Nbt> tags(Supplier<Map<String, Nbt>> online) {
            return online.get();
        }
    }

    private final Target target;
    private final Standby standby;
    private final Fetcher fetcher;
    private final WorldCalls worlds;
    private final Biomes biomes = new Biomes();

    public Replicas(Link link, Target target, boolean readOnly, Standby standby) {
        this.standby = standby;
        this.target = target;
        fetcher = new Fetcher(link, target, readOnly);
        worlds = new WorldCalls(link);
    }

    public Target target() {
        return target;
    }

    public Fetched fetch(ChunkPos pos) {
        return standby.chunk(pos, () -> fetcher.fetch(pos));
    }

    /** Whether a chunk keeps failing to load although the server answers. */
    public boolean isUnreadable(ChunkPos pos) {
        try {
            return fetcher.isFailing(pos) && worlds.glanceAt(target) != null;
        } catch (RefusedException _) {
            return true;
        }
    }

    public Map<String, Nbt> fetchTags() {
        return standby.tags(this::fetchTagsFromServer);
    }

    public Map<String, Nbt> fetchTagsFromServer() {
        return worlds.describe(target, true).tags();
    }

    /** The stored chunk, or a generated one if it is absent. Null if it is absent and the instance has no generator. */
    public @Nullable Loaded create(Instance instance, Fetched fetched) {
        SparseLightChunk.makeDefault(instance);
        ChunkPos pos = fetched.pos();
        if (fetched.decode(target) instanceof Decoded.Finished stored) {
            Chunk chunk = instance.getChunkSupplier().createChunk(instance, pos.x(), pos.z());
            ChunkTracker tracker = new ChunkTracker(chunk, Chunks.fill(chunk, stored, biomes), biomes);
            Stored known = Stored.of(fetched.baseline(stored.chunk()), Stored.Origin.SERVER, fetched.version());
            return new Loaded(
                    chunk, new Replica(target, pos, tracker, known, fetched.lightHash(), fetched.rollbacks()));
        }
        if (instance.generator() == null || !(instance instanceof InstanceContainer container)) return null;
        // A loader hears nothing between returning null and the game's first edit, so it must generate by itself.
        Chunk chunk = MinestomInternals.generate(container, pos);
        Replica replica = chunk.shouldGenerate()
                ? asItIs(chunk, Stored.Origin.GENERATED, fetched.rollbacks())
                : ofVoid(chunk, fetched.rollbacks());
        MinestomInternals.applyLateForks(chunk);
        return new Loaded(chunk, replica);
    }

    /** For a chunk that began empty because it was absent. */
    public Replica ofVoid(Chunk chunk, int rollbacks) {
        return absent(chunk, Chunks.empty(chunk, biomes), Fingerprint.unsure(chunk), Stored.Origin.VOID, rollbacks);
    }

    /** For a chunk that was not loaded from this world. */
    public Replica ofForeign(Chunk chunk) {
        return asItIs(chunk, Stored.Origin.FOREIGN, Integer.MAX_VALUE);
    }

    /** Any tags that the handler has count as edits. */
    public Replica ofTags(TagHandler handler) {
        Stored none = Stored.of(Baseline.ofTags(Map.of()), Stored.Origin.SERVER, 0);
        return new Replica(target, null, new ChunkTracker(handler, biomes), none, 0, Integer.MAX_VALUE);
    }

    private Replica asItIs(Chunk chunk, Stored.Origin origin, int rollbacks) {
        Chunks.Captured captured = Chunks.capture(chunk, biomes);
        return absent(chunk, captured.content(), captured.print(), origin, rollbacks);
    }

    private Replica absent(Chunk chunk, ChunkData content, Fingerprint print, Stored.Origin origin, int rollbacks) {
        return new Replica(
                target,
                content.pos(),
                new ChunkTracker(chunk, print, biomes),
                Stored.of(Baseline.of(content), origin, 0),
                0,
                rollbacks);
    }
}
