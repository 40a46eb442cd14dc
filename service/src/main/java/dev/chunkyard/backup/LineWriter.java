package dev.chunkyard.backup;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.LineId;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Contents;
import dev.chunkyard.backup.store.Stored.Head;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.command.BackupTerm;
import dev.chunkyard.state.BackupTerms;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds one leader's segments to a line. A segment is written only if its number is free, and only after one that is part of
 * this group's own past. So of two servers that began with the same data, one keeps the line and the other finds that it
 * must begin its own; and whoever has just written a segment knows that nobody else was writing before it.
 *
 * <p>A write that fails may have arrived, or arrive yet. So after one, all that it knows is read again from the store.
 */
final class LineWriter {
    /** The line is another's, or its end cannot be read. */
    static final class LostLineException extends IOException {
        LostLineException(String reason) {
            super(reason);
        }
    }

    private static final long HEAD_NANOS = Duration.ofSeconds(10).toNanos();
    /** After a long rest, the line may be another's or gone, and the next number free only since its segment has expired. */
    static final Duration TRUST = Duration.ofMinutes(5);

    private static final Logger LOG = LoggerFactory.getLogger(LineWriter.class);

    private final Vault vault;
    private final LineId id;
    private final long token;
    private final BackupTerms terms;
    private final InstantSource clock;
    private final Meters meters;

    /** Null while it is not known. */
    private volatile @Nullable Line line;

    private long knownMillis;
    private long writtenSegment;
    private long headSegment;
    private long headNanos = System.nanoTime() - HEAD_NANOS;
    /** The first command after the latest gap. */
    private long resumedIndex;

    LineWriter(Vault vault, BackupTerm term, BackupTerms terms, InstantSource clock, Meters meters) {
        this.vault = vault;
        this.id = new LineId(term.getLine());
        this.token = term.getToken();
        this.terms = terms;
        this.clock = clock;
        this.meters = meters;
    }

    LineId id() {
        return id;
    }

    /** The line as this leader left it. Null until it has written a segment, and after a failure. Never waits. */
    @Nullable
    Line own() {
        return line instanceof Line known && known.tail().getToken() == token ? known : null;
    }

    synchronized Line current() throws IOException {
        return line instanceof Line known && Math.abs(clock.millis() - knownMillis) < TRUST.toMillis()
                ? known
                : reread();
    }

    synchronized Line reread() throws IOException {
        line = null;
        Line stored = Line.read(vault, id);
        if (stored.lastSegment() == 0 || !stored.problems().isEmpty()) Line.checkSecrecy(vault);
        if (!stored.problems().isEmpty())
            throw new LostLineException(
                    String.valueOf(stored.problems().getFirst().getMessage()));
        if (stored.lastSegment() < writtenSegment) throw new LostLineException(id.segment(writtenSegment) + " is gone");
        if (stored.lastSegment() == 0) Target.probe(vault);
        else if (!isOwnPast(stored.tail()))
            throw new LostLineException("a server with a copy of this data has written to it");
        knownMillis = clock.millis();
        line = stored;
        return stored;
    }

    /** Throws once a later leader has begun. What is applied before this call is then none of that leader's. */
    void checkLatest() throws IOException {
        if (requireNonNull(terms.all().lastEntry()).getValue().getToken() != token)
            throw new IOException("another node has taken over the backup");
    }

    /** Ships whichever of these consecutive entries the line lacks. Without any, it marks a gap up to that index. */
    synchronized void append(long firstIndex, List<Segment.Entry> entries) throws IOException {
        Line before = current();
        long shipped = before.tail().getLastIndex();
        long lastIndex = firstIndex + entries.size() - 1;
        if (lastIndex <= shipped) return;
        Segment.Builder segment = after(before).setLastIndex(lastIndex);
        for (Segment.Entry entry : entries.subList((int) Math.max(0, shipped + 1 - firstIndex), entries.size())) {
            segment.addEntries(entry).setLastMillis(Math.max(segment.getLastMillis(), entry.getMillis()));
            if (entry.hasSplit()) segment.addSplits(entry.getSplit().toBuilder().setMillis(segment.getLastMillis()));
        }
        boolean gap = firstIndex > shipped + 1 && before.lastSegment() > 0;
        if (gap) {
            resumedIndex = firstIndex;
            segment.setContents(Contents.newBuilder()
                    .addAllBases(before.bases().stream()
                            .map(base -> endAtGap(
                                    base, before.lastSegment(), before.tail().getLastMillis()))
                            .toList()));
        }
        write(before, segment);
        if (!gap) return;
        meters.gaps().increment();
        LOG.warn(
                "The backup has a gap: commands {} to {} were not shipped. It is whole again from the next base on",
                shipped + 1,
                firstIndex - 1);
    }

    /** In one step, adds a base if there is one, and drops those that {@code keep} leaves out. */
    synchronized Line commit(@Nullable Base added, UnaryOperator<List<Base>> keep) throws IOException {
        Line before = reread();
        List<Base> bases = new ArrayList<>(before.bases());
        if (added != null) bases.add(endAtGap(added, 0, 0));
        Line written =
                write(before, after(before).setContents(Contents.newBuilder().addAllBases(keep.apply(bases))));
        writeHead(true);
        return written;
    }

    /** Brings the head up to date: now, or else if it has not been for some seconds. */
    synchronized void writeHead(boolean now) throws IOException {
        if (!(own() instanceof Line known) || known.lastSegment() == headSegment) return;
        if (!now && System.nanoTime() - headNanos < HEAD_NANOS) return;
        vault.write(
                id.head(),
                Head.newBuilder()
                        .setSegment(known.lastSegment())
                        .setContentsAt(known.tail().getContentsAt())
                        .setContents(known.contents())
                        .build()
                        .toByteArray());
        headSegment = known.lastSegment();
        headNanos = System.nanoTime();
    }

    private Base endAtGap(Base base, long segment, long millis) {
        if (base.hasEnd() || base.getIndex() + 1 >= resumedIndex) return base;
        return base.toBuilder()
                .setEnd(Base.End.newBuilder().setSegment(segment).setMillis(Math.max(millis, base.getMillis())))
                .build();
    }

    private Segment.Builder after(Line before) {
        return before.tail().toBuilder().clearEntries().clearContents().setToken(token);
    }

    @CanIgnoreReturnValue
    private Line write(Line before, Segment.Builder segment) throws IOException {
        checkLatest();
        long number = before.lastSegment() + 1;
        if (segment.hasContents()) segment.setContentsAt(number);
        try {
            if (!vault.writeIfAbsent(id.segment(number), segment.build().toByteArray()))
                throw new IOException(id.segment(number) + " is there already");
        } catch (IOException | RuntimeException e) {
            line = null;
            throw e;
        }
        Contents contents = segment.hasContents() ? segment.getContents() : before.contents();
        Line written = new Line(id, number, segment.clearEntries().build(), contents, List.of());
        knownMillis = clock.millis();
        writtenSegment = number;
        line = written;
        return written;
    }

    /** Whether its writer was a leader of this group, and shipped nothing beyond where the next one began. */
    private boolean isOwnPast(Segment tail) {
        NavigableMap<Long, BackupTerm> all = terms.all();
        return all.entrySet().stream()
                .anyMatch(term -> term.getValue().getToken() == tail.getToken()
                        && tail.getLastIndex() < requireNonNullElse(all.higherKey(term.getKey()), Long.MAX_VALUE));
    }
}
