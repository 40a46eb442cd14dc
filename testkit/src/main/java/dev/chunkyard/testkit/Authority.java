package dev.chunkyard.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import javax.security.auth.x500.X500Principal;

/** A certificate authority made on the spot, so that no private key is kept in the repository. */
public final class Authority {
    /** PEM files: an X.509 certificate, and its key in PKCS #8. */
    public record Identity(Path certificate, Path key) {}

    private static final int SEQUENCE = 0x30;
    private static final byte[] VERSION_3 = hex("a003020102");
    private static final byte[] ECDSA_WITH_SHA256 = hex("300a06082a8648ce3d040302");
    private static final byte[] IS_AUTHORITY = hex("300f0603551d130101ff040530030101ff");
    private static final byte[] ALTERNATIVE_NAME = hex("0603551d11");
    private static final byte[] LOOPBACK = hex("87047f000001");

    private final Path folder;
    private final String name;
    private final KeyPair keys = keys("EC");

    /** Writes its files to {@code folder}. */
    public Authority(Path folder, String name) throws IOException, GeneralSecurityException {
        this.folder = folder;
        this.name = name;
        writePem(certificate(), "CERTIFICATE", sign(name, keys.getPublic(), IS_AUTHORITY));
    }

    public Path certificate() {
        return folder.resolve(name + ".pem");
    }

    /** A certificate for a host name. That for {@code localhost} covers 127.0.0.1 too. */
    public Identity issue(String host) throws IOException, GeneralSecurityException {
        return issue(host, "EC");
    }

    public Identity issue(String host, String algorithm) throws IOException, GeneralSecurityException {
        KeyPair pair = keys(algorithm);
        byte[] names =
                der(SEQUENCE, der(0x82, host.getBytes(US_ASCII)), host.equals("localhost") ? LOOPBACK : new byte[0]);
        Identity identity =
                new Identity(folder.resolve(name + "-" + host + ".pem"), folder.resolve(name + "-" + host + ".key"));
        writePem(
                identity.certificate(),
                "CERTIFICATE",
                sign(host, pair.getPublic(), der(SEQUENCE, ALTERNATIVE_NAME, der(0x04, names))));
        writePem(identity.key(), "PRIVATE KEY", pair.getPrivate().getEncoded());
        return identity;
    }

    public static void writePem(Path file, String label, byte[] der) throws IOException {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }

    /** The layout is that of RFC 5280, section 4.1. */
    private byte[] sign(String subject, PublicKey key, byte[] extension) throws GeneralSecurityException {
        byte[] body = der(
                SEQUENCE,
                VERSION_3,
                der(0x02, new BigInteger(63, new SecureRandom()).toByteArray()),
                ECDSA_WITH_SHA256,
                new X500Principal("CN=" + name).getEncoded(),
                der(SEQUENCE, time(Duration.ofDays(-1)), time(Duration.ofDays(1))),
                new X500Principal("CN=" + subject).getEncoded(),
                key.getEncoded(),
                der(0xA3, der(SEQUENCE, extension)));
        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(keys.getPrivate());
        signature.update(body);
        return der(SEQUENCE, body, ECDSA_WITH_SHA256, der(0x03, new byte[1], signature.sign()));
    }

    private static KeyPair keys(String algorithm) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(algorithm.equals("EC") ? 256 : 2048);
        return generator.generateKeyPair();
    }

    private static byte[] time(Duration fromNow) {
        var format = DateTimeFormatter.ofPattern("yyMMddHHmmss'Z'").withZone(ZoneOffset.UTC);
        return der(0x17, format.format(Instant.now().plus(fromNow)).getBytes(US_ASCII));
    }

    private static byte[] der(int tag, byte[]... parts) {
        ByteArrayOutputStream value = new ByteArrayOutputStream();
        for (byte[] part : parts) value.writeBytes(part);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (value.size() >= 0x80) out.write(value.size() >= 0x100 ? 0x82 : 0x81);
        if (value.size() >= 0x100) out.write(value.size() >> 8);
        out.write(value.size());
        out.writeBytes(value.toByteArray());
        return out.toByteArray();
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }
}
