package dev.chunkyard.client.internal.claim;

import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.ChunkPos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The claims, lost or not, that edits of one dimension are made under at some moment. Oldest first. */
public record Fences(Target target, List<Lease> leases) {
    /** The newest claim on a chunk, or with null on the world's tags. */
    public @Nullable Lease covering(@Nullable ChunkPos pos) {
        for (Lease lease : leases.reversed()) {
            if (lease.covers(target, pos)) return lease;
        }
        return null;
    }

    public long token(@Nullable ChunkPos pos) {
        return covering(pos) instanceof Lease lease ? lease.token() : 0;
    }
}
