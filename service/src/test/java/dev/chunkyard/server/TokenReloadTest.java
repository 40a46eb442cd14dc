package dev.chunkyard.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.v1.WorldName;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenReloadTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final String TOKENS = """
            tokens:
              - {name: kept, token: kept-secret-0123456789, read: lobby}
              - {name: narrowed, token: narrowed-secret-0123456789, read: "*"}
              - {name: removed, token: removed-secret-0123456789, read: "*"}
            """;

    @TempDir
    Path folder;

    private Path tokens;
    private TestServer test;

    @BeforeEach
    void start() throws IOException {
        tokens = Files.writeString(folder.resolve("tokens.yaml"), TOKENS);
        test = new TestServer(folder.resolve("data"), "tokens-file", tokens);
        assertThat(test.server.group().admin().create("lobby")).isTrue();
    }

    @AfterEach
    void stop() throws IOException {
        test.close();
    }

    @Test
    void aTokenMadeByTheCommandWorksWithoutARestart() {
        Path secret = folder.resolve("ops.token");
        assertThat(Run.of("token", "ops", "--admin", "*", "--tokens-file", tokens, "--out", secret)
                        .exit())
                .isZero();

        await().atMost(PATIENCE)
                .until(() -> test.run("list", "--token-file", secret).out().equals("lobby"));
    }

    @Test
    void idleWatchesEndWhenTheirTokensLoseTheWorld() throws IOException {
        CompletableFuture<Status.Code> kept = watch("kept-secret-0123456789");
        CompletableFuture<Status.Code> narrowed = watch("narrowed-secret-0123456789");
        CompletableFuture<Status.Code> removed = watch("removed-secret-0123456789");

        Files.writeString(tokens, TOKENS.replaceAll(".*removed.*", "").replace("\"*\"", "arena"));

        assertThat(removed).succeedsWithin(PATIENCE).isEqualTo(Status.Code.UNAUTHENTICATED);
        assertThat(narrowed).succeedsWithin(PATIENCE).isEqualTo(Status.Code.PERMISSION_DENIED);
        assertThat(kept).isNotDone();
        assertThat(test.server.registry().scrape())
                .contains("chunkyard_calls_refused_total{reason=\"denied\"} 1.0")
                .contains("chunkyard_calls_refused_total{reason=\"unauthenticated\"} 1.0");
    }

    @Test
    void aBrokenFileLeavesTheOldTokensInForceAndShowsInAMetric() throws IOException {
        Path secret = Files.writeString(folder.resolve("kept.token"), "\uFEFFkept-secret-0123456789\r\n");

        Files.writeString(tokens, "");
        awaitFailing("1.0");
        assertThat(test.run("list", "--token-file", secret).out()).isEqualTo("lobby");

        Files.writeString(tokens, "tokens: []");
        awaitFailing("0.0");
        assertThat(test.run("list", "--token-file", secret))
                .isEqualTo(new Run(5, "", "chunkyard: this server does not know the token; see --token-file"));
    }

    private void awaitFailing(String value) {
        await().atMost(PATIENCE)
                .until(() -> test.server.registry().scrape().contains("reload_failing{file=\"tokens\"} " + value));
    }

    /** Opens a watch on the lobby, and returns how it ends. */
    private CompletableFuture<Status.Code> watch(String token) {
        CompletableFuture<WatchResponse> first = new CompletableFuture<>();
        CompletableFuture<Status.Code> end = new CompletableFuture<>();
        ChunkServiceGrpc.newStub(test.shard(token))
                .watch(new StreamObserver<>() {
                    @Override
                    public void onNext(WatchResponse news) {
                        first.complete(news);
                    }

                    @Override
                    public void onError(Throwable failure) {
                        end.complete(Status.fromThrowable(failure).getCode());
                    }

                    @Override
                    public void onCompleted() {
                        end.complete(Status.Code.OK);
                    }
                })
                .onNext(WatchRequest.newBuilder()
                        .setDimension(DimensionName.newBuilder()
                                .setWorld(WorldName.newBuilder().setName("lobby")))
                        .build());
        assertThat(first).succeedsWithin(PATIENCE);
        return end;
    }
}
