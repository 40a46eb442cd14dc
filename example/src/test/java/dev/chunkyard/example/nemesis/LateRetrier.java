package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.LoadResponse;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.SavedChunk;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Counts as a shard does whose answers get lost: it sends each save again once others have counted on, often to another
 * leader, and believes only the second answer. A fault alone seldom falls between a commit and its answer.
 */
final class LateRetrier implements AutoCloseable {
    private final History history;
    private final RawClient client;
    private final CompletableFuture<Void> running;
    private volatile boolean ending;

    LateRetrier(String addresses, History history) {
        this.history = history;
        client = new RawClient(addresses);
        running = CompletableFuture.runAsync(
                () -> {
                    for (long sequence = 1; !ending; sequence++) count(sequence);
                },
                Thread::startVirtualThread);
    }

    void finish() {
        ending = true;
        running.join();
    }

    private void count(long sequence) {
        LoadResponse loaded = client.load("counter");
        History.Value from = RawClient.valueOf(loaded);
        History.Value to = new History.Value(from.count() + 1, "retrier/" + sequence);
        SaveRequest save = client.saving("counter", loaded, to);

        long start = System.nanoTime();
        var _ = client.call(at -> ChunkServiceGrpc.newBlockingStub(at).save(save));
        LockSupport.parkNanos(400_000_000);
        SavedChunk answer = client.call(
                        at -> ChunkServiceGrpc.newBlockingStub(at).save(save))
                .getChunks(0);
        assertThat(answer.getOutcome()).isEqualTo(SavedChunk.Outcome.MERGED);
        history.writes.add(new History.Write(
                start, System.nanoTime(), from, to, answer.getRefused().isEmpty()));
    }

    @Override
    public void close() {
        client.close();
    }
}
