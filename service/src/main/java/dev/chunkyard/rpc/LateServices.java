package dev.chunkyard.rpc;

import com.google.protobuf.Empty;
import io.grpc.HandlerRegistry;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.util.MutableHandlerRegistry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The services of a node's worlds, which open after its port does, and again after it has mended itself. */
final class LateServices extends HandlerRegistry {
    private final MutableHandlerRegistry services = new MutableHandlerRegistry();
    private volatile boolean whole;

    void replace(List<ServerServiceDefinition> all) {
        all.forEach(services::addService);
        whole = true;
    }

    @Override
    public List<ServerServiceDefinition> getServices() {
        return services.getServices();
    }

    /** UNIMPLEMENTED would make a client give up. */
    @Override
    public @Nullable ServerMethodDefinition<?, ?> lookupMethod(String name, @Nullable String authority) {
        if (whole) return services.lookupMethod(name, authority);
        MethodDescriptor.Marshaller<Empty> unread = ProtoUtils.marshaller(Empty.getDefaultInstance());
        return ServerMethodDefinition.create(
                MethodDescriptor.newBuilder(unread, unread)
                        .setFullMethodName(name)
                        .setType(MethodDescriptor.MethodType.UNKNOWN)
                        .build(),
                (call, _) -> {
                    call.close(Status.UNAVAILABLE.withDescription("this node is starting"), new Metadata());
                    return new ServerCall.Listener<>() {};
                });
    }
}
