package dev.chunkyard.peer;

import com.google.protobuf.Empty;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.chunkyard.command.Answer;
import dev.chunkyard.command.ChunkCopy;
import dev.chunkyard.command.CopyAnswer;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.command.Question;
import dev.chunkyard.command.RegionFindings;
import dev.chunkyard.command.RepairRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;

/** The calls between nodes besides Raft's. They share its port, and so use the copy of gRPC that Ratis brings. */
public final class PeerCalls {
    /** Answers one call. What it throws reaches the caller as a message. */
    public interface Handler<Q, A> {
        A answer(Q request) throws IOException;
    }

    /** Raised when nodes of this release can no longer work with those of the last. */
    public static final int PROTOCOL = 1;

    public static final String SERVICE = "chunkyard.Peer";
    public static final MethodDescriptor<Greeting, NodeReport> GREET =
            method("Greet", Greeting.parser(), NodeReport.parser());
    public static final MethodDescriptor<PeerOrder, Empty> ORDER = method("Order", PeerOrder.parser(), Empty.parser());
    public static final MethodDescriptor<CopyRequest, CopyAnswer> COPY =
            method("Copy", CopyRequest.parser(), CopyAnswer.parser());
    public static final MethodDescriptor<RepairRequest, ChunkCopy> CHUNK =
            method("Chunk", RepairRequest.parser(), ChunkCopy.parser());
    public static final MethodDescriptor<RepairRequest, RegionFindings> REGION =
            method("Region", RepairRequest.parser(), RegionFindings.parser());

    public static final MethodDescriptor<Question, Answer> ASK = method("Ask", Question.parser(), Answer.parser());

    private PeerCalls() {}

    public static <Q, A> ServerCallHandler<Q, A> serve(Handler<Q, A> handler) {
        return ServerCalls.asyncUnaryCall((request, response) -> {
            try {
                response.onNext(handler.answer(request));
                response.onCompleted();
            } catch (IOException | RuntimeException e) {
                response.onError(Status.FAILED_PRECONDITION
                        .withDescription(e.getMessage())
                        .asRuntimeException());
            }
        });
    }

    private static <Q extends MessageLite, A extends MessageLite> MethodDescriptor<Q, A> method(
            String name, Parser<Q> request, Parser<A> answer) {
        return MethodDescriptor.newBuilder(new Codec<>(request), new Codec<>(answer))
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, name))
                .build();
    }

    private record Codec<M extends MessageLite>(Parser<M> parser) implements MethodDescriptor.Marshaller<M> {
        @Override
        public InputStream stream(M message) {
            return new ByteArrayInputStream(message.toByteArray());
        }

        @Override
        public M parse(InputStream in) {
            try {
                return parser.parseFrom(in);
            } catch (InvalidProtocolBufferException e) {
                throw Status.INTERNAL.withCause(e).asRuntimeException();
            }
        }
    }
}
