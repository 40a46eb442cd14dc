package dev.chunkyard.state;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claims on one world at one point of the log's order, oldest first. */
public record ClaimSet(List<Claim> claims) {
    static final ClaimSet NONE = new ClaimSet(List.of());

    public @Nullable Claim first(Predicate<Claim> wanted) {
        for (Claim claim : claims) {
            if (wanted.test(claim)) return claim;
        }
        return null;
    }

    public ClaimSet with(Claim claim) {
        return new ClaimSet(Stream.concat(claims.stream(), Stream.of(claim)).toList());
    }

    public ClaimSet without(long token) {
        return new ClaimSet(
                claims.stream().filter(claim -> claim.token() != token).toList());
    }
}
