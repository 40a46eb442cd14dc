package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.journal.Journal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The saves that a replay could not apply, because their world or a chunk was removed or damaged behind the server's back. */
public final class SetAside {
    private static final String SUFFIX = ".record";

    private SetAside() {}

    /** Durably keeps a record, once however often it is replayed, and returns its file. */
    static Path keep(Volume volume, Path data, byte[] record) throws IOException {
        Path file = folder(data).resolve("%016x%s".formatted(Hashes.of(record, 0, record.length), SUFFIX));
        volume.createDirectories(data, folder(data));
        volume.replace(file, record);
        return file;
    }

    /** Gives chunks that were just repaired the edits that they missed. */
    public static void apply(Store store, Dimension dimension, Set<ChunkPos> repaired) throws IOException {
        for (var chunk : read(store, dimension, repaired).entrySet()) {
            chunk.getValue().sort(Comparator.comparingLong(JournalRecord.SavedChunk::version));
            store.checkpoints().withRoom(() -> {
                var _ = store.commits()
                        .rewrite(
                                store.background().account(),
                                dimension,
                                List.of(chunk.getKey()),
                                (_, stored) -> after(stored, chunk.getValue()));
            });
        }
    }

    private static Map<ChunkPos, List<JournalRecord.SavedChunk>> read(
            Store store, Dimension dimension, Set<ChunkPos> chunks) throws IOException {
        Map<ChunkPos, List<JournalRecord.SavedChunk>> found = new TreeMap<>();
        Path folder = folder(store.folder());
        for (String name : store.volume().list(folder)) {
            if (name.endsWith(SUFFIX)
                    && store.volume().read(folder.resolve(name), Journal.RECORD_BYTES) instanceof byte[] bytes
                    && RecordCodec.decode(bytes) instanceof JournalRecord.Save save
                    && save.world().id().equals(dimension.world().ref().id())
                    && save.dimension().equals(dimension.key())) {
                for (JournalRecord.SavedChunk saved : save.chunks()) {
                    if (chunks.contains(saved.pos()))
                        found.computeIfAbsent(saved.pos(), _ -> new ArrayList<>())
                                .add(saved);
                }
            }
        }
        return found;
    }

    private static @Nullable ChunkData after(@Nullable ChunkData stored, List<JournalRecord.SavedChunk> saves) {
        ChunkData chunk = stored;
        for (JournalRecord.SavedChunk saved : saves) {
            if (chunk == null && saved.origin() != null) {
                chunk = ChunkDecoder.finished(saved.origin(), saved.pos(), false)
                        .chunk();
                if (saved.generated()) chunk = chunk.asGenerated();
            }
            if (chunk != null && (stored == null || stored.version() < saved.version()))
                chunk = chunk.with(EditCodec.decode(saved.edit()));
        }
        return chunk;
    }

    private static Path folder(Path data) {
        return data.resolve("quarantine").resolve("journal");
    }
}
