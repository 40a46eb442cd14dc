package dev.chunkyard.rpc;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.CodedInputStream;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Counts the fields of a large request before it is parsed. An empty entry of a list takes two bytes on the wire and
 * fifty in the heap, so a message within the size limit could otherwise fill the heap.
 */
final class FieldLimit<Q> implements MethodDescriptor.PrototypeMarshaller<Q> {
    static final int FIELDS = 500_000;

    private final MethodDescriptor.PrototypeMarshaller<Q> parser;

    private FieldLimit(MethodDescriptor.PrototypeMarshaller<Q> parser) {
        this.parser = parser;
    }

    static ServerServiceDefinition on(ServerServiceDefinition service) {
        List<ServerMethodDefinition<?, ?>> methods = service.getMethods().stream()
                .<ServerMethodDefinition<?, ?>>map(FieldLimit::on)
                .toList();
        ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(
                        service.getServiceDescriptor().getName())
                .setSchemaDescriptor(service.getServiceDescriptor().getSchemaDescriptor());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder limited = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(limited::addMethod);
        return limited.build();
    }

    private static <Q, A> ServerMethodDefinition<Q, A> on(ServerMethodDefinition<Q, A> method) {
        MethodDescriptor<Q, A> plain = method.getMethodDescriptor();
        var parser = new FieldLimit<>((MethodDescriptor.PrototypeMarshaller<Q>) plain.getRequestMarshaller());
        return ServerMethodDefinition.create(
                plain.toBuilder().setRequestMarshaller(parser).build(), method.getServerCallHandler());
    }

    @Override
    public Q parse(InputStream message) {
        try {
            int bytes = message.available();
            if (bytes > 2 * FIELDS && message.markSupported()) {
                message.mark(bytes);
                if (hasTooMany(CodedInputStream.newInstance(message))) {
                    // gRPC would answer an exception from here with UNKNOWN.
                    Intake.refuse(
                            Status.OUT_OF_RANGE.withDescription("a request may have at most " + FIELDS + " entries"));
                    return requireNonNull(getMessagePrototype());
                }
                message.reset();
            }
        } catch (IOException e) {
            throw Status.INVALID_ARGUMENT
                    .withDescription("the request is not Protobuf")
                    .withCause(e)
                    .asRuntimeException();
        }
        return parser.parse(message);
    }

    private static boolean hasTooMany(CodedInputStream in) throws IOException {
        for (int fields = 0, tag; (tag = in.readTag()) != 0 && in.skipField(tag); ) {
            if (++fields > FIELDS) return true;
        }
        return false;
    }

    @Override
    public InputStream stream(Q value) {
        return parser.stream(value);
    }

    @Override
    public @Nullable Q getMessagePrototype() {
        return parser.getMessagePrototype();
    }

    @Override
    public Class<Q> getMessageClass() {
        return parser.getMessageClass();
    }
}
