package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.testkit.Authority;
import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Names with an underscore, as Compose makes them. A hosts file is all that these processes resolve names with. */
class HostNameTest {
    @TempDir
    static Path folder;

    private static ServerProcess plain;
    private static ServerProcess secure;
    private static Authority authority;
    private static Authority.Identity member;
    private static Child probe;

    @BeforeAll
    static void start() throws Exception {
        Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost game_worlds_1 game_other_1 other\n");
        probe = withHosts(Probe.class.getName());
        authority = new Authority(folder, "ours");
        member = authority.issue("shard");
        Authority.Identity served = authority.issue("game_worlds_1");
        plain = serve("plain");
        secure = serve(
                "secure",
                "--tls-certificate=" + served.certificate(),
                "--tls-key=" + served.key(),
                "--tls-client-ca=" + authority.certificate());
    }

    @AfterAll
    static void stop() {
        probe.kill();
        plain.close();
        secure.close();
    }

    @Test
    void aShardConnects() throws Exception {
        assertThat(probe.ask("game_worlds_1:" + plain.port())).isEqualTo("ok [plain]");
    }

    @Test
    void aShardConnectsWithMutualTls() throws Exception {
        assertThat(askSecurely("game_worlds_1", authority)).isEqualTo("ok [secure]");
    }

    @Test
    void theCertificateMustHaveTheName() throws Exception {
        assertThat(askSecurely("game_other_1", authority))
                .contains("RefusedException", "does not list the DNS name game_other_1");
        assertThat(askSecurely("other", authority)).contains("RefusedException", "SSLHandshakeException");
    }

    @Test
    void theCertificateMustBeOfTheAuthority() throws Exception {
        assertThat(askSecurely("game_worlds_1", new Authority(folder, "theirs")))
                .contains("RefusedException", "certification path");
    }

    @Test
    void anUnknownOrMalformedNameIsNamed() throws Exception {
        assertThat(probe.ask("game_absent_1:" + plain.port())).contains("Unable to resolve host game_absent_1");
        assertThat(probe.ask("game worlds/1:" + plain.port())).contains("HOST:PORT", "not 'game worlds/1:");
    }

    @Test
    void theCommandConnectsWithMutualTls() throws Exception {
        try (Child list = withHosts(
                "dev.chunkyard.cli.Main",
                "list",
                "--server=game_worlds_1:" + secure.port(),
                "--ca-file=" + authority.certificate(),
                "--cert-file=" + member.certificate(),
                "--key-file=" + member.key())) {
            list.expect("secure");
            assertThat(list.waitFor()).isZero();
        }
    }

    private static String askSecurely(String host, Authority trusted) throws Exception {
        return probe.ask(
                Stream.of(host + ":" + secure.port(), trusted.certificate(), member.certificate(), member.key())
                        .map(String::valueOf)
                        .collect(Collectors.joining("\t")));
    }

    private static ServerProcess serve(String world, String... flags) throws IOException {
        Path data = folder.resolve(world);
        Terrain.write(data.resolve("worlds", world), 0, Terrain::flat);
        return new ServerProcess(
                data, 0, folder.resolve(world + ".log"), List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), flags);
    }

    private static Child withHosts(String main, String... arguments) throws IOException {
        List<String> options = List.of(
                "-Djdk.net.hosts.file=" + folder.resolve("hosts"), "-cp", System.getProperty("java.class.path"), main);
        return new Child(main, Child.java(options, arguments), Map.of());
    }
}
