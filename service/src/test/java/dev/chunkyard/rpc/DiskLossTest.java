package dev.chunkyard.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.TestS3;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.command.Fields;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.IntBinaryTag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A server under load is killed, and its folder deleted. With {@code -Dchunkyard.backup.full=true} the restore is held to
 * two seconds, which takes an idle machine, and 50 moments are tried.
 */
class DiskLossTest {
    private static final boolean FULL = Boolean.getBoolean("chunkyard.backup.full");
    private static final int SHARDS = 3;
    private static final List<Integer> REGIONS = List.of(-32, 0, 32, 64);

    /** Batch n of a shard sets a tag to n in one chunk of each region. */
    private static final class Shard {
        final List<Long> sent = new CopyOnWriteArrayList<>();
        final List<Long> answered = new CopyOnWriteArrayList<>();
    }

    @TempDir
    Path folder;

    private final String url = TestS3.newUrl();
    private final List<Shard> shards = Stream.generate(Shard::new).limit(SHARDS).toList();

    @Test
    void theRestoreHasWhatWasAnsweredAndEachBatchWhole() throws IOException {
        Path data = folder.resolve("data");
        long from;
        long safe;
        Vault vault = new Target(url, TestS3.ENDPOINT, null).open();
        try (var _ = vault.store();
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                ServerProcess server = new ServerProcess(
                        data,
                        0,
                        folder.resolve("log"),
                        Stream.concat(
                                        TestS3.javaOptions().stream(),
                                        Stream.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"))
                                .toList(),
                        "--backup-to",
                        url,
                        "--backup-endpoint",
                        TestS3.ENDPOINT,
                        "--checkpoint-interval",
                        "2s")) {
            assertThat(Run.of("create", "w", "--server", "127.0.0.1:" + server.port())
                            .exit())
                    .isZero();
            for (int i = 0; i < SHARDS; i++) {
                int number = i;
                threads.execute(() -> play(server.port(), number));
            }
            await().atMost(Duration.ofMinutes(2))
                    .until(() ->
                            shards.stream().allMatch(shard -> shard.answered.size() > 5) && restorableUntil(vault) > 0);
            from = System.currentTimeMillis();
            long wanted = from + (FULL ? 20_000 : 1000);
            await().atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofMillis(370))
                    .until(() -> FULL ? System.currentTimeMillis() > wanted : restorableUntil(vault) > wanted);
            safe = FULL ? System.currentTimeMillis() - 2000 : wanted;
            assertThat(server.log()).doesNotContain("ERROR", TestS3.SECRET);
        }
        MoreFiles.deleteRecursively(data, RecursiveDeleteOption.ALLOW_INSECURE);
        check(data, safe, Long.MAX_VALUE);
        for (long at : new Random(1).longs(FULL ? 50 : 2, from, safe).toArray())
            check(Files.createTempDirectory(folder, "at"), at, at, "--at", Instant.ofEpochMilli(at));
    }

    /** Each batch answered before one time is there, and none that was sent after another. */
    private void check(Path data, long answeredBefore, long sentUntil, Object... options) throws IOException {
        Run run = Run.of(Stream.concat(
                        Stream.of("restore", "--from", url, "--backup-endpoint", TestS3.ENDPOINT, "--data", data),
                        Stream.of(options))
                .toArray());
        assertThat(run.exit()).as(run.toString()).isZero();
        var chunks = PlainAnvil.finished(data.resolve("worlds/w/dimensions/minecraft/overworld/region"), true);
        for (int i = 0; i < SHARDS; i++) {
            Set<Nbt> found = new HashSet<>();
            for (int x : REGIONS)
                found.add(chunks.get(new ChunkPos(x + i, 0)).chunk().tags().get("n"));
            int least = (int) shards.get(i).answered.stream()
                    .filter(time -> time < answeredBefore)
                    .count();
            int most = (int) shards.get(i).sent.stream()
                    .filter(time -> time <= sentUntil)
                    .count();
            assertThat(Iterables.getOnlyElement(found))
                    .isIn(IntStream.rangeClosed(least, most)
                            .mapToObj(DiskLossTest::tag)
                            .toList());
        }
    }

    private void play(int port, int number) {
        Shard shard = shards.get(number);
        try (RawShard client = new RawShard(port)) {
            for (int n = 1; n < 100_000; n++) {
                boolean first = n == 1;
                byte[] edit = EditCodec.encode(ChunkEdit.builder()
                        .tag("n", first ? null : tag(n - 1), tag(n))
                        .build());
                var batch = REGIONS.stream()
                        .map(x -> first
                                ? RawShard.origin(
                                                x + number,
                                                ChunkEncoder.encodeBare(Terrain.flat(new ChunkPos(x + number, 0))))
                                        .toBuilder()
                                        .setEdit(Fields.of(edit))
                                        .build()
                                : RawShard.edit(x + number, edit))
                        .toList();
                shard.sent.add(System.currentTimeMillis());
                var _ = client.save(batch);
                shard.answered.add(System.currentTimeMillis());
                LockSupport.parkNanos(5_000_000);
            }
        } catch (StatusRuntimeException _) {
            // The kill.
        }
    }

    private static long restorableUntil(Vault vault) throws IOException {
        return Line.all(vault, null).stream()
                .flatMap(line -> line.spans().stream())
                .mapToLong(span -> span.to().toEpochMilli())
                .max()
                .orElse(0);
    }

    private static Nbt tag(int n) {
        return Nbt.of(IntBinaryTag.intBinaryTag(n));
    }
}
