package dev.chunkyard.raft;

import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;

/**
 * Refuses Raft's messages to another member. Ratis does not look, so a wiped node would otherwise vote and acknowledge
 * for the member that had its address before.
 */
record Addressee(String member) implements ServerInterceptor {
    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            private boolean refused;

            @Override
            public void onMessage(Q message) {
                if (refused) return;
                RaftRpcRequestProto envelope = switch (message) {
                    case AppendEntriesRequestProto request -> request.getServerRequest();
                    case RequestVoteRequestProto request -> request.getServerRequest();
                    case InstallSnapshotRequestProto request -> request.getServerRequest();
                    case StartLeaderElectionRequestProto request -> request.getServerRequest();
                    default -> null;
                };
                refused = envelope != null
                        && !envelope.getReplyId().toStringUtf8().equals(member);
                if (refused) call.close(Status.UNAVAILABLE.withDescription("this is member " + member), new Metadata());
                else super.onMessage(message);
            }

            @Override
            public void onHalfClose() {
                if (!refused) super.onHalfClose();
            }
        };
    }
}
