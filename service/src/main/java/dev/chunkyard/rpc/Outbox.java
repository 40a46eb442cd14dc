package dev.chunkyard.rpc;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.concurrent.Semaphore;

/** The answers of a stream, sent no faster than the client takes them. */
public final class Outbox<A> {
    /** Sends any number of answers. */
    public interface Handler<A> {
        void answer(Caller caller, Outbox<A> out) throws IOException;
    }

    private final ServerCallStreamObserver<A> response;
    private final Semaphore changed = new Semaphore(0);
    private final Caller caller = Caller.current();
    private volatile boolean cancelled;

    /** Must be made before the handler that gRPC called returns. */
    Outbox(StreamObserver<A> response, Runnable onCancel) {
        this.response = (ServerCallStreamObserver<A>) response;
        this.response.setOnReadyHandler(changed::release);
        this.response.setOnCancelHandler(() -> {
            cancelled = true;
            changed.release();
            onCancel.run();
        });
    }

    /** Waits for room. Throws if the client has gone or its token is revoked, which ends the handler. */
    public void send(A answer) {
        changed.drainPermits();
        while (!cancelled && !response.isReady()) changed.acquireUninterruptibly();
        if (cancelled) throw Status.CANCELLED.asRuntimeException();
        caller.requireToken();
        response.onNext(answer);
    }

    void start(Caller caller, Handler<A> handler) {
        Thread.startVirtualThread(() -> {
            try {
                handler.answer(caller, this);
                response.onCompleted();
            } catch (IOException | RuntimeException e) {
                response.onError(Statuses.of(e).asRuntimeException());
            }
        });
    }
}
