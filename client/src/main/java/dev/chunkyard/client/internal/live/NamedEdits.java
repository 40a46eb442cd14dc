package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.rpc.Author;
import dev.chunkyard.format.ChunkPos;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import net.minestom.server.instance.InstanceContainer;
import org.jspecify.annotations.Nullable;

/**
 * Runs game code whose edits the history puts down to an author. The chunks concerned are captured before it and after
 * it, under the instance's monitor, so the second capture holds that code's edits and no others.
 */
final class NamedEdits {
    /** How long to wait for another thread to finish writing a chunk. */
    private static final long LOCK_NANOS = 20_000_000;

    /** Sets blocks that waited for a chunk. Two are equal if they may share a capture. */
    private record Later(NamedEdits edits, Author author, ChunkPos pos) implements Executor {
        @Override
        public void execute(Runnable code) {
            synchronized (edits.instance) {
                if (edits.instance.getChunk(pos.x(), pos.z()) != null) {
                    var _ = edits.near(author, pos, () -> {
                        code.run();
                        return true;
                    });
                    return;
                }
            }
            // It was unloaded again, and no load may be awaited under the monitor.
            code.run();
        }
    }

    private static final Executor UNNAMED = Runnable::run;

    private final InstanceContainer instance;
    private final LiveChunks chunks;
    private final Recorder recorder;
    private final Authors authors;

    NamedEdits(InstanceContainer instance, LiveChunks chunks, Recorder recorder, Authors authors) {
        this.instance = instance;
        this.chunks = chunks;
        this.recorder = recorder;
        this.authors = authors;
    }

    /** For code that may write to any chunk in any way. It costs a glance at each. */
    void anywhere(Author author, Runnable code) {
        synchronized (instance) {
            recorder.record(chunks.all(), LOCK_NANOS);
            Authors.Turn outer = authors.turn;
            authors.turn = new Authors.Turn(author, null, outer);
            try {
                code.run();
            } finally {
                end(chunks.all(), outer);
            }
        }
    }

    /** For one block, with the neighbours that it updates and whatever its handlers set. It looks at no other chunk. */
    boolean near(Author author, ChunkPos pos, Supplier<Boolean> code) {
        synchronized (instance) {
            // A write straight to a palette is announced by nothing, and must not be put down to the next player there.
            if (chunks.at(pos) instanceof LiveChunk chunk) chunk.suspect = true;
            Set<ChunkPos> reached = new HashSet<>();
            Authors.Turn outer = authors.turn;
            authors.turn = new Authors.Turn(author, reached, outer);
            try {
                reach(pos);
                return code.get();
            } finally {
                end(live(reached), outer);
            }
        }
    }

    /** Is told before a block is set. Its updates may spread into the chunks around. */
    void reach(ChunkPos pos) {
        if (!(own() instanceof Authors.Turn turn) || !(turn.chunks() instanceof Set<ChunkPos> reached)) return;
        for (ChunkPos each : pos.around(1)) {
            if (reached.contains(each)) continue;
            // What another thread is in the midst of writing is not this author's.
            if (!(chunks.at(each) instanceof LiveChunk chunk) || recorder.record(List.of(chunk), LOCK_NANOS))
                reached.add(each);
        }
    }

    /** What is to set a block of the running code's, once its chunk has come. */
    Executor later(ChunkPos pos) {
        return own() instanceof Authors.Turn turn ? new Later(this, turn.author(), pos) : UNNAMED;
    }

    private Authors.@Nullable Turn own() {
        return authors.turn instanceof Authors.Turn turn && Thread.holdsLock(instance) ? turn : null;
    }

    private void end(Collection<LiveChunk> reached, Authors.@Nullable Turn outer) {
        try {
            recorder.record(reached, LOCK_NANOS);
        } finally {
            authors.turn = outer;
        }
    }

    private List<LiveChunk> live(Set<ChunkPos> places) {
        return places.stream().map(chunks::at).filter(Objects::nonNull).toList();
    }
}
