package dev.chunkyard.client.internal.template;

import com.google.common.collect.Lists;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.UnusableChunkException;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Fetcher;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.MapCalls;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.Payload;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fetches one version of a map: of its chunks, entities and files only those whose hashes an earlier copy lacks. */
final class MapDownload {
    /** The most that one copy may take, and all that are in memory together. */
    static final long BYTES = 512L << 20;

    private static final int MOST_CHUNKS = 262_144;
    private static final int CHUNKS_AT_ONCE = 512;
    private static final Duration CHANGING = Duration.ofSeconds(10);

    private final Link link;
    private final WorldCalls worlds;
    private final MapCalls maps;
    private final Map<ByteBuffer, Payload> payloads = new ConcurrentHashMap<>();
    private final Map<ByteBuffer, byte[]> files = new HashMap<>();

    MapDownload(Link link, @Nullable MapCopy earlier) {
        this.link = link;
        worlds = new WorldCalls(link);
        maps = new MapCalls(link);
        if (earlier != null) remember(earlier);
    }

    /** Starts again if the world changes meanwhile, so that no game gets parts of two versions. */
    MapCopy run(Target name) {
        long start = System.nanoTime();
        for (int attempt = 0; attempt < 5 || System.nanoTime() - start < CHANGING.toNanos(); attempt++) {
            WorldCalls.Description world = worlds.describe(name, true);
            MapCopy copy = fetch(world);
            checkSize(world.target(), copy.bytes());
            if (worlds.describe(name, false).revision() == world.revision()) return copy;
            remember(copy);
        }
        throw new UnavailableException(
                "World '" + name.world() + "' kept changing while it was fetched whole; use a snapshot of it", null);
    }

    private MapCopy fetch(WorldCalls.Description world) {
        Target target = world.target();
        MapCalls.Manifest manifest = maps.manifest(target, MOST_CHUNKS);
        Map<ChunkPos, Fetched> chunks = new ConcurrentHashMap<>();
        Map<ChunkPos, String> unusable = new ConcurrentHashMap<>();
        Fetcher fetcher = new Fetcher(link, target, true);
        AtomicLong bytes = new AtomicLong();
        for (List<MapCalls.Listed> some : Lists.partition(manifest.chunks(), CHUNKS_AT_ONCE)) {
            Parallel.run(Lists.transform(some, listed -> () -> {
                try {
                    Fetched chunk = payloads.get(listed.hash()) instanceof Payload known
                            ? new Fetched(
                                    listed.pos(),
                                    known,
                                    null,
                                    listed.version(),
                                    listed.lightHash(),
                                    manifest.rollbacks())
                            : fetcher.fetch(listed.pos());
                    // Without bytes it has changed since the manifest, which the revision will show.
                    if (chunk.payload() == null) return;
                    chunks.put(listed.pos(), chunk);
                    bytes.addAndGet(chunk.payload().bytes().length);
                } catch (UnusableChunkException e) {
                    unusable.put(listed.pos(), String.valueOf(e.getMessage()));
                }
            }));
            checkSize(target, bytes.get());
        }
        return new MapCopy(
                world,
                manifest.rollbacks(),
                chunks,
                MapCopy.index(manifest.rows()),
                unusable,
                entities(target, manifest),
                files(target));
    }

    private static void checkSize(Target target, long bytes) {
        if (bytes > BYTES)
            throw new RefusedException(
                    "The " + target + " is too large to keep: it takes over " + (BYTES >> 20) + " MiB", null);
    }

    private Map<ChunkPos, MapCalls.Entities> entities(Target target, MapCalls.Manifest manifest) {
        Map<ChunkPos, MapCalls.Entities> entities = new HashMap<>();
        List<ChunkPos> missing = new ArrayList<>();
        for (MapCalls.Listed listed : manifest.entities()) {
            if (payloads.get(listed.hash()) instanceof Payload known)
                entities.put(listed.pos(), new MapCalls.Entities(listed.pos(), known, ""));
            else missing.add(listed.pos());
        }
        maps.entities(target, missing).forEach(fetched -> entities.put(fetched.pos(), fetched));
        return entities;
    }

    private SequencedMap<String, byte[]> files(Target target) {
        SequencedMap<String, byte[]> all = new LinkedHashMap<>();
        maps.listFiles(target)
                .forEach((name, hash) -> Optional.ofNullable(files.get(hash))
                        .or(() -> maps.file(target, name))
                        .ifPresent(data -> all.put(name, data)));
        return all;
    }

    private void remember(MapCopy copy) {
        Stream.concat(
                        copy.chunks().values().stream().map(Fetched::payload),
                        copy.entities().values().stream().map(MapCalls.Entities::payload))
                .forEach(payload -> {
                    if (payload != null) payloads.put(ByteBuffer.wrap(ContentHash.of(payload.bytes())), payload);
                });
        copy.files().values().forEach(data -> files.put(ByteBuffer.wrap(ContentHash.of(data)), data));
    }
}
