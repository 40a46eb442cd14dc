/** The game's light, computed from blocks. */
module dev.chunkyard.light {
    requires transitive dev.chunkyard.format;

    exports dev.chunkyard.light;
}
