package dev.chunkyard.access;

import dev.chunkyard.config.Reloader;
import io.grpc.util.AdvancedTlsX509KeyManager;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;

/** What a node shows its peers, and whom it takes for one. New connections use the files as they are now. */
public record PeerTls(KeyManager identity, TrustManager authorities) {
    public static PeerTls follow(Path certificate, Path key, Path ca, Reloader reloader, MeterRegistry registry) {
        AdvancedTlsX509KeyManager identity = new AdvancedTlsX509KeyManager();
        AtomicLong expiry = new AtomicLong();
        reloader.follow("cluster-certificate", List.of(certificate, key), files -> {
            X509Certificate[] chain = Pem.certificates(certificate, files.get(0));
            identity.updateIdentityCredentials(chain, Pem.key(key, files.get(1), chain[0]));
            expiry.set(chain[0].getNotAfter().toInstant().getEpochSecond());
        });
        Gauge.builder("chunkyard.cluster.certificate.expiry.timestamp.seconds", expiry::get)
                .description("When the certificate that this node shows its peers expires")
                .register(registry);
        Authorities authorities = new Authorities();
        reloader.follow(
                "cluster-ca", List.of(ca), files -> authorities.replace(Pem.certificates(ca, files.getFirst())));
        return new PeerTls(identity, authorities);
    }
}
