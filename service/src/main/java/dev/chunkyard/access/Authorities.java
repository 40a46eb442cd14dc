package dev.chunkyard.access;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Trusts those whom some authorities have signed, which may be replaced while the server listens. */
final class Authorities implements X509TrustManager {
    private volatile @Nullable X509TrustManager current;

    void replace(X509Certificate[] authorities) {
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (int i = 0; i < authorities.length; i++) store.setCertificateEntry("authority " + i, authorities[i]);
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            current = (X509TrustManager) factory.getTrustManagers()[0];
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("every JDK can keep certificates in memory", e);
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        if (!(current instanceof X509TrustManager trust)) throw new CertificateException("no authority is trusted");
        trust.checkClientTrusted(chain, authType);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        if (!(current instanceof X509TrustManager trust)) throw new CertificateException("no authority is trusted");
        // The JDK checks the host's name around this.
        trust.checkServerTrusted(chain, authType);
    }

    /** None: Netty reads them once, and a client of a later authority would then offer no certificate. */
    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
