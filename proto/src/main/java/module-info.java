/** The messages and stubs of the gRPC contract, and the way to a server. */
@SuppressWarnings("requires-transitive-automatic")
module dev.chunkyard.proto {
    requires transitive com.google.common;
    requires transitive com.google.protobuf;
    requires transitive io.grpc;
    requires transitive io.grpc.stub;
    requires io.grpc.protobuf;
    requires static transitive org.jspecify;

    exports dev.chunkyard.transport;
    exports dev.chunkyard.v1;
}
