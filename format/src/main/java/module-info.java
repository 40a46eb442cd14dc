/** Chunks as immutable values, their NBT, and the edits that change them. */
module dev.chunkyard.format {
    requires transitive net.kyori.adventure.nbt;
    requires static transitive org.jspecify;
    requires jlibdeflate;
    requires org.lz4.java;
    // Only for Polar files.
    requires static com.github.luben.zstd_jni;
    // Only for compiling the block table, which the build does.
    requires static com.google.gson;
    requires static net.minestom.data;

    exports dev.chunkyard.format;
    exports dev.chunkyard.format.polar;
}
