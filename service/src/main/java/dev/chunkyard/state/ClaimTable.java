package dev.chunkyard.state;

import dev.chunkyard.command.StateImage;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The claims that are committed. How long each has left is the leader's business. */
public final class ClaimTable {
    /** With a slot above them, a token still fits a number in JSON. */
    private static final int TOKEN_BITS = 40;

    private final Map<UUID, ClaimSet> byWorld = new ConcurrentHashMap<>();
    private final Map<Long, Claim> byToken = new ConcurrentSkipListMap<>();
    private final AtomicLong lastToken = new AtomicLong();

    public ClaimSet of(UUID world) {
        return byWorld.getOrDefault(world, ClaimSet.NONE);
    }

    public @Nullable Claim find(long token) {
        return byToken.get(token);
    }

    /** Oldest first. */
    public Collection<Claim> all() {
        return Collections.unmodifiableCollection(byToken.values());
    }

    /** No claim that was ever granted has a higher one. */
    public long lastToken() {
        return lastToken.get();
    }

    void add(Claim claim) {
        byToken.put(claim.token(), claim);
        byWorld.put(claim.world().id(), of(claim.world().id()).with(claim));
        lastToken.accumulateAndGet(claim.token(), Math::max);
    }

    @Nullable
    Claim remove(long token) {
        Claim claim = byToken.remove(token);
        if (claim == null) return null;
        ClaimSet rest = of(claim.world().id()).without(token);
        byWorld.compute(claim.world().id(), (_, _) -> rest.claims().isEmpty() ? null : rest);
        return claim;
    }

    /** Moves the claims on some worlds into a new group's image. Its tokens start far above those of the groups before it. */
    void moveTo(StateImage.Builder image, Predicate<String> leaves) {
        image.setLastClaimToken(
                Math.max(lastToken(), (long) image.getPlacement().getFirstSlot() << TOKEN_BITS));
        for (Claim claim : all()) {
            if (!leaves.test(claim.world().name())) continue;
            image.addClaims(claim.toGrant());
            var _ = remove(claim.token());
        }
    }

    void writeTo(StateImage.Builder image) {
        image.setLastClaimToken(lastToken());
        all().forEach(claim -> image.addClaims(claim.toGrant()));
    }

    void restore(StateImage image) {
        lastToken.set(image.getLastClaimToken());
        image.getClaimsList().forEach(grant -> add(Claim.of(grant)));
    }
}
