package dev.chunkyard.client;

import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.SavedChunk;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Gatherers;
import net.minestom.server.instance.Chunk;
import org.jspecify.annotations.Nullable;

/**
 * One call to save some chunks. Those that changed go in batches, side by side. A fault in one chunk or batch does not
 * stop the others, and is thrown at the end.
 */
final class Save {
    /** Hears, from any thread, what a save does to the live chunks. */
    interface Listener {
        /** Called under the chunk's lock. */
        void refused(List<Conflict> conflicts);

        /** The chunk's baseline has fallen behind the stored chunk. */
        void behind(Chunk chunk);
    }

    private static final int BATCH_CHUNKS = 128;
    private static final int BATCH_BYTES = 8 << 20;
    private static final int BATCHES_AT_ONCE = 4;

    private final Replica replica;
    private final Listener listener;
    private final int knownRollbacks;
    private final List<RuntimeException> failures = Collections.synchronizedList(new ArrayList<>());

    /** {@code knownRollbacks} is how many the loaded chunks are being kept up to date with. */
    Save(Replica replica, Listener listener, int knownRollbacks) {
        this.replica = replica;
        this.listener = listener;
        this.knownRollbacks = knownRollbacks;
    }

    void run(Collection<Chunk> chunks) {
        List<Chunk> changed = new ArrayList<>();
        for (Chunk chunk : chunks) {
            // Drafting looks for changes too, so a lone chunk gains nothing from this.
            if (chunks.size() > 1 && replica.find(chunk) instanceof Tracked tracked && !tracked.mayHaveChanged(chunk))
                tracked.noteRollbacks(knownRollbacks);
            else changed.add(chunk);
        }
        // Neighbours go together, so that the server lights them together.
        changed.sort(Comparator.comparing(Chunks::pos));
        Queue<List<Chunk>> batches = new ConcurrentLinkedQueue<>(
                changed.stream().gather(Gatherers.windowFixed(BATCH_CHUNKS)).toList());
        Parallel.run(Collections.nCopies(Math.min(BATCHES_AT_ONCE, batches.size()), () -> {
            for (List<Chunk> batch; (batch = batches.poll()) != null; ) {
                try {
                    saveUntilDone(batch, BATCH_CHUNKS);
                } catch (UnavailableException e) {
                    failures.addFirst(e);
                    return;
                } catch (RuntimeException e) {
                    failures.add(e);
                }
            }
        }));
        Parallel.throwFirst(failures);
    }

    /** Waits for the chunk's save in flight, sending it again if its sender gave up. */
    static void awaitFlight(Tracked tracked, Listener listener) {
        if (!(tracked.flight() instanceof Tracked.Flight flight)) return;
        try {
            SaveResponse response = flight.request.resolve();
            tracked.settle(flight, response.getChunks(flight.index), response.getRollbacks(), listener);
        } catch (RefusedException e) {
            if (!flight.request.isRefused()) throw e;
            tracked.recall(flight);
        }
    }

    private void saveUntilDone(List<Chunk> chunks, int batchSize) {
        while (!chunks.isEmpty()) {
            for (Chunk chunk : chunks) {
                if (replica.find(chunk) instanceof Tracked tracked) awaitFlight(tracked, listener);
            }
            List<Chunk> again = new ArrayList<>();
            List<Tracked.Draft> drafts = new ArrayList<>();
            Set<ChunkPos> places = new HashSet<>();
            long bytes = 0;
            for (Chunk chunk : chunks) {
                if (bytes > BATCH_BYTES || drafts.size() == batchSize || !places.add(Chunks.pos(chunk))) {
                    again.add(chunk);
                } else if (draft(chunk) instanceof Tracked.Draft draft) {
                    drafts.add(draft);
                    bytes += draft.change().getSerializedSize();
                }
            }
            try {
                again.addAll(send(drafts));
            } catch (RefusedException e) {
                if (!e.is(Status.Code.OUT_OF_RANGE)) throw e;
                if (drafts.size() == 1) failures.add(e);
                else saveUntilDone(drafts.stream().map(Tracked.Draft::chunk).toList(), drafts.size() / 2);
            }
            chunks = again;
        }
    }

