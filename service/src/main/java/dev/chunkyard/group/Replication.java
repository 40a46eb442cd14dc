package dev.chunkyard.group;

import dev.chunkyard.admin.Relight;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.world.Divergence;

/** What a group needs besides its log when other nodes hold it too. */
public record Replication(Staging.Keeper uploads, Divergence divergence, OtherCopies copies, Relight.Others relights) {}
