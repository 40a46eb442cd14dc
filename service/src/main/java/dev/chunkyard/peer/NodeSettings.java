package dev.chunkyard.peer;

import dev.chunkyard.access.PeerTls;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslProvider;
import org.jspecify.annotations.Nullable;

/**
 * How a node takes part in its cluster.
 *
 * @param listed the nodes that form a new cluster, and that a node asks for an existing one. It holds {@code self}.
 * @param keptBytes how much of the log stays for nodes that are behind
 * @param groups how many the worlds are to lie in, or 0 for as many as suit the nodes
 */
public record NodeSettings(
        Peer self,
        List<Peer> listed,
        @Nullable PeerTls tls,
        Duration electionTimeout,
        long keptBytes,
        double dutyCycle,
        String version,
        String zone,
        int groups) {
    public Map<String, String> listedByName() {
        Map<String, String> all = new TreeMap<>();
        listed.forEach(peer -> all.put(peer.name(), peer.address().toString()));
        return all;
    }

    @Nullable
    public GrpcTlsConfig grpcTls() {
        return tls == null
                ? null
                : GrpcTlsConfig.newBuilder()
                        .setKeyManager(tls.identity())
                        .setTrustManager(tls.authorities())
                        .setMutualTls(true)
                        .setSslProvider(SslProvider.JDK)
                        .build();
    }
}
