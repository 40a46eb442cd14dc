package dev.chunkyard.rpc;

import io.grpc.stub.StreamObserver;
import java.io.IOException;

/** Runs handlers, and ends their calls. */
public final class Calls {
    /** Answers one request. */
    public interface Unary<A> {
        A answer(Caller caller) throws IOException;
    }

    private Calls() {}

    public static <A> void unary(StreamObserver<A> response, Unary<A> handler) {
        A answer;
        try {
            answer = handler.answer(Caller.current());
        } catch (IOException | RuntimeException e) {
            response.onError(Statuses.of(e).asRuntimeException());
            return;
        }
        response.onNext(answer);
        response.onCompleted();
    }

    /** Runs the handler on a thread of its own, since gRPC cannot say that there is room while its callback is busy. */
    public static <A> void streaming(StreamObserver<A> response, Outbox.Handler<A> handler) {
        new Outbox<>(response, () -> {}).start(Caller.current(), handler);
    }
}
