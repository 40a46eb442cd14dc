package dev.chunkyard.transport;

import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Trusts a server whose name has an underscore, which the JDK matches with no certificate. The JDK still checks the
 * chain. The certificate must then list the very name among its DNS names: no wildcard or common name will do.
 */
final class NamedHostTrust extends X509ExtendedTrustManager {
    private static final Integer DNS_NAME = 2;

    private final X509TrustManager authorities;
    private final String host;

    private NamedHostTrust(X509TrustManager authorities, String host) {
        this.authorities = authorities;
        this.host = host;
    }

    static ChannelCredentials credentials(TlsChannelCredentials tls, String host) {
        try {
            TlsChannelCredentials.Builder copy = TlsChannelCredentials.newBuilder();
            if (tls.getKeyManagers() instanceof List<KeyManager> keys) copy.keyManager(keys.toArray(KeyManager[]::new));
            if (tls.getCertificateChain() instanceof byte[] chain && tls.getPrivateKey() instanceof byte[] key)
                copy.keyManager(
                        new ByteArrayInputStream(chain), new ByteArrayInputStream(key), tls.getPrivateKeyPassword());
            return copy.trustManager(new NamedHostTrust(authorities(tls), host)).build();
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalArgumentException("Could not read the authorities to trust: " + e.getMessage(), e);
        }
    }

    private static X509TrustManager authorities(TlsChannelCredentials tls)
            throws GeneralSecurityException, IOException {
        if (tls.getTrustManagers() instanceof List<?> managers) return (X509TrustManager) managers.getFirst();
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store(tls.getRootCertificates()));
        return (X509TrustManager) factory.getTrustManagers()[0];
    }

    /** Null stands for the authorities that the JDK trusts. */
    private static @Nullable KeyStore store(byte @Nullable [] pem) throws GeneralSecurityException, IOException {
        if (pem == null) return null;
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (Certificate root :
                CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(pem)))
            store.setCertificateEntry(String.valueOf(store.size()), root);
        return store;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        authorities.checkServerTrusted(chain, authType);
        Collection<List<?>> names = chain[0].getSubjectAlternativeNames();
        if (names == null || names.stream().noneMatch(this::isHost))
            throw new CertificateException("The server's certificate does not list the DNS name " + host);
    }

    private boolean isHost(List<?> name) {
        return DNS_NAME.equals(name.get(0)) && name.get(1) instanceof String text && text.equalsIgnoreCase(host);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        checkServerTrusted(chain, authType);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        checkServerTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw new CertificateException("Only a server can be trusted by its name");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        checkClientTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        checkClientTrusted(chain, authType);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return authorities.getAcceptedIssuers();
    }
}
