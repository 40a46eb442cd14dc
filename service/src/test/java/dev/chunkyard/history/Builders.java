package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.group.Group;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldRef;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/** Players who edit one world of a group. */
public record Builders(Group group, String world) {
    public static Actor player(String name) {
        return Actor.newBuilder()
                .setKind(Actor.Kind.PLAYER)
                .setName(name)
                .setPlayer(Fields.of(UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8))))
                .build();
    }

    public static BlockEntity chestOf(int diamonds) {
        return BlockEntity.of(
                "minecraft:chest",
                CompoundBinaryTag.builder().putInt("diamonds", diamonds).build());
    }

    public void set(Actor who, int x, int y, int z, String block) throws IOException {
        set(who, x, y, z, block, null);
    }

    /** With no actor, it is the shard's edit. */
    public void set(Actor who, int x, int y, int z, String block, BlockEntity entity) throws IOException {
        ChunkPos pos = new ChunkPos(x >> 4, z >> 4);
        int cell = Cells.block(x, y, z);
        ChunkData now = chunk(pos);
        save(
                who,
                pos,
                ChunkEdit.builder()
                        .block(
                                cell,
                                now.block(cell),
                                BlockState.parse(block),
                                now.entities().get(cell),
                                entity)
                        .build());
    }

    public void save(Actor who, ChunkPos pos, ChunkEdit edit) throws IOException {
        try (World open = group.catalogue().open(world)) {
            save(new Batch.Item(pos, EditCodec.encode(edit), null, false, 0, open.rollbacks()).by(who));
        }
    }

    public void save(Batch.Item... items) throws IOException {
        try (World open = group.catalogue().open(world)) {
            var id = new Batch.Id(UUID.randomUUID(), 1, 0, 0);
            var _ = group.commits()
                    .save(
                            new Workers.Account(),
                            open.dimension(""),
                            new Batch(id, "east", BlockTable.dataVersion(), List.of(items), new byte[0], 0));
        }
    }

    /** Logs a command that nothing has judged. */
    public void log(Command.Builder command) throws IOException {
        var applied = group.log().prepare(command.build(), null).append();
        group.log().push();
        applied.join();
    }

    public ChunkData chunk(ChunkPos pos) throws IOException {
        try (World open = group.catalogue().open(world)) {
            return ((Decoded.Finished) group.loads().peek(open.dimension(""), pos)).chunk();
        }
    }

    /** Its name, without the namespace. */
    public String block(int x, int y, int z) throws IOException {
        return brief(chunk(new ChunkPos(x >> 4, z >> 4)).block(Cells.block(x, y, z)));
    }

    public WorldRef ref() throws IOException {
        try (World open = group.catalogue().open(world)) {
            return open.ref();
        }
    }

    public HistoryQuery everything() throws IOException {
        return HistoryQuery.of(ref(), null, Box.EVERYWHERE);
    }

    /** The whole history, newest first, as in "ann 1,2,3 air>stone". */
    public List<String> story() throws IOException {
        return group.history().page(everything(), "", 100_000).changes().stream()
                .map(Builders::tell)
                .toList();
    }

    static String tell(BlockChange change) {
        return "%s %d,%d,%d %s>%s"
                .formatted(
                        Actors.describe(change.actor()),
                        change.x(),
                        change.y(),
                        change.z(),
                        brief(change.before()),
                        brief(change.after()));
    }

    private static String brief(BlockState state) {
        return state.name().replace("minecraft:", "");
    }
}
