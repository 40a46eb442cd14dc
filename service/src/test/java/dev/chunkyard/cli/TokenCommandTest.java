package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.access.Scope;
import dev.chunkyard.access.Token;
import dev.chunkyard.access.TokensFile;
import dev.chunkyard.server.TestServer.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class TokenCommandTest {
    private Path file;
    private Path secret;

    @BeforeEach
    void nameFiles(@TempDir Path folder) {
        file = folder.resolve("tokens.yaml");
        secret = folder.resolve("secrets/shard.token");
    }

    @Test
    void printsTheSecretAndStoresOnlyItsHash() throws IOException {
        Run run =
                Run.of("token", "isles", "--write", "isle #*", "--read", "a, b", "--read", "no", "--tokens-file", file);

        Token token = tokens().getFirst();
        assertThat(token.sha256()).isEqualTo(Token.hash(run.out()));
        assertThat(token.allows(Scope.WRITE, "isle #1")).isTrue();
        assertThat(token.allows(Scope.READ, "a, b")).isTrue();
        assertThat(token.allows(Scope.WRITE, "no")).isFalse();
        assertThat(Files.readString(file)).doesNotContain(run.out());
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aFirstRunStepMayRunAgainAndFinishesOneThatWasCutShort() throws IOException {
        Object[] step = {"token", "shard", "--write", "*", "--tokens-file", file, "--out", secret};
        assertThat(Run.of(step).out()).isEmpty();
        String first = Files.readString(file);
        assertThat(Files.getPosixFilePermissions(secret)).isEqualTo(PosixFilePermissions.fromString("rw-------"));

        assertThat(Run.of(step).exit()).isZero();
        assertThat(file).hasContent(first);

        Files.delete(file);
        assertThat(Run.of(step).exit()).isZero();
        assertThat(file).hasContent(first);
        assertThat(tokens().getFirst().sha256())
                .isEqualTo(Token.hash(Files.readString(secret).strip()));
    }

    @Test
    void keepsTheCommentsAndLayoutOfAFileThatAPersonWrote() throws IOException {
        String written = "# Ours\r\ntokens:\r\n- name: old\r\n  token: an-old-secret-of-ours\r\n  read: lobby";
        Files.writeString(file, written);

        assertThat(Run.of("token", "Bob's \"new\"", "--admin", "*", "--tokens-file", file)
                        .exit())
                .isZero();

        assertThat(Files.readString(file)).startsWith(written + "\r\n- name");
        assertThat(tokens()).extracting(Token::name).containsExactly("old", "Bob's \"new\"");
    }

    @Test
    void changesNothingWhenItCannotAdd() throws IOException {
        String written = "tokens: [{name: old, token: an-old-secret-of-ours, read: lobby}]\n";
        Files.writeString(file, written);

        assertThat(Run.of("token", "old", "--read", "*", "--tokens-file", file).err())
                .contains("has another token 'old'");
        assertThat(Run.of("token", "new", "--read", "*", "--tokens-file", file, "--out", secret)
                        .err())
                .contains("cannot add");
        assertThat(Run.of("token", "new", "--read", "*", "--tokens-file", file, "--out", file)
                        .err())
                .contains("holds no token");
        assertThat(Run.of("token", "new", "--tokens-file", file).err()).contains("needs read, write, history or admin");

        assertThat(file).hasContent(written);
        assertThat(secret).doesNotExist();
    }

    @Test
    void serveCheckShowsWhatWasUnderstoodAndTouchesNothing() {
        String secret = Run.of("token", "isles", "--write", "isle-*", "--read", "lobby", "--tokens-file", file)
                .out();
        Path data = file.resolveSibling("data");

        Run check = Run.of("serve", "--check", "--data", data, "--tokens-file", file, "--journal-size", "0.5g");

        assertThat(check.out())
                .contains("journal-size: 512MiB", "token 'isles'", "read ['lobby'], write ['isle-*']")
                .doesNotContain(secret);
        assertThat(data).doesNotExist();
        assertThat(Run.of("serve", "--check", "--tokens-file", data).exit()).isEqualTo(Exit.USAGE.code());
    }

    private List<Token> tokens() throws IOException {
        return TokensFile.parse(file, Files.readAllBytes(file));
    }
}
