package dev.chunkyard.backup.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.config.ConfigException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBucketAndAFolderKeepTheSameContract(boolean s3) throws IOException {
        Vault vault = (s3
                        ? new Target(TestS3.newUrl(), TestS3.ENDPOINT, null)
                        : new Target(folder.toString(), null, null))
                .open();
        try (ObjectStore store = vault.store()) {
            Target.probe(vault);
            assertThat(store.list("probe")).isEmpty();
            assertThat(store.get("a/b/1")).isNull();
            for (String name : List.of("a/b/3", "a/b/1", "a/b/2", "a/b/4", "a/bb/2", "c/d"))
                store.put(name, new byte[] {1});
            assertThat(store.putIfAbsent("a/b/1", new byte[] {2})).isFalse();
            assertThat(store.get("a/b/1")).containsExactly(1);
            assertThat(store.list("a/b", "1", "4")).containsExactly("2", "3");
            assertThat(store.folders()).contains("a", "c");
            store.delete(List.of("a/b/2", "a/b/9"));
            assertThat(store.list("a/b")).containsExactly("1", "3", "4");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyChangedByteEveryCutAndAnotherNameAreNoticed(boolean encrypted) throws IOException {
        Vault vault = new Target(folder.toString(), null, encrypted ? key(1) : null).open();
        vault.write("x/one", "diamonds".getBytes(StandardCharsets.UTF_8));
        assertThat(vault.read("x/one").toStringUtf8()).isEqualTo("diamonds");
        byte[] stored = Files.readAllBytes(folder.resolve("x/one"));
        assertThat(new String(stored, StandardCharsets.ISO_8859_1).contains("diamonds"))
                .isEqualTo(!encrypted);
        for (int i = 0; i < stored.length; i++) {
            byte[] changed = stored.clone();
            changed[i] ^= 2;
            for (byte[] bad : List.of(changed, Arrays.copyOf(stored, i))) {
                Files.write(folder.resolve("x/one"), bad);
                assertThatThrownBy(() -> vault.read("x/one"))
                        .isInstanceOf(BadObjectException.class)
                        .hasMessageContaining("x/one");
            }
        }
        Files.write(folder.resolve("x/two"), stored);
        assertThatThrownBy(() -> vault.read("x/two")).hasMessageContaining("x/two is damaged");
    }

    @Test
    void onlyTheSameKeyOpensAnObjectAndAKeyTakesNoPlainOne() throws IOException {
        Vault plain = new Target(folder.toString(), null, null).open();
        Vault first = new Target(folder.toString(), null, key(1)).open();
        Vault second = new Target(folder.toString(), null, key(2)).open();
        plain.write("x/plain", new byte[1]);
        first.write("x/secret", new byte[1]);
        assertThatThrownBy(() -> second.read("x/secret")).hasMessageContaining("another key");
        assertThatThrownBy(() -> plain.read("x/secret")).hasMessageContaining("--backup-key-file");
        assertThatThrownBy(() -> first.read("x/plain")).hasMessageContaining("not encrypted");
    }

    @Test
    void noErrorRepeatsACredential() throws IOException {
        for (String url : List.of("s3://key:hunter2@bucket/x", "https://key:hunter2@127.0.0.1/x"))
            assertThatThrownBy(() -> new Target(url, null, null))
                    .isInstanceOf(ConfigException.class)
                    .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> new Target("s3://b", "http://key:hunter2@127.0.0.1", null))
                .hasMessageNotContaining("hunter2");
        Path weak = Files.writeString(folder.resolve("weak"), "hunter2");
        assertThatThrownBy(() -> new Target("s3://b", null, weak))
                .hasMessageContaining("openssl")
                .hasMessageNotContaining("hunter2");
        Vault vault = new Target("s3://no-such-bucket", TestS3.ENDPOINT, null).open();
        try (var _ = vault.store()) {
            assertThatThrownBy(() -> Target.probe(vault))
                    .hasMessageContaining("NoSuchBucket")
                    .hasMessageNotContainingAny(TestS3.ACCESS_KEY, TestS3.SECRET)
                    .hasNoCause();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 60})
    void anAnswerThatEndsWithinItsHeadersIsNeitherDamageNorAnEmptyFolder(int bytes) throws IOException {
        try (BadLink link = new BadLink(1, Integer.MAX_VALUE)) {
            Vault vault = new Target(TestS3.newUrl(), link.endpoint(), null).open();
            try (ObjectStore store = vault.store()) {
                vault.write("a/1", new byte[10]);
                link.answerBytes = bytes;
                assertThatThrownBy(() -> vault.read("a/1")).isExactlyInstanceOf(IOException.class);
                assertThatThrownBy(() -> store.list("a")).isExactlyInstanceOf(IOException.class);
                assertThatThrownBy(store::folders).isExactlyInstanceOf(IOException.class);
            }
        }
    }

    @Test
    void aFolderThatIsNotThereIsNotMade() throws IOException {
        Vault vault = new Target(folder.resolve("unmounted").toString(), null, null).open();
        assertThatThrownBy(() -> Target.probe(vault)).hasMessageContaining("mount it");
        assertThat(folder).isEmptyDirectory();
    }

    private Path key(int seed) throws IOException {
        byte[] key = new byte[32];
        new Random(seed).nextBytes(key);
        return Files.writeString(
                folder.resolve("key" + seed), Base64.getEncoder().encodeToString(key) + "\n");
    }
}
