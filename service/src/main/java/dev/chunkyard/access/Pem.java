package dev.chunkyard.access;

import dev.chunkyard.config.ConfigException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;

/** Reads certificates and keys from PEM files, which may hold both. */
public final class Pem {
    private static final Pattern CERTIFICATE = Pattern.compile("-----BEGIN CERTIFICATE-----([^-]+)-----END");
    private static final Pattern KEY = Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([^-]+)-----END");

    private Pem() {}

    public static X509Certificate[] certificates(Path path, byte[] content) {
        List<X509Certificate> found = new ArrayList<>();
        try {
            for (Matcher block = CERTIFICATE.matcher(text(content)); block.find(); ) {
                found.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(decode(block.group(1)))));
            }
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new ConfigException(path + " holds a damaged certificate: " + e.getMessage());
        }
        if (found.isEmpty()) throw new ConfigException(path + " holds no certificate in PEM");
        return found.toArray(X509Certificate[]::new);
    }

    /** The private key, having checked that it belongs to {@code certificate}. */
    public static PrivateKey key(Path path, byte[] content, X509Certificate certificate) {
        Matcher block = KEY.matcher(text(content));
        if (!block.find())
            throw new ConfigException(path + " holds no private key in PEM, or one that needs a passphrase");
        PublicKey owner = certificate.getPublicKey();
        if (!List.of("RSA", "EC").contains(owner.getAlgorithm()))
            throw new ConfigException("the certificate's key is " + owner.getAlgorithm() + "; use RSA or EC");
        try {
            byte[] der = decode(block.group(2));
            PrivateKey key = KeyFactory.getInstance(owner.getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(block.group(1) == null ? der : toPkcs8(der, owner)));
            if (arePair(key, owner)) return key;
        } catch (GeneralSecurityException | IOException | IllegalArgumentException _) {
            // A key of another algorithm or size fails in many ways, which all mean the same.
        }
        throw new ConfigException(path + " is not the key of the first certificate in the chain");
    }

    /** The JDK reads only PKCS #8, which is one of the older forms together with the name of its algorithm. */
    private static byte[] toPkcs8(byte[] bare, PublicKey owner) throws IOException {
        return new PrivateKeyInfo(
                        SubjectPublicKeyInfo.getInstance(owner.getEncoded()).getAlgorithm(), bare)
                .getEncoded();
    }

    private static boolean arePair(PrivateKey key, PublicKey owner) throws GeneralSecurityException {
        Signature signature =
                Signature.getInstance(owner.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(owner);
        return signature.verify(signed);
    }

    private static String text(byte[] content) {
        return new String(content, StandardCharsets.ISO_8859_1);
    }

    private static byte[] decode(String base64) {
        return Base64.getMimeDecoder().decode(base64);
    }
}
