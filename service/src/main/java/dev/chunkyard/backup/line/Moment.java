package dev.chunkyard.backup.line;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Stored.Split;
import dev.chunkyard.backup.store.Transfers;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.transport.Slots;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;

/** What to restore of one group: a base, and the log after it up to a time. */
public record Moment(Vault vault, Line line, Base base, long untilMillis) {
    /** Takes the log's entries, a segment's at a time. */
    public interface Entries {
        void take(long segment, long firstIndex, List<Segment.Entry> entries) throws IOException;
    }

    private static final int DOWNLOADS = 16;

    public int group() {
        return line.id().group();
    }

    /** The first slot that the group lacked by then. */
    public int endSlot() {
        return line.tail().getSplitsList().stream()
                .filter(split -> split.getMillis() <= untilMillis)
                .mapToInt(Split::getAt)
                .reduce(base.getEndSlot() == 0 ? Slots.COUNT : base.getEndSlot(), Math::min);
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
