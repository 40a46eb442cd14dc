package dev.chunkyard.backup.line;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Transfers;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** What to restore: a base, and the log after it up to a time. */
public record Moment(Vault vault, Line line, Base base, long untilMillis) {
    /** Takes the log's entries, a segment's at a time. */
    public interface Entries {
        void take(long segment, long firstIndex, List<Segment.Entry> entries) throws IOException;
    }

    private static final int DOWNLOADS = 16;

    /**
     * Finds a time, or without one the newest state. It refuses where it would have to guess, or to give an older state.
     *
     * @param lineName needed only where several lines had begun by then
     */
    public static Moment find(Vault vault, @Nullable String lineName, @Nullable Instant at) throws IOException {
        long until = at == null ? Long.MAX_VALUE : at.toEpochMilli();
        List<Line> lines = Line.all(vault, lineName);
        // One that had begun stays, even if that time has expired in it: an ended line would pass for the state then.
        lines.removeIf(line -> at != null && line.id().beganAfter(at) && baseAt(line, until) == null);
        // An idle server writes nothing, so that a line has ended can never be told from the store.
        if (lines.size() > 1)
            throw Refusal.precondition(
                    "several servers have backed up there; see `chunkyard backup list`, and choose with --line: "
                            + lines.stream().map(line -> line.id().name()).collect(Collectors.joining(", ")));
        if (lines.isEmpty() || !(baseAt(lines.getFirst(), until) instanceof Base base)) {
            for (Line line : lines)
                if (!line.problems().isEmpty()) throw line.problems().getFirst();
            throw Refusal.notFound(
                    "there is no backup " + (lineName == null ? "there" : "in line " + Names.quote(lineName))
                            + (at == null ? "" : " as old as " + at) + "; see `chunkyard backup list`");
        }
        Line line = lines.getFirst();
        if (line.end(base) instanceof Instant end && until > end.toEpochMilli()) {
            if (!line.problems().isEmpty()) throw line.problems().getFirst();
            throw Refusal.precondition((at == null ? "the backup ends in a gap" : at + " lies in a gap of the backup")
                    + ". For the last state before it, give --at "
                    + end);
        }
        return new Moment(vault, line, base, until);
    }

    private static @Nullable Base baseAt(Line line, long millis) {
        return line.bases().reversed().stream()
                .filter(base -> base.getMillis() <= millis)
                .findFirst()
                .orElse(null);
    }

    public Manifest manifest() throws IOException {
        return vault.read(line.id().manifest(base.getId()), Manifest.parser());
    }

    /** Hands over every command after the base, and returns the time of the latest change. */
    @CanIgnoreReturnValue
    public Instant replay(Entries taker) throws IOException {
        var walk = new Transfers.Taker<Segment>() {
            long number = base.getFirstSegment();
            long next = base.getIndex() + 1;
            long millis = base.getMillis();

            @Override
            public boolean take(Segment segment) throws IOException {
                long first = segment.getLastIndex() - segment.getEntriesCount() + 1;
                if (first > next)
                    throw new BadObjectException(line.id().segment(number), "does not follow command " + (next - 1));
                List<Segment.Entry> entries = segment.getEntriesList().stream()
                        .skip(next - first)
                        .takeWhile(entry -> entry.getMillis() <= untilMillis)
                        .toList();
                taker.take(number++, next, entries);
                next += entries.size();
                for (Segment.Entry entry : entries) millis = Math.max(millis, entry.getMillis());
                return next > segment.getLastIndex();
            }
        };
        Transfers.each(
                LongStream.rangeClosed(base.getFirstSegment(), line.lastSegment(base))
                        .iterator(),
                DOWNLOADS,
                number -> vault.read(line.id().segment(number), Segment.parser()),
                walk);
        return Instant.ofEpochMilli(walk.millis);
    }
}
