package dev.chunkyard.commit;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.format.Box;
import dev.chunkyard.state.Claim;
import dev.chunkyard.state.ClaimSet;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.WorldNotes;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where shards may write in a world, at one point of the log's order.
 *
 * @param running the rollback that is under way, if any
 */
record WriteRules(ClaimSet claims, @Nullable RollbackPlan running, WorldNotes notes) {
    /** Why a connection may not make a change at all. */
    record Bar(SaveResult.Outcome outcome, String problem) {}

    @Nullable
    Bar barOn(String dimension, UUID connection, Batch.Item item) {
        Claim claim =
                claims.first(each -> item.ofWorldTags() ? each.area() == null : each.covers(dimension, item.pos()));
        if (item.fence() != 0 && (claim == null || claim.token() != item.fence())) {
            return new Bar(
                    SaveResult.Outcome.FENCED,
                    "claim " + item.fence() + " has ended"
                            + (claim == null ? "" : ", and shard " + Names.quote(claim.holder()) + " holds one now"));
        }
        if (claim == null || claim.connection().equals(connection)) return null;
        return new Bar(SaveResult.Outcome.CLAIMED, "shard " + Names.quote(claim.holder()) + " holds a claim there");
    }

    /** Where cells are refused that a shard changed when it had caught up with {@code known} rollbacks. */
    List<Box> rolledBack(String dimension, int known) {
        List<Box> ended = notes.rolledBackSince(known, dimension);
        if (running == null || !running.getDimensionsList().contains(dimension)) return ended;
        return Stream.concat(ended.stream(), Fields.fenced(running).stream()).toList();
    }

    /** Whether a batch fares the same under both. Claims that came or went elsewhere make no difference. */
    @SuppressWarnings("ReferenceEquality")
    boolean judgesAlike(WriteRules other, String dimension, Batch batch) {
        if (running != other.running || notes.rollbackCount() != other.notes.rollbackCount()) return false;
        UUID connection = batch.id().connection();
        return claims == other.claims
                || batch.changes().stream()
                        .allMatch(item -> Objects.equals(
                                barOn(dimension, connection, item), other.barOn(dimension, connection, item)));
    }
}
