package dev.chunkyard.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Authority;
import dev.chunkyard.testkit.Authority.Identity;
import io.grpc.util.AdvancedTlsX509TrustManager;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TlsTest {
    private static final int UNAVAILABLE = 6;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @TempDir
    Path folder;

    private Authority ours;
    private Authority other;

    @BeforeEach
    void makeAuthorities() throws Exception {
        ours = new Authority(folder, "ours");
        other = new Authority(folder, "other");
    }

    @Test
    void onlyAClientThatTrustsTheCertificateConnects() throws Exception {
        try (TestServer test = serve(ours.issue("localhost"))) {
            assertThat(test.run("list", "--ca-file", ours.certificate()).exit()).isZero();
            assertRefused(test.run("list", "--ca-file", other.certificate()), "certificate is not trusted");
            assertRefused(test.run("list", "--tls"), "certificate is not trusted");
            assertRefused(test.run("list"), "TLS settings");
        }
    }

    @Test
    void aCertificateForAnotherHostIsRefused() throws Exception {
        try (TestServer test = serve(ours.issue("elsewhere.invalid"))) {
            assertRefused(test.run("list", "--ca-file", ours.certificate()), "certificate is not trusted");
        }
    }

    @Test
    void mutualTlsAdmitsOnlyTheClientsOfTheAuthorityInForce() throws Exception {
        Path clientCa = Files.copy(ours.certificate(), folder.resolve("clients.pem"));
        Identity member = ours.issue("shard");
        Identity stranger = other.issue("shard");
        try (TestServer test = serve(ours.issue("localhost"), "tls.client-ca", clientCa)) {
            assertThat(listAs(test, member).exit()).isZero();
            assertRefused(listAs(test, stranger), "TLS settings");
            assertRefused(test.run("list", "--ca-file", ours.certificate()), "TLS settings");

            replace(clientCa, other.certificate());

            await().atMost(PATIENCE).until(() -> listAs(test, stranger).exit() == 0);
            assertRefused(listAs(test, member), "TLS settings");
        }
    }

    @Test
    void aRotatedCertificateIsServedOnceItsKeyHasArrivedToo() throws Exception {
        Identity served = ours.issue("localhost");
        Identity next = other.issue("localhost", "RSA");
        try (TestServer test = serve(served, "http-tls", true)) {
            assertThat(probe(test, ours)).isEqualTo(200);

            replace(served.certificate(), next.certificate());
            await().atMost(PATIENCE)
                    .until(() -> test.server.registry().scrape().contains("failing{file=\"certificate\"} 1.0"));
            assertThat(test.run("list", "--ca-file", ours.certificate()).exit()).isZero();

            replace(served.key(), next.key());
            await().atMost(PATIENCE)
                    .until(() ->
                            test.run("list", "--ca-file", other.certificate()).exit() == 0);
            assertThat(probe(test, other)).isEqualTo(200);
        }
    }

    /** In PKCS #8 the older form is the tail, after a header of fixed length. */
    @ParameterizedTest
    @CsvSource({"RSA, 26", "EC, 28"})
    void readsKeysInTheOlderForms(String algorithm, int header) throws Exception {
        Identity identity = ours.issue("localhost", algorithm);
        byte[] pkcs8 =
                Base64.getMimeDecoder().decode(Files.readString(identity.key()).replaceAll("-----.*", ""));
        Authority.writePem(identity.key(), algorithm + " PRIVATE KEY", Arrays.copyOfRange(pkcs8, header, pkcs8.length));
        try (TestServer test = serve(identity)) {
            assertThat(test.run("list", "--ca-file", ours.certificate()).exit()).isZero();
        }
    }

    @Test
    void filesThatDoNotFitStopTheStartByName() throws Exception {
        Identity one = ours.issue("localhost");
        Identity two = other.issue("localhost");
        assertThatThrownBy(() -> serve(new Identity(one.certificate(), two.key())))
                .hasMessageStartingWith(two.key() + " is not the key of");
        assertThatThrownBy(() -> serve(new Identity(one.key(), one.certificate())))
                .hasMessage(one.key() + " holds no certificate in PEM");
        assertThatThrownBy(() -> serve(new Identity(one.certificate(), folder.resolve("absent"))))
                .hasMessageContaining("absent: no such file");
    }

    private TestServer serve(Identity identity, Object... more) throws IOException {
        Object[] settings = Arrays.copyOf(
                new Object[] {"tls.certificate", identity.certificate(), "tls.key", identity.key()}, 4 + more.length);
        System.arraycopy(more, 0, settings, 4, more.length);
        return new TestServer(folder.resolve("data"), settings);
    }

    private Run listAs(TestServer test, Identity client) {
        return test.run(
                "list",
                "--ca-file",
                ours.certificate(),
                "--cert-file",
                client.certificate(),
                "--key-file",
                client.key());
    }

    private static int probe(TestServer test, Authority trusted) throws Exception {
        var trust = AdvancedTlsX509TrustManager.newBuilder().build();
        trust.updateTrustCredentials(trusted.certificate().toFile());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, new TrustManager[] {trust}, null);
        try (HttpClient client = HttpClient.newBuilder().sslContext(context).build()) {
            var request = HttpRequest.newBuilder(URI.create(test.server.httpUrl() + "/health/ready"));
            return client.send(request.build(), HttpResponse.BodyHandlers.discarding())
                    .statusCode();
        }
    }

    private static void replace(Path file, Path with) throws IOException {
        Files.copy(with, file, StandardCopyOption.REPLACE_EXISTING);
    }

    private static void assertRefused(Run run, String cause) {
        assertThat(run.err()).contains(cause).hasLineCount(1);
        assertThat(run.exit()).isEqualTo(UNAVAILABLE);
    }
}
