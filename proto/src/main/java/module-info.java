/** The messages and stubs of the gRPC contract. */
module dev.chunkyard.proto {
    requires transitive com.google.common;
    requires transitive com.google.protobuf;
    requires transitive io.grpc;
    requires transitive io.grpc.stub;
    requires io.grpc.protobuf;

    exports dev.chunkyard.v1;
}
