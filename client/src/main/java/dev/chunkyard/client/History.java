package dev.chunkyard.client;

import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.rpc.HistoryCall;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import net.minestom.server.coordinate.Point;

/**
 * A query of who changed the blocks of one dimension. It is immutable: each method returns a narrower one. The shard's
 * token needs the {@code history} scope.
 *
 * {@snippet :
 * world.history().at(block).newest(5).thenAccept(page -> page.changes().forEach(System.out::println));
 * }
 */
public final class History {
    private final HistoryCall call;

    History(HistoryCall call) {
        this.call = call;
    }

    /** Only this block. */
    public History at(Point block) {
        return within(block, block);
    }

    /** Only the blocks of the box between two corners. */
    public History within(Point corner, Point opposite) {
        return new History(call.within(Chunks.box(corner, opposite)));
    }

    /** Only the changes of a player, by name or UUID, or of a label or a shard. */
    public History by(String actor) {
        return new History(call.by(actor));
    }

    /** Only changes to or from a block, such as {@code tnt} or {@code *_bed[part=head]}. */
    public History of(String block) {
        return new History(call.of(block));
    }

    /** Only changes at or after a time. */
    public History since(Instant time) {
        return new History(call.since(time));
    }

    /** Only changes at or before a time. */
    public History until(Instant time) {
        return new History(call.until(time));
    }

    /** Goes on where a page ended, given its {@link HistoryPage#next}. */
    public History after(String next) {
        return new History(call.after(next));
    }

    /** Also counts all that matches, by actor. */
    public History withSummary() {
        return new History(call.withSummary());
    }

    /** Asks for up to {@code limit} changes, at most 1,000, without waiting. They include every save that has been answered. */
    public CompletableFuture<HistoryPage> newest(int limit) {
        if (limit < 1 || limit > 1000) throw new IllegalArgumentException("The limit is from 1 to 1,000, not " + limit);
        return CompletableFuture.supplyAsync(() -> call.fetch(limit), Thread::startVirtualThread);
    }
}
