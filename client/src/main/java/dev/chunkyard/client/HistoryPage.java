package dev.chunkyard.client;

import java.time.Instant;
import java.util.List;
import java.util.UUID;
import net.minestom.server.coordinate.BlockVec;
import org.jspecify.annotations.Nullable;

/**
 * Some changes of blocks, newest first.
 *
 * @param next what {@code History.after} takes for the following page, or null after the last
 * @param completeSince set if the query reaches past what the server keeps, so that earlier changes may be missing
 * @param summary by actor, the busiest first; empty unless it was asked for
 * @param summaryIsPartial whether that counts only the newest changes, there being too many
 */
public record HistoryPage(
        List<Change> changes,
        @Nullable String next,
        @Nullable Instant completeSince,
        List<Share> summary,
        boolean summaryIsPartial) {
    /** Who made a change. Only a player has a UUID. */
    public record Actor(Kind kind, String name, @Nullable UUID uuid) {
        /** What the name is of. */
        public enum Kind {
            /** Nobody was named, so the change is put down to the shard that saved it. */
            SHARD,
            PLAYER,
            LABEL,
            ROLLBACK,
            /** A player who was forgotten, and has no name. */
            FORGOTTEN
        }
    }

    /**
     * One change of one block. The states are as commands write them, since this shard may not know the block.
     *
     * @param dataBefore the block's NBT as text for people, or empty
     */
    public record Change(
            Instant time,
            Actor actor,
            BlockVec position,
            String before,
            String after,
            String dataBefore,
            String dataAfter) {}

    /** One actor's changes. A block is {@code altered} if its kind stays, as when a door opens or a chest is filled. */
    public record Share(Actor actor, long placed, long broken, long altered) {}
}
