package dev.chunkyard.source;

import org.jspecify.annotations.Nullable;

/**
 * What to do where the files alone do not say.
 *
 * @param folder which of several worlds to take
 * @param dimension the dimension that a lone region folder is, if not the overworld
 * @param alone whether to leave out Bukkit's folders beside the world
 */
public record SourceOptions(
        @Nullable String folder, @Nullable String dimension, boolean alone) {}
