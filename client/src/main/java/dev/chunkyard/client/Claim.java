package dev.chunkyard.client;

import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.claim.Leases;
import org.jspecify.annotations.Nullable;

/**
 * This shard's right to be the only writer of some chunks. It is renewed in the background until it is closed.
 *
 * <p>A claim is lost if the shard is cut off for longer than its lease, or an operator revokes it. An edit that was made
 * under a claim is stored only while that claim lasts.
 */
public final class Claim implements AutoCloseable {
    private final Leases owner;
    private final Lease lease;

    Claim(Leases owner, Lease lease) {
        this.owner = owner;
        this.lease = lease;
    }

    /** The fencing token: higher than that of every earlier claim on this server. */
    public long token() {
        return lease.token();
    }

    /** Whether the server has said that the claim ended before it was closed. */
    public boolean isLost() {
        return lease.isLost();
    }

    /** Runs {@code action}, on some background thread, if the claim is lost. */
    public void onLost(Runnable action) {
        lease.onLost(action);
    }

    /**
     * Saves this shard's live instances of the world, so that the next holder gets their edits, and lets go. With a plain
     * loader, save first. This blocks.
     *
     * @throws ChunkyardException if the edits could not be saved. The claim ends all the same, and they will be refused
     */
    @Override
    public void close() {
        owner.release(lease);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Claim that && lease.equals(that.lease);
    }

    @Override
    public int hashCode() {
        return lease.hashCode();
    }

    @Override
    public String toString() {
        return lease.toString();
    }
}
