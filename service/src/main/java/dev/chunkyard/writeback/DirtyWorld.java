package dev.chunkyard.writeback;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.CreateDimension;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.command.Uuid;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a world's files lacked between two commands.
 *
 * @param turn later captures have higher ones
 * @param tags null if the file has them, and likewise {@code notes}
 */
public record DirtyWorld(
        World world,
        long turn,
        Map<CachedChunk, ChunkState> chunks,
        @Nullable Map<String, Nbt> tags,
        @Nullable WorldNotes notes) {
    /** Commands that bring back what is here, for a world that cannot be written. */
    List<Command> asCommands() {
        if (world.shows() != null) return List.of();
        Uuid id = Fields.of(world.id());
        int replacedAt = world.notes().replacedAt();
        List<Command.Builder> commands = new ArrayList<>();
        if (notes != null) {
            notes.sky()
                    .forEach((key, sky) -> commands.add(Command.newBuilder()
                            .setCreateDimension(CreateDimension.newBuilder()
                                    .setWorld(id)
                                    .setDimension(key)
                                    .setHasSky(sky)
                                    .setReplacedAt(replacedAt))));
            for (WorldNotes.Rollback rollback : notes.rollbacks()) {
                commands.add(Command.newBuilder()
                        .setEndRollback(RollbackPlan.newBuilder()
                                .setWorld(id)
                                .setCountBefore(rollback.number() - 1)
                                .addDimensions(rollback.dimension())
                                .setArea(Fields.of(rollback.area()))));
            }
        }
        if (tags != null) {
            byte[] edit = EditCodec.encode(ChunkEdit.ofTags(world.tagFile().changesTo(tags)));
            commands.add(Command.newBuilder()
                    .setCommitSave(CommitSave.newBuilder()
                            .setWorld(id)
                            .setTagEdit(Fields.of(edit))
                            .setReplacedAt(replacedAt)));
        }
        chunks.forEach((chunk, state) -> commands.add(Command.newBuilder()
                .setCommitSave(CommitSave.newBuilder()
                        .setWorld(id)
                        .setDimension(chunk.dimension().key())
                        .setReplacedAt(replacedAt)
                        .addChunks(ChunkWrite.newBuilder()
                                .setX(chunk.pos().x())
                                .setZ(chunk.pos().z())
                                .setOriginCompression(
                                        state.payload().compression().id())
                                .setOrigin(Fields.of(state.payload().bytes()))))));
        return commands.stream().map(Command.Builder::build).toList();
    }
}
