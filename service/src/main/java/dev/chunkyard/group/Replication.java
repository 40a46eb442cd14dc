package dev.chunkyard.group;

import dev.chunkyard.admin.Relight;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.Divergence;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a group needs besides its log when other nodes hold it too.
 *
 * @param workers those that the node's groups share, if it has any
 * @param groups how many of them share its cache
 */
public record Replication(
        Staging.Keeper uploads,
        Divergence divergence,
        OtherCopies copies,
        Relight.Others relights,
        @Nullable Workers workers,
        IntSupplier groups) {}
