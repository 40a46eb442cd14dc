package dev.chunkyard.client.internal.live;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.Future;

/** Waiting for a live instance's edits to be stored, or for it to show what is. */
final class Saves {
    /** Edits are refused without end only while a rollback runs, which then refuses all that builds on them too. */
    private static final int MOST_ROUNDS = 20;

    private final LiveChunks chunks;
    private final Outbox outbox;
    private final TickEnds ticks;
    private final Sender sender;
    private final Adoptions adoptions;

    Saves(LiveChunks chunks, Outbox outbox, TickEnds ticks, Sender sender, Adoptions adoptions) {
        this.chunks = chunks;
        this.outbox = outbox;
        this.ticks = ticks;
        this.sender = sender;
        this.adoptions = adoptions;
    }

    /** Returns once every edit so far is stored, or undone and reported. Only these chunks are searched for palette writes. */
    void save(Collection<LiveChunk> searched) {
        chunks.scan(searched);
        ticks.await();
        sender.flush();
        awaitShown(false);
    }

    /** Saves until no edit is left that began from values which the game no longer shows, or from a refused edit. */
    void settle() {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            boolean answered = outbox.isAnswered(outbox.newest());
            long undos = adoptions.undos();
            if (answered && undos >= 0) return;
            save(List.of());
            if (undos >= 0 && undos == adoptions.undos()) return;
        }
    }

    /** See {@link Adoptions#whenShown}. */
    void awaitShown(boolean everything) {
        for (Future<?> shown = adoptions.whenShown(everything); !shown.isDone(); ) ticks.await();
    }
}
