package dev.chunkyard.http;

import org.jspecify.annotations.Nullable;

/**
 * What a node says of one group. It travels between nodes as JSON, also between releases, so no field changes its meaning.
 *
 * @param page where that node shows its status page, if others can reach it
 * @param backup of all the groups that the node leads
 */
record Part(
        int group, String node, @Nullable String page, StatusApi.Lists lists, BackupWatch.@Nullable Health backup) {}
