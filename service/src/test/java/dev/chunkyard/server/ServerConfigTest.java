package dev.chunkyard.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.Key;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServerConfigTest {
    @TempDir
    Path folder;

    @Test
    void theDefaultIsLoopback() {
        ServerConfig config = new ServerConfig(null, Map.of(), Map.of());
        assertThat(config.address().getAddress().isLoopbackAddress()).isTrue();
        assertThat(config.httpAddress().getAddress().isLoopbackAddress()).isTrue();
        assertThat(config.address().getPort()).isEqualTo(25590);
        assertThat(config.settings()).isEqualTo(Settings.defaults());
    }

    @Test
    void flagsBeatTheEnvironmentWhichBeatsTheFile() throws IOException {
        ServerConfig config = new ServerConfig(
                write("port: 1001\nhttp-port: 1002\nworkers: 3\nlog: {format: json, level: warn}"),
                Map.of("CHUNKYARD_PORT", "2001", "CHUNKYARD_HTTP_PORT", "2002", "CHUNKYARD_LOG_LEVEL", "debug"),
                Map.of("port", "3001"));
        assertThat(config.address().getPort()).isEqualTo(3001);
        assertThat(config.httpAddress().getPort()).isEqualTo(2002);
        assertThat(config.settings().workers()).isEqualTo(3);
        assertThat(config.get(Keys.LOG_FORMAT)).hasValue("json");
        assertThat(config.get(Keys.LOG_LEVEL)).hasValue("debug");
    }

    @Test
    void everySettingOfTheStoreIsReadAsWritten() throws IOException {
        ServerConfig config = read("""
                version: 1
                workers: 010
                cache-size: 32 MB
                open-regions: "64"
                checkpoint-interval: 1.5m
                journal-size: 8Mi
                disk-reserve: 1.5GiB
                duty-cycle: .25
                idle-world: 500ms
                history: {keep: 7d, size: 2GiB, worlds: [survival, isle-*]}
                """);
        assertThat(config.settings())
                .isEqualTo(new Settings(
                        10,
                        32L << 20,
                        64,
                        Duration.ofSeconds(90),
                        8L << 20,
                        1536L << 20,
                        0.25,
                        Duration.ofMillis(500),
                        new HistoryPolicy(Duration.ofDays(7), 2L << 30, Glob.list("survival,isle-*"))));
    }

    @Test
    void aListMayBeYamlsOrHaveCommas() throws IOException {
        assertThat(read("snapshots:\n  interval: 1h\n  worlds:\n    - lobby\n    - isle-*")
                        .snapshots())
                .isEqualTo(read("snapshots.interval: 1h\nsnapshots.worlds: lobby, isle-*")
                        .snapshots())
                .isNotEqualTo(read("snapshots.interval: 1h").snapshots());
    }

    @Test
    void pathsInTheFileStartAtTheFile() throws IOException {
        assertThat(read("data: no").data()).isEqualTo(folder.resolve("no"));
        assertThat(read("data: ~/worlds").data()).isEqualTo(Path.of(System.getProperty("user.home"), "worlds"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsWhatWindowsSaves(String encoding) throws IOException {
        Path file = Files.writeString(
                folder.resolve("windows.yaml"),
                "\uFEFFdata: Wälder  \r\nport: 7 # seven\r\n",
                Charset.forName(encoding));
        ServerConfig config = new ServerConfig(file, Map.of(), Map.of());
        assertThat(config.data()).isEqualTo(folder.resolve("Wälder"));
        assertThat(config.address().getPort()).isEqualTo(7);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '#', textBlock = """
            prot: 1                          | line 1: unknown key 'prot'; did you mean port?
            httpPort: 1                      | did you mean http-port?
            tls:\\n  cert: a                 | line 2: unknown key 'tls.cert'
            tls: true                        | tls takes no value of its own
            port: 65536                      | line 1: port cannot be '65536': use a whole number from 0 to 65535
            port:                            | port has no value
            data: [a, b]                     | data takes a single value
            port: 1\\nport: 2                | line 2: this key is also on line 1
            log.level: info\\nlog: {level: warn} | log.level is set twice
            ---                              | is empty
            version:\u00A01\\nport: 1        | line 1: remove the invisible character U+00A0
            port=1                           | expected `key: value`
            data: a\\n  b                    | runs on into the next line
            log:\\n\\tlevel: info            | line 2: not valid YAML
            port: 1\\n---\\nport: 2          | not valid YAML
            host: 25590                      | host cannot be '25590'
            data: “worlds”                   | straight quotes
            data: ${HOME}/worlds             | variables are not expanded
            cache-size: 512                  | with its unit
            journal-size: 1.024MB            | with its unit
            cache-size: 900GiB               | at most half of the heap
            checkpoint-interval: 30          | with its unit
            duty-cycle: 0,5                  | such as 0.5
            allow-plaintext: maybe           | use true or false
            version: 2                       | only version 1
            port: 25591                      | port and http-port are both 25591
            tls.key: a                       | tls.key needs tls.certificate
            tls.client-ca: a                 | tls.client-ca needs tls.certificate
            http-tls: true                   | http-tls needs tls.certificate
            host: 0.0.0.0                    | without tokens
            host: '::'\\nallow-plaintext: true | without tokens
            host: 0.0.0.0\\ntokens-file: a   | without TLS
            """)
    void aBadFileIsRefusedWithItsCause(String text, String cause) {
        assertThatThrownBy(() -> read(text.translateEscapes()))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"allow-plaintext: true", "tls: {certificate: a, key: b}"})
    void tokensWithTlsOrPlaintextByNameMayLeaveLoopback(String choice) throws IOException {
        assertThat(read("host: 0.0.0.0\ntokens-file: a\n" + choice)
                        .httpAddress()
                        .getAddress()
                        .isAnyLocalAddress())
                .isTrue();
    }

    @Test
    void theVariablesOfKubernetesAndOfShardsAreNotSettings() {
        Map<String, String> environment = Map.of(
                "CHUNKYARD_PORT", "tcp://10.0.0.1:1234",
                "CHUNKYARD_HTTP_PORT", "tcp://10.0.0.2:1235",
                "CHUNKYARD_PORT_1234_TCP_ADDR", "10.0.0.1",
                "CHUNKYARD_SERVICE_HOST", "10.0.0.1",
                "CHUNKYARD_HEADLESS_SERVICE_PORT_GRPC", "1234",
                "CHUNKYARD_SERVER", "localhost:1234",
                "CHUNKYARD_TOKEN_FILE", "shard.token",
                "CHUNKYARD_TEST_WORLDS", "worlds",
                "CHUNKYARD_DATA", "");
        ServerConfig config = new ServerConfig(null, environment, Map.of());
        assertThat(config.address().getPort()).isEqualTo(25590);
        assertThat(config.httpAddress().getPort()).isEqualTo(25591);
        assertThat(config.data()).isEqualTo(Path.of("data"));
    }

    @Test
    void aBadVariableOrFlagIsNamed() {
        assertThatThrownBy(() -> new ServerConfig(null, Map.of("CHUNKYARD_WORKER", "2"), Map.of()))
                .hasMessage("unknown environment variable 'CHUNKYARD_WORKER'; did you mean CHUNKYARD_WORKERS?");
        assertThatThrownBy(() -> new ServerConfig(null, Map.of("CHUNKYARD_WORKERS", "two"), Map.of("workers", "2")))
                .hasMessageStartingWith("CHUNKYARD_WORKERS cannot be 'two'");
        assertThatThrownBy(() -> new ServerConfig(null, Map.of(), Map.of("log.level", "loud")))
                .hasMessageStartingWith("--log-level cannot be 'loud'");
    }

    @Test
    void theManualHasARowForEveryKey() throws IOException {
        String manual = Files.readString(Path.of("../docs/configuration.md"));
        assertThat(Keys.all()).map(Key::name).allMatch(name -> manual.contains("| `" + name + "` |"));
    }

    private ServerConfig read(String text) throws IOException {
        return new ServerConfig(write(text), Map.of(), Map.of());
    }

    private Path write(String text) throws IOException {
        return Files.writeString(folder.resolve("chunkyard.yaml"), text);
    }
}
