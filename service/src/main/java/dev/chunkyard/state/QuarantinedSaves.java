package dev.chunkyard.state;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.Fields;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.log.Journal;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The saves that could not be applied here, because their world or a chunk was removed or damaged behind the server's back. */
public final class QuarantinedSaves {
    private static final String SUFFIX = ".save";

    private final Volume volume;
    private final Path data;

    public QuarantinedSaves(Volume volume, Path data) {
        this.volume = volume;
        this.data = data;
    }

    public Path folder() {
        return data.resolve("quarantine").resolve("journal");
    }

    /** Durably keeps a save, once however often it is replayed, and returns its file. */
    @CanIgnoreReturnValue
    public Path keep(CommitSave save) throws IOException {
        byte[] bytes = save.toByteArray();
        Path file = folder().resolve("%016x%s".formatted(Hashes.of(bytes, 0, bytes.length), SUFFIX));
        volume.createDirectories(data, folder());
        volume.replace(file, bytes);
        return file;
    }

    /** For each of these chunks that missed saves, what gives it those. Null stands for an absent chunk. */
    public Map<ChunkPos, UnaryOperator<@Nullable ChunkData>> missedBy(Dimension dimension, Set<ChunkPos> chunks)
            throws IOException {
        record Missed(ChunkWrite write, int writer) {}
        Map<ChunkPos, List<Missed>> found = new HashMap<>();
        for (String name : volume.list(folder())) {
            if (!name.endsWith(SUFFIX)
                    || !(volume.read(folder().resolve(name), Journal.RECORD_BYTES) instanceof byte[] bytes)) continue;
            CommitSave save = CommitSave.parseFrom(bytes);
            if (!Fields.id(save.getWorld()).equals(dimension.world().id())
                    || !save.getDimension().equals(dimension.key())) continue;
            for (ChunkWrite write : save.getChunksList()) {
                if (chunks.contains(ChunkCommit.pos(write)))
                    found.computeIfAbsent(ChunkCommit.pos(write), _ -> new ArrayList<>())
                            .add(new Missed(write, save.getWriter()));
            }
        }
        Map<ChunkPos, UnaryOperator<@Nullable ChunkData>> catchUps = new HashMap<>();
        found.forEach((pos, all) -> catchUps.put(pos, stored -> {
            all.sort(Comparator.comparingLong(missed -> missed.write().getEditsCount() == 0
                    ? 0
                    : missed.write().getEdits(0).getVersion()));
            ChunkData chunk = stored;
            for (Missed missed : all) {
                if (ChunkCommit.replay(chunk, missed.write(), missed.writer()) instanceof ChunkCommit commit)
                    chunk = commit.result();
            }
            return chunk;
        }));
        return catchUps;
    }
}
