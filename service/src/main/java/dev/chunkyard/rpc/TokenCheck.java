package dev.chunkyard.rpc;

import dev.chunkyard.access.Gate;
import dev.chunkyard.access.Grants;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;

/** Refuses every call but a health check that has no valid token. The handlers check the scope, as they know the world. */
public final class TokenCheck implements ServerInterceptor {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private final Gate gate;

    public TokenCheck(Gate gate) {
        this.gate = gate;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        if (gate.isOpen()) return next.startCall(call, headers);
        // Without its headers, a stranger's health check cannot take up a shard's place.
        if (HealthGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName()))
            return next.startCall(call, new Metadata());
        String authorization = headers.get(AUTHORIZATION);
        if (gate.admit(authorization) instanceof Grants grants) {
            return Contexts.interceptCall(
                    Context.current().withValue(Caller.GRANTS, grants), countingDenials(call, grants), headers, next);
        }
        String why = authorization == null ? "this server needs a token" : "this server does not know the token";
        gate.countUnauthenticated(describe(call), why);
        call.close(Status.UNAUTHENTICATED.withDescription(why), new Metadata());
        return new ServerCall.Listener<>() {};
    }

    private <Q, A> ServerCall<Q, A> countingDenials(ServerCall<Q, A> call, Grants grants) {
        return new SimpleForwardingServerCall<>(call) {
            @Override
            public void close(Status status, Metadata trailers) {
                String why = status.getDescription() instanceof String description ? description : "";
                if (status.getCode() == Status.Code.PERMISSION_DENIED)
                    gate.countDenied(describe(call) + " with " + grants, why);
                if (status.getCode() == Status.Code.UNAUTHENTICATED) gate.countUnauthenticated(describe(call), why);
                super.close(status, trailers);
            }
        };
    }

    private static String describe(ServerCall<?, ?> call) {
        return call.getMethodDescriptor().getBareMethodName() + " from "
                + call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR);
    }
}
