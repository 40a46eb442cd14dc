package dev.chunkyard.bench;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gaul.s3proxy.S3Proxy;
import org.gaul.s3proxy.auth.AuthenticationType;
import org.gaul.s3proxy.nio2blob.FilesystemNio2BlobStore;

/** An S3 server on loopback, and what pins its clients to it. */
final class Bucket implements AutoCloseable {
    private static final String KEY = "bench-key", SECRET = "bench-secret", REGION = "us-east-1";

    static final String[] JAVA_OPTIONS = {
        "-Daws.accessKeyId=" + KEY,
        "-Daws.secretAccessKey=" + SECRET,
        "-Daws.region=" + REGION,
        "-Daws.disableEc2Metadata=true"
    };
    static final Map<String, String> ENVIRONMENT = Map.of(
            "AWS_ACCESS_KEY_ID",
            KEY,
            "AWS_SECRET_ACCESS_KEY",
            SECRET,
            "AWS_DEFAULT_REGION",
            REGION,
            "AWS_EC2_METADATA_DISABLED",
            "true");

    private final Path files;
    private final Path key;
    private final S3Proxy proxy;

    Bucket(Path scratch) throws Exception {
        files = Files.createDirectories(scratch.resolve("s3/bench"));
        key = Files.writeString(scratch.resolve("key"), Base64.getEncoder().encodeToString(new byte[32]));
        proxy = S3Proxy.builder()
                .blobStore(new FilesystemNio2BlobStore(scratch.resolve("s3").toString()))
                .endpoint(URI.create("http://127.0.0.1:0"))
                .awsAuthentication(AuthenticationType.AWS_V2_OR_V4, KEY, SECRET)
                .build();
        proxy.start();
    }

    String endpoint() {
        return "http://127.0.0.1:" + proxy.getPort();
    }

    /** For {@code --backup-to} or {@code --from}. Encrypted, as restic's always is. */
    List<String> flags(String first) {
        return List.of(
                first, "s3://bench/chunkyard", "--backup-endpoint", endpoint(), "--backup-key-file", key.toString());
    }

    long bytes() throws IOException {
        try (Stream<Path> all = Files.walk(files)) {
            return all.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    @Override
    public void close() throws IOException {
        try {
            proxy.stop();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
