/**
 * Stores a Minestom world on a Chunkyard server. On the module path, Minestom must open {@code instance}, {@code
 * instance.palette} and {@code network.packet.server} to this module, with {@code --add-opens}.
 */
@SuppressWarnings("requires-transitive-automatic")
module dev.chunkyard.client {
    requires transitive net.minestom.server;
    requires static transitive org.jspecify;
    requires static transitive micrometer.core;
    requires static com.google.errorprone.annotations;
    requires dev.chunkyard.format;
    requires dev.chunkyard.light;
    requires dev.chunkyard.proto;
    requires io.grpc.netty.shaded;
    requires it.unimi.dsi.fastutil;
    requires org.slf4j;

    exports dev.chunkyard.client;
}