    private Tracked.@Nullable Draft draft(Chunk chunk) {
        try {
            if (replica.find(chunk) instanceof Tracked old
                    && old.origin() == Tracked.Origin.FOREIGN
                    && old.flight() == null) replica.forget(chunk);
            if (replica.find(chunk) == null) replica.trackAsItIs(chunk, Tracked.Origin.FOREIGN, Integer.MAX_VALUE);
            Tracked tracked = replica.get(chunk);
            Tracked.Draft draft = tracked.draft(chunk, replica.shard().claims().fence(replica.target(), tracked.pos()));
            if (draft == null) tracked.noteRollbacks(knownRollbacks);
            if (draft == null && tracked.isBehind()) listener.behind(chunk);
            return draft;
        } catch (FormatException e) {
            fail(chunk, "cannot be saved: " + e.getMessage());
            return null;
        }
    }

    /** Returns the chunks that need another round. */
    private List<Chunk> send(List<Tracked.Draft> drafts) {
        List<Chunk> again = new ArrayList<>();
        List<Tracked.Flight> flights = new ArrayList<>();
        SaveChannel.Request request = replica.shard().saves().newRequest(replica.target());
        BatchSaveRequest.Builder content = BatchSaveRequest.newBuilder();
        for (Tracked.Draft draft : drafts) {
            if (draft.tracked().launch(draft, request, flights.size(), listener) instanceof Tracked.Flight flight) {
                flights.add(flight);
                content.addChunks(draft.change());
            } else {
                again.add(draft.chunk());
            }
        }
        if (flights.isEmpty()) return again;
        request.fill(content);
        SaveResponse response = resolve(request, flights);
        for (Tracked.Flight flight : flights) {
            flight.draft.tracked().settle(flight, response.getChunks(flight.index), response.getRollbacks(), listener);
        }
        for (Tracked.Flight flight : flights) {
            if (!conclude(flight.draft, response.getChunks(flight.index))) again.add(flight.draft.chunk());
        }
        return again;
    }

    private static SaveResponse resolve(SaveChannel.Request request, List<Tracked.Flight> flights) {
        try {
            return request.resolve();
        } catch (RuntimeException e) {
            for (Tracked.Flight flight : flights) {
                flight.abandoned = true;
                if (request.isRefused()) flight.draft.tracked().recall(flight);
            }
            throw e;
        }
    }

    /** False if the chunk must be sent again. */
    private boolean conclude(Tracked.Draft draft, SavedChunk answer) {
        if (answer.getOutcome() == SavedChunk.Outcome.MISSING) return false;
        if (answer.getOutcome() == SavedChunk.Outcome.FAILED) {
            failures.add(new RefusedException("The " + answer.getProblem(), null));
        } else if (draft.tracked().origin() == Tracked.Origin.FOREIGN) {
            concludeForeign(draft, answer);
        } else if (draft.tracked().isBehind()) {
            listener.behind(draft.chunk());
        }
        if (!draft.reservedTags().isEmpty())
            fail(draft.chunk(), "was saved without its tags " + draft.reservedTags() + ", whose names are reserved");
        return true;
    }

    /** With no baseline there is no telling edits from stale blocks, so a foreign chunk never replaces a stored one. */
    private void concludeForeign(Tracked.Draft draft, SavedChunk answer) {
        if (!answer.getExisted()) {
            fail(draft.chunk(), "cannot be saved: " + answer.getProblem());
        } else if (replica.fetch(draft.tracked().pos()).decode(replica.target()) instanceof Decoded.Finished stored
                && ChunkEdit.between(stored.chunk(), draft.tracked().stored()).isEmpty()) {
            draft.tracked().confirmStored();
        } else {
            fail(
                    draft.chunk(),
                    "was not loaded through this loader, and a different chunk is stored there, which stays. "
                            + "Set the loader before loading chunks, or save into an empty world");
        }
    }

    private void fail(Chunk chunk, String problem) {
        failures.add(new RefusedException("The " + replica.target().describe(Chunks.pos(chunk)) + " " + problem, null));
    }
}
