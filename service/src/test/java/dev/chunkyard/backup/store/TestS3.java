package dev.chunkyard.backup.store;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.gaul.s3proxy.S3Proxy;
import org.gaul.s3proxy.auth.AuthenticationType;
import org.gaul.s3proxy.nio2blob.TransientNio2BlobStore;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.services.s3.S3Client;

/** One real S3 server on loopback, for all tests of this JVM. It pins the SDK so that nothing leaves the machine. */
public final class TestS3 {
    public static final String ACCESS_KEY = "test-access-key";
    public static final String SECRET = "test-secret-key";
    private static final Map<String, String> SDK = Map.of(
            "aws.accessKeyId",
            ACCESS_KEY,
            "aws.secretAccessKey",
            SECRET,
            "aws.region",
            "us-east-1",
            "aws.disableEc2Metadata",
            "true");

    public static final int PORT = start();
    public static final String ENDPOINT = "http://127.0.0.1:" + PORT;

    private TestS3() {}

    public static String newUrl() {
        return "s3://backups/" + UUID.randomUUID() + "/a b";
    }

    /** What pins the SDK in a child process. */
    public static List<String> javaOptions() {
        return SDK.entrySet().stream()
                .map(each -> "-D" + each.getKey() + "=" + each.getValue())
                .toList();
    }

    private static int start() {
        SDK.forEach(System::setProperty);
        ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("org.gaul"))
                .setLevel(ch.qos.logback.classic.Level.OFF);
        S3Proxy proxy = S3Proxy.builder()
                .blobStore(new TransientNio2BlobStore())
                .endpoint(URI.create("http://127.0.0.1:0"))
                .awsAuthentication(AuthenticationType.AWS_V2_OR_V4, ACCESS_KEY, SECRET)
                .build();
        try {
            proxy.start();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        try (S3Client client = S3Client.builder()
                .httpClientBuilder(UrlConnectionHttpClient.builder())
                .endpointOverride(URI.create("http://127.0.0.1:" + proxy.getPort()))
                .forcePathStyle(true)
                .build()) {
            client.createBucket(create -> create.bucket("backups"));
        }
        return proxy.getPort();
    }
}
