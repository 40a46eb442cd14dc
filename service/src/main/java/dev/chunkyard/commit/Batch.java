package dev.chunkyard.commit;

import dev.chunkyard.command.Actor;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Payload;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a shard asks to have saved, as one atomic whole.
 *
 * @param shard the sender's name, for logs
 * @param dataVersion the sender's game version
 * @param worldTags an encoded edit of the world's own tags, or empty
 * @param worldFence the token of the sender's claim on the whole world, or 0
 */
@SuppressWarnings("ArrayRecordComponent")
public record Batch(Id id, String shard, int dataVersion, List<Item> chunks, byte[] worldTags, long worldFence) {
    /**
     * Tells a retry from a new request.
     *
     * @param oldestUnanswered the lowest sequence number that the connection may still retry
     * @param ageMillis how long ago the request was first sent
     */
    public record Id(UUID connection, long sequence, long oldestUnanswered, long ageMillis) {}

    /**
     * The changes to one chunk.
     *
     * @param edit encoded, or empty
     * @param origin what the edit started from, if the shard believes that the chunk is not stored
     * @param generated whether the origin is a generator's output
     * @param fence the token of the claim that the edit was made under, or 0
     * @param rollbacks how many rollbacks of the world the shard knew of when it made the edit
     * @param group changes that follow each other with one number other than 0 are stored whole or not at all
     * @param ofWorldTags whether the edit is of the world's own tags, so that {@code pos} means nothing
     * @param actor who made the edit, or null if that is put down to the shard
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Item(
            ChunkPos pos,
            byte[] edit,
            @Nullable Payload origin,
            boolean generated,
            long fence,
            int rollbacks,
            int group,
            boolean ofWorldTags,
            @Nullable Actor actor) {
        public Item(
                ChunkPos pos,
                byte[] edit,
                @Nullable Payload origin,
                boolean generated,
                long fence,
                int rollbacks,
                int group,
                boolean ofWorldTags) {
            this(pos, edit, origin, generated, fence, rollbacks, group, ofWorldTags, null);
        }

        public Item(ChunkPos pos, byte[] edit, @Nullable Payload origin, boolean generated, long fence, int rollbacks) {
            this(pos, edit, origin, generated, fence, rollbacks, 0, false);
        }

        public static Item ofWorldTags(byte[] edit, long fence, int group) {
            return new Item(new ChunkPos(0, 0), edit, null, false, fence, 0, group, true);
        }

        public Item by(@Nullable Actor who) {
            return new Item(pos, edit, origin, generated, fence, rollbacks, group, ofWorldTags, who);
        }

        public static Item of(ChunkPos pos, ChunkEdit edit) {
            return new Item(pos, EditCodec.encode(edit), null, false, 0, 0);
        }
    }

    /** All that is judged, in order: the chunks, then the edit of the world's tags. */
    List<Item> changes() {
        return worldTags.length == 0
                ? chunks
                : Stream.concat(chunks.stream(), Stream.of(Item.ofWorldTags(worldTags, worldFence, 0)))
                        .toList();
    }

    Actor actorOf(Item item) {
        return item.actor() instanceof Actor named
                ? named
                : Actor.newBuilder().setKind(Actor.Kind.SHARD).setName(shard).build();
    }

    public long bytes() {
        long bytes = worldTags.length;
        for (Item item : chunks)
            bytes += 32
                    + item.edit().length
                    + (item.origin() == null ? 0 : item.origin().bytes().length);
        return bytes;
    }
}
