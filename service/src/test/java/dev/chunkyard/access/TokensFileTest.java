package dev.chunkyard.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.config.ConfigException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokensFileTest {
    private static final String SECRET = "a-secret-of-some-length";

    @Test
    void eachScopeIncludesTheLowerOnesOnItsOwnWorlds() {
        Token token = parse("tokens:\n- name: a\n  token: " + SECRET + "\n  read: 010\n  write: [island-*, 'a, b']")
                .getFirst();
        assertThat(token.sha256()).isEqualTo(Token.hash(SECRET));
        assertThat(token.allows(Scope.READ, "010")).isTrue();
        assertThat(token.allows(Scope.WRITE, "010")).isFalse();
        assertThat(token.allows(Scope.READ, "island-7")).isTrue();
        assertThat(token.allows(Scope.WRITE, "a, b")).isTrue();
        assertThat(token.allows(Scope.ADMIN, "island-7")).isFalse();
        assertThat(token.allows(Scope.READ, "my-island-7")).isFalse();
    }

    @Test
    void anAccentMatchesHoweverItWasTyped() {
        Token token = parse("tokens: [{name: Jose\u0301, token: " + SECRET + ", read: Wa\u0308lder}]")
                .getFirst();
        assertThat(token.name()).isEqualTo("José");
        assertThat(token.allows(Scope.READ, "Wälder")).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '#', textBlock = """
            SECRET                                                    | expected `key: value`
            SECRET: admin                                             | line 1: unknown key; here
            version: 1                                                | no `tokens:` list
            version: 2\\nissuers: []                                  | only version 1
            tokens: [SECRET]                                          | expected `key: value`
            tokens: [{name: a, token: "SECRET, read: b}]              | not valid YAML
            tokens: [{name: a, token: *SECRET, read: b}]              | not valid YAML
            tokens: [{name: a, token: !SECRET , read: b}]             | in quotes
            tokens:\\n- name: a\\n  token: SECRET\\n  read: *         | line 4: not valid YAML: put a value that starts with * in quotes
            tokens:\\n- name: a\\n  token: SECRET\\n  read: b, c      | line 4: list the worlds
            tokens: [{name: a, token: SECRET, admin: true}]           | list the worlds
            tokens: [{name: a, token: SECRET, read: "isle-?"}]        | only * is a wildcard
            tokens: [{name: a, token: SECRET, wirte: b}]              | unknown key 'wirte'
            tokens: [{name: a, token: SECRET}]                        | needs read, write, history or admin
            tokens: [{token: SECRET, read: b}]                        | needs a name
            tokens: [{name: a, read: b}]                              | one of `sha256` and `token`
            tokens: [{name: a, token: short, read: b}]                | at least 16
            tokens: [{name: a, token: "${SECRET}", read: b}]          | variables are not expanded
            tokens: [{name: a, sha256: SECRET, read: b}]              | 64 hexadecimal digits
            tokens: [{name: a, token: SECRET, read: b}, {name: a, token: SECRET2, read: b}] | has this name
            tokens: [{name: a, token: SECRET, read: b}, {name: c, token: SECRET, admin: b}] | has this secret
            """)
    void aBadFileIsRefusedWithItsCauseAndWithoutItsSecrets(String text, String cause) {
        assertThatThrownBy(() -> parse(text.translateEscapes().replace("SECRET", SECRET)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining(SECRET);
    }

    private static List<Token> parse(String text) {
        return TokensFile.parse(Path.of("tokens.yaml"), text.getBytes(UTF_8));
    }
}
