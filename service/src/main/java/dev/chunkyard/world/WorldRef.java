package dev.chunkyard.world;

import java.util.UUID;

/** A world's name with its id, so that nothing meant for it reaches a later world of that name. */
public record WorldRef(String name, UUID id) {}
