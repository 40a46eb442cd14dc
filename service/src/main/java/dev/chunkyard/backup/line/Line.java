package dev.chunkyard.backup.line;

import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Contents;
import dev.chunkyard.backup.store.Stored.Head;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Stored.Split;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A line as the store has it now.
 *
 * @param lastSegment the newest that should be there, or 0
 * @param tail the newest that can be read, or else an empty one
 * @param problems what could not be read. All else is then as of an earlier time, and a replay will meet the same problem.
 */
public record Line(LineId id, long lastSegment, Segment tail, Contents contents, List<BadObjectException> problems) {
    /** Each moment from one time to another can be restored. An {@code open} span also has all that was shipped since. */
    public record Span(Instant from, Instant to, boolean open) {}

    private static final int FURTHEST_BACK = 16;

    public static Line read(Vault vault, LineId id) throws IOException {
        List<BadObjectException> problems = new ArrayList<>();
        Head head = Head.getDefaultInstance();
        try {
            if (vault.find(id.head(), Head.parser()) instanceof Head found) head = found;
        } catch (BadObjectException _) {
            // The log says all that it would, and the writer replaces it.
        }
        var later = id.list(vault.store(), LineId.Kind.LOG, head.getSegment(), Long.MAX_VALUE);
        long last = later.isEmpty() ? head.getSegment() : later.lastEntry().getValue();
        Segment tail = Segment.getDefaultInstance();
        Contents contents = head.getContents();
        for (long number = last; number > Math.max(0, last - FURTHEST_BACK); number--) {
            try {
                tail = vault.read(id.segment(number), Segment.parser());
                break;
            } catch (BadObjectException e) {
                problems.add(e);
                if (e.hasOtherSecrecy()) break;
            }
        }
        try {
            if (tail.hasContents() && tail.getContentsAt() > head.getContentsAt()) contents = tail.getContents();
            else if (tail.getContentsAt() > head.getContentsAt())
                contents = vault.read(id.segment(tail.getContentsAt()), Segment.parser())
                        .getContents();
        } catch (BadObjectException e) {
            problems.add(e);
        }
        return new Line(id, last, tail, contents, problems);
    }

    /** With a name, that one alone. */
    public static List<Line> all(Vault vault, @Nullable String name) throws IOException {
        List<Line> lines = new ArrayList<>();
        for (LineId id : LineId.all(vault.store())) {
            if (name == null || id.name().equals(name)) lines.add(read(vault, id));
        }
        return lines;
    }

    /** Keeps a server whose key was forgotten from putting its worlds in the clear beside their encrypted backup. */
    public static void checkSecrecy(Vault vault) throws IOException {
        if (vault.key() != null) return;
        for (Line line : all(vault, null)) {
            if (line.problems.stream().anyMatch(BadObjectException::hasOtherSecrecy))
                throw new IOException("line " + line.id
                        + " there is encrypted; give backup.key-file, or another prefix for a backup without a key");
        }
    }

    public List<Base> bases() {
        return contents.getBasesList();
    }

    /** The cluster that it belongs to, or 0 if it tells of no split. */
    public int family() {
        return IntStream.concat(
                        IntStream.concat(
                                IntStream.of(id.family()), bases().stream().mapToInt(Base::getFamily)),
                        tail.getSplitsList().stream().mapToInt(Split::getFamily))
                .filter(family -> family != 0)
                .findFirst()
                .orElse(0);
    }

    /** As with another key. */
    boolean isUnreadable() {
        return !problems.isEmpty() && tail.equals(Segment.getDefaultInstance()) && bases().isEmpty();
    }

    @Nullable
    Base baseAt(long millis) {
        return bases().reversed().stream()
                .filter(base -> base.getMillis() <= millis)
                .findFirst()
                .orElse(null);
    }

    /** The newest state is that of the end of time. */
    static long millis(@Nullable Instant at) {
        return at == null ? Long.MAX_VALUE : at.toEpochMilli();
    }

    /** The one of a group's lines that had begun by a time, if any. It refuses to choose among several. */
    static @Nullable Line only(List<Line> lines, long millis) {
        // One that had begun counts even if that time has expired in it: an ended line would pass for the state then.
        List<Line> begun = lines.stream()
                .filter(line -> line.baseAt(millis) != null || line.id.began().toEpochMilli() <= millis)
                .toList();
        if (begun.size() < 2) return begun.isEmpty() ? null : begun.getFirst();

        // An idle server writes nothing, so that a line has ended can never be told from the store.
        int group = begun.getFirst().id.group();
        throw Refusal.precondition(
                (group == 0 ? "several servers have backed up there" : "group " + group + " has several lines")
                        + "; see `chunkyard backup list`, and choose with --line: "
                        + begun.stream().map(line -> line.id.name()).collect(Collectors.joining(", ")));
    }

    /** The last segment that follows a base. */
    public long lastSegment(Base base) {
        return base.hasEnd() ? base.getEnd().getSegment() : lastSegment;
    }

    /** The last time that a base and its log stand for, or null if they lead on to the next base or the newest command. */
    public @Nullable Instant end(Base base) {
        if (base.hasEnd()) return Instant.ofEpochMilli(base.getEnd().getMillis());
        // A base can arrive before the log that leads to it, as while an import is being uploaded.
        int next = bases().indexOf(base) + 1;
        boolean overtaken = problems.isEmpty()
                && next < bases().size()
                && bases().get(next).getIndex() > Math.max(base.getIndex(), tail.getLastIndex());
        return overtaken ? reach(base) : null;
    }

    /** The time of the latest change that a base and the line's log can have. */
    Instant reach(Base base) {
        return Instant.ofEpochMilli(Math.max(base.getMillis(), tail.getLastMillis()));
    }

    /** Oldest first. What lies between two is a gap. */
    public List<Span> spans() {
        List<Span> spans = new ArrayList<>();
        for (Base base : bases()) {
            Instant from = Instant.ofEpochMilli(base.getMillis());
            if (!spans.isEmpty()
                    && (spans.getLast().open() || !spans.getLast().to().isBefore(from)))
                from = spans.removeLast().from();
            Instant end = end(base);
            spans.add(new Span(from, end == null ? reach(base) : end, end == null));
        }
        return spans;
    }
}
