package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Authority;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shards against a server with tokens and mutual TLS. */
class AccessTest {
    private static final String WRITER = "the-secret-of-the-writer";
    private static final String READER = "the-secret-of-the-reader";
    private static final String TOKENS = "tokens: [{name: writer, token: " + WRITER + ", write: survival},"
            + " {name: reader, token: " + READER + ", read: survival}]";
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @TempDir
    Path folder;

    private Authority authority;
    private Authority.Identity member;
    private ChunkyardServer server;

    @BeforeEach
    void start() throws Exception {
        // It starts Minestom, once for all the tests.
        MethodHandles.lookup().ensureInitialized(Network.class);
        Terrain.write(folder.resolve("data/worlds/survival"), 1, Terrain::flat);
        authority = new Authority(folder, "ours");
        member = authority.issue("shard");
        Authority.Identity served = authority.issue("localhost");
        Files.writeString(folder.resolve("tokens.yaml"), TOKENS);
        Path config = Files.writeString(folder.resolve("chunkyard.yaml"), """
                data: data
                port: 0
                http-port: 0
                tokens-file: tokens.yaml
                tls: {certificate: %s, key: %s, client-ca: ours.pem}
                """.formatted(
                        served.certificate().getFileName(), served.key().getFileName()));
        server = ChunkyardServer.start(new LocalDisk(), new ServerConfig(config, Map.of(), Map.of()));
    }

    @AfterEach
    void stop() throws IOException {
        server.close();
    }

    @Test
    void aShardRefusesAServerWithTheWrongCertificate() throws Exception {
        try (Chunkyard yard = Chunkyard.builder(server.address())
                .tls(new Authority(folder, "other").certificate())
                .clientCertificate(member.certificate(), member.key())
                .token(WRITER)
                .connect()) {
            assertThatThrownBy(() -> yard.world("survival"))
                    .isInstanceOf(RefusedException.class)
                    .hasStackTraceContaining("SSLHandshakeException");
        }
    }

    @Test
    void aShardWithoutATokenIsToldSo() {
        try (Chunkyard yard = secure().connect()) {
            assertThatThrownBy(() -> yard.world("survival"))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContaining("needs a token");
        }
    }

    @Test
    void anEditThatATokenMayNotSaveWaitsForOneThatMay() {
        AtomicReference<String> token = new AtomicReference<>(READER);
        try (Chunkyard yard = secure().token(token::get).connect()) {
            InstanceContainer instance = plain(yard);
            instance.setBlock(1, 100, 1, Block.GOLD_BLOCK);
            assertThatThrownBy(() -> Network.save(instance)).hasMessageContaining("lacks the write scope");

            token.set(WRITER);
            Network.save(instance);

            assertThat(Network.block(plain(yard), 1, 100, 1)).isEqualTo(Block.GOLD_BLOCK);
        }
    }

    @Test
    void aLiveInstanceFollowsOnWhenItsTokenIsReplaced() throws IOException {
        AtomicReference<String> token = new AtomicReference<>(READER);
        try (Chunkyard viewer = secure().token(token::get).connect();
                Chunkyard builder = secure().token(WRITER).connect()) {
            LiveInstance live = viewer.world("survival").readOnly().createInstance();
            InstanceContainer instance = plain(builder);
            live.loadChunk(0, 0).join();
            place(instance, Block.STONE, live);

            token.set(WRITER);
            Files.writeString(folder.resolve("tokens.yaml"), TOKENS.replace(READER, "the-next-secret-of-the-reader"));
            await().atMost(PATIENCE)
                    .until(() -> server.registry().scrape().contains("refused_total{reason=\"unauthenticated\"} 1.0"));

            place(instance, Block.GOLD_BLOCK, live);
        }
    }

    /** Saves a block on one instance, and ticks the other until it shows there. */
    private static void place(InstanceContainer on, Block block, LiveInstance seenOn) {
        on.setBlock(1, 100, 1, block);
        Network.save(on);
        await().atMost(PATIENCE).pollInSameThread().until(() -> {
            seenOn.tick(System.currentTimeMillis());
            return seenOn.getBlock(1, 100, 1).equals(block);
        });
    }

    private Chunkyard.Builder secure() {
        return Chunkyard.builder(server.address())
                .tls(authority.certificate())
                .clientCertificate(member.certificate(), member.key());
    }

    private static InstanceContainer plain(Chunkyard yard) {
        return MinecraftServer.getInstanceManager()
                .createInstanceContainer(yard.world("survival").loader());
    }
}
