package dev.chunkyard.access;

import dev.chunkyard.config.Reloader;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.util.AdvancedTlsX509KeyManager;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The server's certificate and the authorities of its clients. New connections use the files as they are now. */
public final class ServerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);

    private final AdvancedTlsX509KeyManager identity = new AdvancedTlsX509KeyManager();
    private final ServerCredentials credentials;
    private final SSLContext context;
    private volatile Instant expiry = Instant.EPOCH;

    /** With {@code clientCa}, a gRPC client needs a certificate that one of those authorities signed. */
    public ServerTls(Path certificate, Path key, @Nullable Path clientCa, Reloader reloader, MeterRegistry registry) {
        reloader.follow("certificate", List.of(certificate, key), files -> {
            X509Certificate[] chain = Pem.certificates(certificate, files.get(0));
            identity.updateIdentityCredentials(chain, Pem.key(key, files.get(1), chain[0]));
            expiry = chain[0].getNotAfter().toInstant();
            if (expiry.isBefore(Instant.now())) LOG.warn("The certificate in {} expired at {}", certificate, expiry);
        });
        Gauge.builder("chunkyard.certificate.expiry.timestamp.seconds", () -> expiry.getEpochSecond())
                .description("When the server's certificate expires")
                .register(registry);
        TlsServerCredentials.Builder builder = TlsServerCredentials.newBuilder().keyManager(identity);
        if (clientCa != null)
            builder.trustManager(follow(clientCa, reloader)).clientAuth(TlsServerCredentials.ClientAuth.REQUIRE);
        try {
            context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[] {identity}, null, null);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has TLS", e);
        }
        credentials = builder.build();
    }

    public ServerCredentials credentials() {
        return credentials;
    }

    /** For HTTP, which asks for no client certificate, since a probe has none. */
    public SSLContext context() {
        return context;
    }

    private static Authorities follow(Path file, Reloader reloader) {
        Authorities authorities = new Authorities();
        reloader.follow(
                "client-ca", List.of(file), files -> authorities.replace(Pem.certificates(file, files.getFirst())));
        return authorities;
    }
}
