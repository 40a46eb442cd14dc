package dev.chunkyard.backup.store;

import com.google.common.base.Strings;
import com.google.crypto.tink.AccessesPartialKey;
import com.google.crypto.tink.InsecureSecretKeyAccess;
import com.google.crypto.tink.StreamingAead;
import com.google.crypto.tink.streamingaead.AesGcmHkdfStreamingKey;
import com.google.crypto.tink.streamingaead.PredefinedStreamingAeadParameters;
import com.google.crypto.tink.subtle.AesGcmHkdfStreaming;
import com.google.crypto.tink.util.SecretBytes;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.SmallFile;
import dev.chunkyard.config.Values;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.LocalDisk;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a backup lies, and its key. No message repeats a URL that it refuses, which may hold a secret. */
public final class Target {
    private static final Pattern S3 = Pattern.compile("s3://([A-Za-z0-9][A-Za-z0-9._-]*)(?:/+([^@?\\p{C}]*?))?/*");

    private final String url;
    private final @Nullable URI endpoint;
    private final @Nullable StreamingAead key;

    /** Throws a {@link ConfigException} for what is malformed, and asks the store nothing. */
    public Target(String url, @Nullable String endpoint, @Nullable Path keyFile) {
        boolean s3 = S3.matcher(url).matches();
        if (!s3 && (url.isBlank() || url.matches("(?s)[A-Za-z][A-Za-z0-9+]+:.*")))
            throw new ConfigException("a backup lies at s3://BUCKET/PREFIX, without credentials, or in a folder");
        if (!s3 && endpoint != null) throw new ConfigException("backup.endpoint is only for a backup at s3://");
        try {
            this.url = s3 ? url : Values.path(url).toAbsolutePath().normalize().toString();
        } catch (IllegalArgumentException e) {
            throw new ConfigException("the backup's folder is no path: " + e.getMessage());
        }
        this.endpoint = endpoint == null ? null : endpoint(endpoint);
        this.key = keyFile == null ? null : key(keyFile);
    }

    public boolean liesWithin(Path folder) {
        return !S3.matcher(url).matches()
                && Path.of(url).startsWith(folder.toAbsolutePath().normalize());
    }

    /** The caller closes its store. */
    public Vault open() throws IOException {
        return open(new LocalDisk());
    }

    /** With the disk that a folder lies on. */
    public Vault open(Disk disk) throws IOException {
        Matcher s3 = S3.matcher(url);
        if (!s3.matches()) return new Vault(new FolderStore(disk, Path.of(url)), key);
        String prefix = Strings.isNullOrEmpty(s3.group(2)) ? "" : s3.group(2) + "/";
        return new Vault(new S3Store(s3.group(1), prefix, endpoint), key);
    }

    /** Tries all that a backup needs of a store, and leaves nothing there. */
    public static void probe(Vault vault) throws IOException {
        String id = UUID.randomUUID().toString();
        String name = "probe/" + id;
        boolean exclusive =
                vault.writeIfAbsent(name, new byte[] {1}) || vault.store().get(name) != null;
        exclusive &=
                !vault.writeIfAbsent(name, new byte[] {2}) && vault.read(name).byteAt(0) == 1;
        boolean listed = vault.store().list("probe").contains(id);
        vault.store().delete(List.of(name));
        if (!exclusive)
            throw new IOException(
                    "the store ignores If-None-Match, without which two servers could overwrite each other's backup");
        if (!listed) throw new IOException("the store does not list an object that was just written");
    }

    private static URI endpoint(String text) {
        try {
            URI uri = new URI(text);
            if (text.matches("https?://[^@?#]+") && uri.getHost() != null) return uri;
        } catch (URISyntaxException _) {
            // The advice below covers it.
        }
        throw new ConfigException("backup.endpoint is a URL such as https://s3.example.com, without credentials");
    }

    @AccessesPartialKey
    private static StreamingAead key(Path file) {
        String text = new String(SmallFile.read(file), StandardCharsets.US_ASCII).strip();
        if (!text.matches("[A-Za-z0-9+/]{43}="))
            throw new ConfigException(file + " must hold 32 random bytes in Base64, as from `openssl rand -base64 32`");
        try {
            // In small segments, since the JVM uses the processor's AES only in code that has been called many times.
            return AesGcmHkdfStreaming.create(AesGcmHkdfStreamingKey.create(
                    PredefinedStreamingAeadParameters.AES256_GCM_HKDF_4KB,
                    SecretBytes.copyFrom(Base64.getDecoder().decode(text), InsecureSecretKeyAccess.get())));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public String toString() {
        return url;
    }
}
