package dev.chunkyard.state;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.Fields;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a committed save visible: to loads, to light and to the feed. */
public final class SaveApplier {
    private static final Logger LOG = LoggerFactory.getLogger(SaveApplier.class);

    private final Counter quarantined;
    private final ChunkCache cache;
    private final Lighting lighting;
    private final Feed feed;
    private final QuarantinedSaves quarantine;
    private final Divergence divergence;

    public SaveApplier(
            ChunkCache cache,
            Lighting lighting,
            Feed feed,
            QuarantinedSaves quarantine,
            Divergence divergence,
            MeterRegistry registry) {
        this.divergence = divergence;
        this.cache = cache;
        this.lighting = lighting;
        this.feed = feed;
        this.quarantine = quarantine;
        quarantined = Counter.builder("chunkyard.saves.quarantined")
                .description("Saves in the journal that this start could not replay in full")
                .register(registry);
    }

    /** {@code again} says that the files may hold any part of the save already, and of its light. */
    void apply(World world, CommitSave save, ChunkCommit.@Nullable Merged merged, boolean again) throws IOException {
        if (save.getChunksCount() > 0) applyChunks(world.dimension(save.getDimension()), save, merged, again);
        if (save.getTagEdit().isEmpty()) return;
        // Setting values again in their order ends in the same tags, so these need no version.
        world.tagFile().change(EditCodec.decode(save.getTagEdit().toByteArray()).tags());
        feed.worldChanged(world.id(), true);
    }

    /** Has a chunk lit afresh and written again: what a killed process wrote may not be synced, and may lack its neighbours' light. */
    void distrust(Dimension dimension, ChunkPos pos) throws IOException {
        CachedChunk chunk = cache.pin(dimension, pos);
        try {
            cache.load(chunk);
            if (chunk.visible() instanceof ChunkState state) cache.show(chunk, state.data());
            lighting.distrust(List.of(chunk.key()));
        } finally {
            cache.unpin(chunk);
        }
    }

    void quarantine(CommitSave save) throws IOException {
        divergence.found(
                "a save finds its world or a chunk missing or damaged, in world " + Fields.id(save.getWorld()));
        Path file = quarantine.keep(save);
        quarantined.increment();
        LOG.error(
                "A save to chunks {} of the world with id {} cannot be replayed in full, because its world or a chunk is missing or damaged. It is kept in {}",
                save.getChunksList().stream().map(ChunkCommit::pos).limit(8).toList(),
                Fields.id(save.getWorld()),
                file);
    }

    private void applyChunks(Dimension dimension, CommitSave save, ChunkCommit.@Nullable Merged merged, boolean again)
            throws IOException {
        List<CachedChunk> pinned = new ArrayList<>();
        Map<CachedChunk, ChunkCommit> commits = new LinkedHashMap<>();
        try {
            for (ChunkWrite write : save.getChunksList()) {
                CachedChunk chunk = cache.pin(dimension, ChunkCommit.pos(write));
                pinned.add(chunk);
                if (merged == null) cache.load(chunk);
                if (chunk.unusable() != null) continue;
                if (isOutOfStep(chunk, write, again))
                    divergence.found(
                            dimension.describe(chunk.pos()) + " is not the version that a save was judged against");
                ChunkCommit commit = merged != null && isAtBase(chunk, write)
                        ? merged.commits().get(pinned.size() - 1)
                        : ChunkCommit.replay(
                                chunk.visible() instanceof ChunkState state ? state.data() : null,
                                write,
                                save.getWriter());
                if (commit != null) commits.put(chunk, commit);
            }
            dimension.noteChunks();
            lighting.during(
                    dimension, commits.size(), () -> commits.forEach((chunk, commit) -> show(chunk, commit, again)));
        } finally {
            pinned.forEach(cache::unpin);
        }
        if (commits.size() < save.getChunksCount()) quarantine(save);
    }

    private void show(CachedChunk chunk, ChunkCommit commit, boolean again) {
        ChunkState old = chunk.visible();
        boolean inStep = !again && isAtBase(chunk, commit.write());
        cache.show(chunk, commit.result());
        if (inStep) lighting.changed(chunk, old, commit.changesLight());
        else lighting.distrust(List.of(chunk.key()));
        if (old == null || !inStep) feed.created(chunk.key(), commit.holdsWork());
        else
            commit.write()
                    .getEditsList()
                    .forEach(edit -> feed.edited(
                            chunk.key(), edit.getVersion(), edit.getEdit().toByteArray()));
    }

    /** In a replay the chunk may be ahead, and never behind. */
    private static boolean isOutOfStep(CachedChunk chunk, ChunkWrite write, boolean again) {
        if (write.getEditsCount() == 0 || isAtBase(chunk, write)) return false;
        return !again
                || (chunk.visible() instanceof ChunkState state && state.data().version() < write.getBaseVersion());
    }

    /** Whether the chunk is the one that the write was judged against. */
    private static boolean isAtBase(CachedChunk chunk, ChunkWrite write) {
        return chunk.visible() instanceof ChunkState state
                ? write.getOriginCompression() == 0 && state.data().version() == write.getBaseVersion()
                : write.getOriginCompression() != 0;
    }
}
