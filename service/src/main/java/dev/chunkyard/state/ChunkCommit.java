package dev.chunkyard.state;

import com.google.protobuf.ByteString;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.Fields;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Payload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one commit does to one chunk: the part of the command, and the chunk that results.
 *
 * @param changesLight whether the light that the chunk had may be wrong afterwards
 */
public record ChunkCommit(ChunkWrite write, ChunkData result, boolean changesLight) {
    /** The hint that goes with a save, which spares the leader applying it a second time. */
    public record Merged(List<ChunkCommit> commits) {}

    private static final ByteString NO_EDIT = Fields.of(EditCodec.encode(ChunkEdit.NONE));

    /** A commit that has no edit yet, to a stored chunk. */
    public static ChunkCommit to(ChunkData stored) {
        return new ChunkCommit(at(stored.pos()).setBaseVersion(stored.version()).build(), stored, false);
    }

    /** A commit that has no edit yet, and creates its chunk. */
    public static ChunkCommit creating(ChunkPos pos, Payload origin, boolean generated) {
        ChunkData data = ChunkDecoder.finished(origin, pos, false).chunk();
        ChunkWrite write = at(pos).setOriginCompression(origin.compression().id())
                .setOrigin(Fields.of(origin.bytes()))
                .setGenerated(generated)
                .build();
        return new ChunkCommit(write, generated ? data.asGenerated() : data, false);
    }

    /** Applies whatever of a logged write a chunk lacks. Null if the chunk is absent, and the write does not create it. */
    static @Nullable ChunkCommit replay(@Nullable ChunkData stored, ChunkWrite write, int writer) {
        ChunkData base = stored;
        if (write.getOriginCompression() != 0 && (stored == null || write.getEditsCount() == 0)) {
            Payload origin = new Payload(
                    Compression.byId(write.getOriginCompression()),
                    write.getOrigin().toByteArray());
            base = creating(pos(write), origin, write.getGenerated()).result;
            if (stored != null && stored.version() >= base.version()) base = stored;
        }
        if (base == null) return null;
        ChunkCommit commit = new ChunkCommit(write, base, false);
        for (ChunkWrite.Edit edit : write.getEditsList()) {
            if (stored == null || stored.version() < edit.getVersion())
                commit = commit.with(write, EditCodec.decode(edit.getEdit().toByteArray()), edit.getVersion(), writer);
        }
        return commit;
    }

    static ChunkPos pos(ChunkWrite write) {
        return new ChunkPos(write.getX(), write.getZ());
    }

    public ChunkCommit then(ChunkEdit edit, long version, int writer, Actor actor) {
        return with(
                write.toBuilder()
                        .addEdits(ChunkWrite.Edit.newBuilder()
                                .setVersion(version)
                                .setActor(actor)
                                .setEdit(Fields.of(EditCodec.encode(edit))))
                        .build(),
                edit,
                version,
                writer);
    }

    public boolean creates() {
        return write.getOriginCompression() != 0;
    }

    public boolean hasEdits() {
        return write.getEditsCount() > 0;
    }

    /** Whether it stores more than a generator's output. */
    boolean holdsWork() {
        return !write.getGenerated()
                || write.getEditsList().stream()
                        .anyMatch(edit -> !edit.getEdit().equals(NO_EDIT));
    }

    private ChunkCommit with(ChunkWrite longer, ChunkEdit edit, long version, int writer) {
        ChunkData next = result.commit(edit, version, writer);
        return new ChunkCommit(
                longer,
                next,
                changesLight
                        || edit.changesLight()
                        || next.sections().size() != result.sections().size());
    }

    private static ChunkWrite.Builder at(ChunkPos pos) {
        return ChunkWrite.newBuilder().setX(pos.x()).setZ(pos.z());
    }
}
