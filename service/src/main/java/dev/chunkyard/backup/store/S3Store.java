package dev.chunkyard.backup.store;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import com.google.common.io.ByteStreams;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Error;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A prefix in a bucket, at Amazon or wherever else S3 is spoken. Credentials and the region come from the SDK's sources. */
final class S3Store implements ObjectStore {
    private static final int MOST_DELETES = 1000;
    /** Room for a longer answer is taken only as it arrives. */
    private static final int MOST_BYTES_ON_TRUST = 16 << 20;

    private final S3Client client;
    private final String bucket;
    private final String prefix;

    /** {@code prefix} is empty or ends in a slash. */
    S3Store(String bucket, String prefix, @Nullable URI endpoint) throws IOException {
        this.bucket = bucket;
        this.prefix = prefix;
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .connectionTimeout(Duration.ofSeconds(5))
                        .socketTimeout(Duration.ofSeconds(20)))
                // The socket's timeout does not cover a write that hangs.
                .overrideConfiguration(calls -> calls.apiCallAttemptTimeout(Duration.ofMinutes(5)))
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                .addPlugin(LegacyMd5Plugin.create());
        if (endpoint != null) builder.endpointOverride(endpoint).forcePathStyle(true);
        try {
            client = builder.build();
        } catch (SdkException e) {
            throw new IOException("cannot use s3://" + bucket + "; is AWS_REGION set? " + e.getMessage());
        }
    }

    @Override
    public byte @Nullable [] get(String name) throws IOException {
        try {
            return client.getObject(get -> get.bucket(bucket).key(prefix + name), S3Store::wholeBody);
        } catch (NoSuchKeyException _) {
            return null;
        } catch (SdkException | UncheckedIOException e) {
            throw failed("read", name, e);
        }
    }

    @Override
    public void put(String name, byte[] bytes) throws IOException {
        try {
            client.putObject(putting(name, bytes).build(), body(bytes));
        } catch (SdkException | UncheckedIOException e) {
            throw failed("write", name, e);
        }
    }

    @Override
    public boolean putIfAbsent(String name, byte[] bytes) throws IOException {
        try {
            client.putObject(putting(name, bytes).ifNoneMatch("*").build(), body(bytes));
            return true;
        } catch (SdkException | UncheckedIOException e) {
            if (e instanceof S3Exception refused && refused.statusCode() == 412) return false;
            throw failed("write", name, e);
        }
    }

    @Override
    public List<String> list(String folder, String after, String before) throws IOException {
        String start = prefix + folder + "/";
        try {
            return client
                    .listObjectsV2Paginator(list ->
                            list.bucket(bucket).prefix(start).startAfter(after.isEmpty() ? null : start + after))
                    .stream()
                    .flatMap(page -> whole(page).contents().stream())
                    .map(S3Object::key)
                    .map(key -> key.substring(start.length()))
                    .takeWhile(name -> name.compareTo(before) < 0)
                    .filter(name -> name.compareTo(after) > 0)
                    .toList();
        } catch (SdkException | UncheckedIOException e) {
            throw failed("list", folder, e);
        }
    }

    @Override
    public List<String> folders() throws IOException {
        try {
            return client
                    .listObjectsV2Paginator(
                            list -> list.bucket(bucket).prefix(prefix).delimiter("/"))
                    .stream()
                    .flatMap(page -> whole(page).commonPrefixes().stream())
                    .map(CommonPrefix::prefix)
                    .map(key -> key.substring(prefix.length(), key.length() - 1))
                    .toList();
        } catch (SdkException | UncheckedIOException e) {
            throw failed("list", "", e);
        }
    }

    @Override
    public void delete(List<String> names) throws IOException {
        for (List<String> some : Lists.partition(names, MOST_DELETES)) {
            List<ObjectIdentifier> keys = some.stream()
                    .map(name -> ObjectIdentifier.builder().key(prefix + name).build())
                    .toList();
            List<S3Error> errors;
            try {
                errors = client.deleteObjects(delete -> delete.bucket(bucket)
                                .delete(all -> all.objects(keys).quiet(true)))
                        .errors();
            } catch (SdkException | UncheckedIOException e) {
                throw failed("delete", some.getFirst(), e);
            }
            for (S3Error error : errors) {
                if (!"NoSuchKey".equals(error.code()))
                    throw new IOException("cannot delete s3://" + bucket + "/" + error.key() + ": " + error.code());
            }
        }
    }

    /** An answer that was cut off is tried again. It must not pass for damage, which never is. */
    private static byte[] wholeBody(GetObjectResponse object, InputStream body) {
        Long length = object.contentLength();
        try {
            byte[] bytes;
            if (length != null && length >= 0 && length <= MOST_BYTES_ON_TRUST) {
                bytes = new byte[length.intValue()];
                ByteStreams.readFully(body, bytes);
            } else {
                bytes = body.readAllBytes();
            }
            if (length == null ? bytes.length == 0 : length != bytes.length) throw new EOFException();
            return bytes;
        } catch (EOFException _) {
            throw RetryableException.create("the answer was cut off");
        } catch (IOException e) {
            throw RetryableException.create("the answer could not be read", e);
        }
    }

    /** The JDK takes a connection that ends within the headers for an answer without a body, and the SDK that for an empty page. */
    private static ListObjectsV2Response whole(ListObjectsV2Response page) {
        if (page.isTruncated() == null) throw new UncheckedIOException(new IOException("the answer was cut off"));
        return page;
    }

    /** With its MD5, by which every provider refuses a body that was harmed on its way. */
    @SuppressWarnings("deprecation")
    private PutObjectRequest.Builder putting(String name, byte[] bytes) {
        return PutObjectRequest.builder()
                .bucket(bucket)
                .key(prefix + name)
                .contentMD5(Base64.getEncoder()
                        .encodeToString(Hashing.md5().hashBytes(bytes).asBytes()));
    }

    private static RequestBody body(byte[] bytes) {
        return RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(bytes), bytes.length, "application/octet-stream");
    }

    /** Without the cause or the store's own words, which may quote the access key. */
    private IOException failed(String verb, String name, RuntimeException failure) {
        String reason = failure instanceof AwsServiceException answer
                ? "HTTP " + answer.statusCode()
                        + (answer.awsErrorDetails() != null
                                        && answer.awsErrorDetails().errorCode() instanceof String code
                                ? " " + code
                                : "")
                : String.valueOf(Throwables.getRootCause(failure).getMessage());
        return new IOException("cannot " + verb + " s3://" + bucket + "/" + prefix + name + ": " + reason);
    }

    @Override
    public void close() {
        client.close();
    }
}
