package dev.chunkyard.world;

import dev.chunkyard.format.ChunkPos;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claims on one world at one point of the journal's order. */
record ClaimSet(List<Claim> claims) {
    static final ClaimSet NONE = new ClaimSet(List.of());

    /** Why a connection may not write somewhere. */
    record Bar(Answer.Outcome outcome, String problem) {}

    @Nullable
    Bar barOn(String dimension, ChunkPos pos, UUID connection, long fence) {
        return bar(claim -> claim.covers(dimension, pos), connection, fence);
    }

    @Nullable
    Bar barOnTags(UUID connection, long fence) {
        return bar(claim -> claim.area() == null, connection, fence);
    }

    private @Nullable Bar bar(Predicate<Claim> covers, UUID connection, long fence) {
        Claim claim = claims.stream().filter(covers).findFirst().orElse(null);
        if (fence != 0 && (claim == null || claim.token() != fence)) {
            return new Bar(
                    Answer.Outcome.FENCED,
                    "claim " + fence + " has ended"
                            + (claim == null ? "" : ", and shard " + Names.quote(claim.holder()) + " holds one now"));
        }
        if (claim == null || claim.connection().equals(connection)) return null;
        return new Bar(Answer.Outcome.CLAIMED, "shard " + Names.quote(claim.holder()) + " holds a claim there");
    }

    ClaimSet with(Claim claim) {
        return new ClaimSet(Stream.concat(claims.stream(), Stream.of(claim)).toList());
    }

    ClaimSet without(long token) {
        return new ClaimSet(
                claims.stream().filter(claim -> claim.token() != token).toList());
    }
}
