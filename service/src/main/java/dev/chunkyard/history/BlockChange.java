package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Change;

/** One change of one block, at world coordinates. */
public record BlockChange(
        long millis,
        Actor actor,
        String dimension,
        int x,
        int y,
        int z,
        BlockState before,
        BlockState after,
        Change<BlockEntity> entity) {}
