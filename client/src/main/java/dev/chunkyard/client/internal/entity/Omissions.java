package dev.chunkyard.client.internal.entity;

import com.google.common.base.Ascii;
import com.google.common.cache.CacheBuilder;
import dev.chunkyard.format.ChunkPos;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what a world's decoration lacks: each kind and cause once, however many instances and chunks meet it. */
record Omissions(String world) {
    private static final Logger LOG = LoggerFactory.getLogger(Omissions.class);
    private static final Set<List<String>> SAID = Collections.newSetFromMap(CacheBuilder.newBuilder()
            .maximumSize(10_000)
            .<List<String>, Boolean>build()
            .asMap());

    void notSpawned(String id, ChunkPos pos, String why) {
        if (isNew(id, why))
            LOG.warn("In {}, {} is not spawned, first in chunk {}: {}", world, plain(id), pos, plain(why));
    }

    void spawnedWithout(String id, ChunkPos pos, String part) {
        if (isNew(id, part)) {
            LOG.warn(
                    "In {}, {} is spawned without its {}, first in chunk {}: this shard cannot read that",
                    world,
                    plain(id),
                    plain(part),
                    pos);
        }
    }

    void unavailable(ChunkPos pos, RuntimeException cause) {
        if (isNew("", cause.getClass().getName()))
            LOG.warn("In {}, the entities of chunk {} are missing until it is loaded again", world, pos, cause);
    }

    private boolean isNew(String id, String cause) {
        return SAID.add(List.of(world, plain(id), plain(cause)));
    }

    private static String plain(String stored) {
        return Ascii.truncate(stored, 200, "...").replaceAll("\\p{C}", "?");
    }
}
