package dev.chunkyard.crash;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.group.Group;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a store should hold: plain maps, which know nothing of journals or files. Never changed in place. */
record Model(SortedMap<String, Content> worlds) {
    /** Every place that a workload may fill: four regions meet at the first four. */
    static final List<ChunkPos> PLACES = List.of(
            new ChunkPos(0, 0),
            new ChunkPos(-1, 0),
            new ChunkPos(0, -1),
            new ChunkPos(-1, -1),
            new ChunkPos(1, 0),
            new ChunkPos(5, 5));

    /** One world. */
    static final class Content {
        static final Content EMPTY = new Content(Map.of(), Map.of());

        /** By the chunks' bytes, since thousands of lives arrive at the same few worlds. */
        private static final Cache<Map<ChunkPos, ByteBuffer>, Map<ChunkPos, ChunkLight>> LIGHTS =
                Caffeine.newBuilder().maximumSize(256).executor(Runnable::run).build();

        final Map<ChunkPos, ChunkData> chunks;
        final Map<String, Nbt> tags;
        private @Nullable Map<ChunkPos, ChunkLight> light;

        Content(Map<ChunkPos, ChunkData> chunks, Map<String, Nbt> tags) {
            this.chunks = chunks;
            this.tags = tags;
        }

        private Map<ChunkPos, ChunkLight> referenceLight() {
            Map<ChunkPos, ByteBuffer> blocks = new HashMap<>();
            chunks.forEach((pos, chunk) -> blocks.put(
                    pos, ByteBuffer.wrap(ChunkEncoder.encodeBare(chunk).bytes())));
            return LIGHTS.get(blocks, _ -> ReferenceLight.compute(chunks, true));
        }

        private Optional<String> differenceFrom(Seen seen) {
            if (!tags.equals(seen.tags())) return Optional.of("its tags are " + seen.tags());
            if (!chunks.keySet().equals(seen.chunks().keySet()))
                return Optional.of("it has chunks " + seen.chunks().keySet());
            for (ChunkData chunk : chunks.values()) {
                if (!ChunkEdit.between(chunk, seen.chunks().get(chunk.pos()).chunk())
                        .isEmpty()) return Optional.of("chunk " + chunk.pos() + " differs");
            }
            if (!seen.served()) return Optional.empty();
            if (light == null) light = referenceLight();
            return chunks.keySet().stream()
                    .filter(pos -> light.get(pos).hash()
                            != seen.chunks().get(pos).light().hash())
                    .findFirst()
                    .map(pos -> "the light of chunk " + pos + " is wrong");
        }
    }

    /** One world as a store served it, or a snapshot as its files hold it, where light may be pending. */
    record Seen(Map<ChunkPos, Decoded.Finished> chunks, Map<String, Nbt> tags, boolean served) {
        static Seen in(Group store, World world) throws IOException {
            Map<ChunkPos, Decoded.Finished> chunks = new HashMap<>();
            List<Loaded> answers = store.loads().load(new Workers.Account(), world.dimension(""), PLACES);
            for (int i = 0; i < PLACES.size(); i++) {
                ChunkPos pos = PLACES.get(i);
                switch (answers.get(i)) {
                    case Loaded.Found found -> chunks.put(pos, ChunkDecoder.finished(found.payload(), pos, true));
                    case Loaded.Absent _ -> {}
                    case Loaded.Unavailable(String cause) -> throw new IOException(cause);
                    case Loaded.Unusable(Decoded.Unusable cause) ->
                        throw new AssertionError(world + ", chunk " + pos + " " + cause.explanation());
                }
            }
            return new Seen(chunks, MapSteps.withFiles(world.tags(), store.volume(), world.folder()), true);
        }
    }

    Model with(String world, Content content) {
        SortedMap<String, Content> changed = new TreeMap<>(worlds);
        changed.put(world, content);
        return new Model(changed);
    }

    Model without(String world) {
        SortedMap<String, Content> changed = new TreeMap<>(worlds);
        changed.remove(world);
        return new Model(changed);
    }

    /** The one of {@code allowed} that the store holds, with the right light. Fails if there is none. */
    static Model match(Group store, List<Model> allowed) throws IOException {
        Map<String, Seen> seen = new TreeMap<>();
        for (String name : store.catalogue().names()) {
            try (World world = store.catalogue().open(name)) {
                seen.put(name, Seen.in(store, world));
            }
        }
        seen.putAll(Backups.seenIn(store));
        List<String> differences = new ArrayList<>();
        for (Model model : allowed) {
            Optional<String> difference = model.differenceFrom(seen);
            if (difference.isEmpty()) return model;
            differences.add(difference.get());
        }
        throw new AssertionError("the store holds no state that is allowed: " + differences);
    }

    private Optional<String> differenceFrom(Map<String, Seen> seen) {
        if (!worlds.keySet().equals(seen.keySet()))
            return Optional.of("the worlds are " + seen.keySet() + ", not " + worlds.keySet());
        return worlds.keySet().stream()
                .flatMap(
                        name -> worlds
                                .get(name)
                                .differenceFrom(seen.get(name))
                                .map(text -> "in world " + name + ", " + text)
                                .stream())
                .findFirst();
    }
}
