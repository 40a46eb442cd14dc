package dev.chunkyard.transfer;

import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.writeback.Backpressure;

/** Where imports and exports work on files that are no world's, and what paces and limits that. */
public record StagingArea(Volume volume, Staging folders, Background background, Backpressure backpressure) {}
