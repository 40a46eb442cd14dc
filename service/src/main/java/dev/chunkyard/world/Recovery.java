package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings memory and files back to where the journal ends, in two passes: first the last logged header of each region is
 * put back, then every save is applied to chunks that lack its version. A crash during this changes nothing.
 */
final class Recovery {
    private record RegionKey(WorldRef world, String dimension, RegionPos region) {}

    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private final Volume volume;
    private final Path data;
    private final Catalogue catalogue;
    private final ChunkCache cache;
    private final Map<RegionKey, JournalRecord.Header> headers = new LinkedHashMap<>();
    private final Set<WorldRef> deleted = new HashSet<>();
    private final Set<CachedChunk.Key> toLight = new LinkedHashSet<>();
    private final Map<WorldRef, Optional<World>> worlds = new HashMap<>();
    private final Counter setAside;
    private int saves;

    Recovery(Volume volume, Path data, Catalogue catalogue, ChunkCache cache, MeterRegistry registry) {
        this.volume = volume;
        this.data = data;
        this.catalogue = catalogue;
        this.cache = cache;
        setAside = Counter.builder("chunkyard.saves.quarantined")
                .description("Saves in the journal that this start could not replay in full")
                .register(registry);
    }

    /** The first pass. */
    void survey(byte[] bytes) throws IOException {
        switch (decode(bytes)) {
            case JournalRecord.Header header ->
                headers.put(new RegionKey(header.world(), header.dimension(), header.region()), header);
            case JournalRecord.Deleting(WorldRef world) -> deleted.add(world);
            default -> {}
        }
    }

    /** The second pass. */
    void replay(Journal journal, Claims claims, Answers answers, Lighting lighting) throws IOException {
        try {
            for (JournalRecord.Header header : headers.values()) {
                if (header.image().length == 0 || !(open(header.world()) instanceof World world)) continue;
                Path folder = Layout.regionFolder(volume, world.folder(), header.dimension());
                RegionWriter.restoreHeader(
                        volume, folder.resolve(header.region().fileName()), header.image());
            }
            journal.replay(bytes -> {
                switch (decode(bytes)) {
                    case JournalRecord.Save save -> {
                        if (!apply(save)) setAside(save, bytes);
                        if (save.answered() != null) answers.remember(save.answered());
                    }
                    case JournalRecord.Lit lit -> {
                        if (!(open(lit.world()) instanceof World world)) return;
                        for (ChunkPos pos : lit.chunks())
                            toLight.add(new CachedChunk.Key(world.dimension(lit.dimension()), pos));
                    }
                    case JournalRecord.Answered answered -> answers.remember(answered);
                    case JournalRecord.Forgotten forgotten -> answers.restore(forgotten);
                    case JournalRecord.ClaimRecord record -> claims.restore(record);
                    case JournalRecord.Header _, JournalRecord.Deleting _ -> {}
                }
            });
            for (CachedChunk.Key key : toLight) touch(key);
            lighting.distrust(toLight);
        } finally {
            worlds.values().forEach(world -> world.ifPresent(World::close));
        }
        if (saves > 0) LOG.info("Replayed {} saves, in {} chunks", saves, toLight.size());
    }

    /** False if some of the save has nowhere to go. */
    private boolean apply(JournalRecord.Save save) throws IOException {
        if (!(open(save.world()) instanceof World world)) return deleted.contains(save.world());
        saves++;
        boolean whole = true;
        for (JournalRecord.SavedChunk saved : save.chunks()) {
            CachedChunk chunk = cache.pin(world.dimension(save.dimension()), saved.pos());
            try {
                cache.load(chunk);
                whole &= apply(chunk, saved, save.writer());
            } finally {
                cache.unpin(chunk);
            }
        }
        if (save.tagEdit().length > 0) {
            // Setting values again in their order ends in the same tags, so these need no version.
            Map<String, Nbt> tags = Change.apply(
                    world.tags.ordered(), EditCodec.decode(save.tagEdit()).tags());
            world.tags.order(tags);
            world.tags.show(tags);
        }
        return whole;
    }

    private boolean apply(CachedChunk chunk, JournalRecord.SavedChunk saved, int writer) {
        ChunkData data = chunk.ordered;
        if (data == null) {
            if (chunk.unusable != null || saved.origin() == null) return false;
            data = ChunkCommit.creating(chunk, saved.origin(), saved.generated())
                    .result();
        }
        if (chunk.ordered == null || data.version() < saved.version()) {
            chunk.ordered = data = data.commit(EditCodec.decode(saved.edit()), saved.version(), writer);
            cache.show(chunk, new ChunkState(data, chunk.visible instanceof ChunkState old ? old.light() : null, null));
        }
        toLight.add(chunk.key);
        return true;
    }

    /**
     * Makes a chunk dirty even if its file has it: what a killed process wrote may not be synced, and only a chunk that a
     * checkpoint writes can carry its pending light past the record's end.
     */
    private void touch(CachedChunk.Key key) throws IOException {
        CachedChunk chunk = cache.pin(key.dimension(), key.pos());
        try {
            cache.load(chunk);
            if (chunk.visible instanceof ChunkState state)
                cache.show(chunk, new ChunkState(state.data(), state.light(), null));
        } finally {
            cache.unpin(chunk);
        }
    }

    private void setAside(JournalRecord.Save save, byte[] bytes) throws IOException {
        Path file = SetAside.keep(volume, data, bytes);
        setAside.increment();
        LOG.error(
                "A save to chunks {} of world {} cannot be replayed in full, because its world or a chunk is missing or damaged. It is kept in {}",
                save.chunks().stream()
                        .map(JournalRecord.SavedChunk::pos)
                        .limit(8)
                        .toList(),
                Names.quote(save.world().name()),
                file);
    }

    private @Nullable World open(WorldRef ref) throws IOException {
        Optional<World> world = worlds.get(ref);
        if (world == null) {
            try {
                world = Optional.of(catalogue.open(ref));
            } catch (Refusal e) {
                if (e.kind() != Refusal.Kind.NO_WORLD)
                    throw new IOException("The journal cannot be replayed: " + e.getMessage(), e);
                world = Optional.empty();
            }
            worlds.put(ref, world);
        }
        return world.orElse(null);
    }

    private static JournalRecord decode(byte[] bytes) throws IOException {
        try {
            return RecordCodec.decode(bytes);
        } catch (FormatException e) {
            throw new IOException("The journal cannot be replayed: " + e.getMessage(), e);
        }
    }
}
