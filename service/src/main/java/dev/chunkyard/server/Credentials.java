package dev.chunkyard.server;

import dev.chunkyard.access.Gate;
import dev.chunkyard.access.PeerTls;
import dev.chunkyard.access.ServerTls;
import dev.chunkyard.access.TokensFile;
import dev.chunkyard.config.Reloader;
import dev.chunkyard.http.HttpGuard;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The tokens and certificates that the configuration names, kept current while the server runs. */
final class Credentials {
    private final ServerConfig config;
    private final Gate gate;
    private final @Nullable ServerTls tls;
    private final @Nullable PeerTls peerTls;
    private volatile Runnable onNewTokens = () -> {};

    Credentials(ServerConfig config, Reloader reloader, MeterRegistry registry) {
        this.config = config;
        gate = new Gate(config.get(Keys.TOKENS_FILE).isEmpty(), registry);
        if (config.get(Keys.TOKENS_FILE).orElse(null) instanceof Path file) {
            reloader.follow("tokens", List.of(file), contents -> {
                gate.replace(TokensFile.parse(file, contents.getFirst()));
                onNewTokens.run();
            });
        }
        tls = config.get(Keys.TLS_CERTIFICATE)
                .map(certificate -> new ServerTls(
                        certificate,
                        config.get(Keys.TLS_KEY).orElseThrow(),
                        config.get(Keys.TLS_CLIENT_CA).orElse(null),
                        reloader,
                        registry))
                .orElse(null);
        peerTls = config.get(Keys.CLUSTER_TLS_CERTIFICATE)
                .map(certificate -> PeerTls.follow(
                        certificate,
                        config.get(Keys.CLUSTER_TLS_KEY).orElseThrow(),
                        config.get(Keys.CLUSTER_TLS_CA).orElseThrow(),
                        reloader,
                        registry))
                .orElse(null);
    }

    @Nullable
    PeerTls forPeers() {
        return peerTls;
    }

    Gate gate() {
        return gate;
    }

    void onNewTokens(Runnable listener) {
        onNewTokens = listener;
    }

    ServerCredentials forCalls() {
        return tls == null ? InsecureServerCredentials.create() : tls.credentials();
    }

    @Nullable
    SSLContext forHttp() {
        return tls != null && config.isOn(Keys.HTTP_TLS) ? tls.context() : null;
    }

    HttpGuard httpGuard() {
        return new HttpGuard(gate, config.isOn(Keys.ALLOW_PLAINTEXT));
    }
}
