package dev.chunkyard.raft;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.CodedInputStream;
import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.JournalDamagedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One group's Raft storage, and what is done to it while Ratis is not running. */
public final class RaftFiles {
    /** Is shown one entry at a time. */
    interface EntryReader {
        void read(LogEntryProto entry) throws IOException;
    }

    /** The open segment has no last index. */
    private record Segment(Path file, long first, long last) {
        boolean isOpen() {
            return last == Long.MAX_VALUE;
        }
    }

    private static final Pattern SEGMENT = Pattern.compile("log_(?:inprogress_(\\d+)|(\\d+)-(\\d+))");
    private static final byte[] HEADER = "RaftLog1".getBytes(StandardCharsets.US_ASCII);
    private static final int BASE_FORMAT = 1;
    private static final Logger LOG = LoggerFactory.getLogger(RaftFiles.class);

    private final Volume volume;
    private final Path folder;
    private final UUID group;
    private final Path current;

    public RaftFiles(Volume volume, Path folder, UUID group) {
        this.volume = volume;
        this.folder = folder;
        this.group = group;
        current = storage().resolve(group.toString()).resolve("current");
    }

    /** Where a group's folder keeps staged files. They are part of a copy. */
    public static Path uploads(Path folder) {
        return folder.resolve("uploads");
    }

    Path uploads() {
        return uploads(folder);
    }

    Path storage() {
        return folder.resolve("raft");
    }

    UUID group() {
        return group;
    }

    /** Whether the node's term and vote are there. Ratis would silently start without them. */
    public boolean exists() throws IOException {
        return volume.stat(current.resolve("raft-meta")) != null;
    }

    /** Starts afresh, which only a new member may. */
    public void format() throws IOException {
        format(0);
    }

    /** Likewise, for a group's only member, whose log and terms go on from a position. */
    public void formatAt(RaftPosition position) throws IOException {
        format(position.getTerm());
        writeBase(position);
    }

    private void format(long term) throws IOException {
        volume.deleteTree(storage());
        volume.delete(folder.resolve("base"));
        volume.createDirectories(Volume.parent(folder), current);
        volume.createDirectories(folder, uploads());
        volume.replace(
                current.resolve("raft-meta"), ("term=" + term + "\nvotedFor=\n").getBytes(StandardCharsets.US_ASCII));
    }

    /** Ratis's last applied entry that names the members. Null before a founder's first. */
    public byte @Nullable [] configuration() throws IOException {
        return volume.read(current.resolve("raft-meta.conf"), 1 << 20);
    }

    /** The entry that a replay starts after. */
    @Nullable
    RaftPosition base() throws IOException {
        byte[] bytes = volume.read(folder.resolve("base"), 64);
        if (bytes == null) return null;
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes.length != 24
                || in.getInt() != BASE_FORMAT
                || in.getInt(20) != TreeSender.checksum(Arrays.copyOf(bytes, 20)))
            throw new JournalDamagedException(folder.resolve("base"), 0, "it is damaged, or needs a newer Chunkyard");
        return RaftPosition.newBuilder()
                .setTerm(in.getLong())
                .setIndex(in.getLong())
                .build();
    }

    void writeBase(RaftPosition base) throws IOException {
        ByteBuffer out = ByteBuffer.allocate(24)
                .putInt(BASE_FORMAT)
                .putLong(base.getTerm())
                .putLong(base.getIndex());
        volume.replace(
                folder.resolve("base"),
                out.putInt(TreeSender.checksum(Arrays.copyOf(out.array(), 20))).array());
    }

    /** Whether a copy that stands here leaves no gap before this log, whose entries the node has promised to keep. */
    public boolean canStartFrom(RaftPosition position) throws IOException {
        List<Segment> segments = segments();
        return segments.isEmpty()
                ? !(base() instanceof RaftPosition base) || base.getIndex() <= position.getIndex()
                : segments.getFirst().first() <= position.getIndex();
    }

    /** Makes a copy the start of the log. As Raft has it, the log stays only if it holds the copy's last entry. */
    public void startFrom(RaftPosition position, byte[] configuration) throws IOException {
        AtomicBoolean held = new AtomicBoolean();
        for (Segment segment : segments()) {
            if (segment.first() > position.getIndex() || segment.last() < position.getIndex()) continue;
            read(segment, entry -> {
                if (entry.getIndex() == position.getIndex()) held.set(entry.getTerm() == position.getTerm());
            });
        }
        if (!held.get()) {
            for (Segment segment : segments().reversed()) volume.delete(segment.file());
        }
        volume.replace(current.resolve("raft-meta.conf"), configuration);
        writeBase(position);
    }

    /**
     * Reads the whole log, and cuts off an entry that a crash tore. That one was never synced, so nobody relies on it.
     *
     * @throws JournalDamagedException if any other is damaged or missing
     */
    public void check() throws IOException {
        read(segments(), firstAfterBase(), _ -> {});
    }

    /** Damage in the older segments, which only other nodes need, does not stop this. */
    void readAfterBase(EntryReader reader) throws IOException {
        long start = firstAfterBase();
        read(segments().stream().filter(segment -> segment.last() >= start).toList(), start, reader);
    }

    private long firstAfterBase() throws IOException {
        return base() instanceof RaftPosition base ? base.getIndex() + 1 : 0;
    }

    private void read(List<Segment> segments, long start, EntryReader reader) throws IOException {
        long next = start;
        for (Segment segment : segments) {
            if (segment.first() > next)
                throw new JournalDamagedException(segment.file(), 0, "the entries before it are missing, from " + next);
            read(segment, entry -> {
                if (entry.getIndex() >= start) reader.read(entry);
            });
            if (!segment.isOpen()) next = Math.max(next, segment.last() + 1);
        }
    }

    /** The last entry that can go while about this many bytes stay, or -1. */
    long lastBeyond(long keptBytes) throws IOException {
        long bytes = 0;
        for (Segment segment : segments().reversed()) {
            if (segment.isOpen()) continue;
            if (bytes >= keptBytes) return segment.last();
            if (volume.stat(segment.file()) instanceof Disk.Entry file) bytes += file.size();
        }
        return -1;
    }

    private List<Segment> segments() throws IOException {
        List<Segment> segments = new ArrayList<>();
        for (String name : volume.list(current)) {
            Matcher match = SEGMENT.matcher(name);
            if (!match.matches()) continue;
            segments.add(
                    match.group(1) != null
                            ? new Segment(current.resolve(name), Long.parseLong(match.group(1)), Long.MAX_VALUE)
                            : new Segment(
                                    current.resolve(name),
                                    Long.parseLong(match.group(2)),
                                    Long.parseLong(match.group(3))));
        }
        segments.sort(Comparator.comparingLong(Segment::first));
        return segments;
    }

    /** After the header, each entry is its length (varint), its message, and a CRC-32C of both. Zeros fill the rest. */
    private void read(Segment segment, EntryReader reader) throws IOException {
        byte[] bytes = requireNonNull(volume.read(segment.file(), Integer.MAX_VALUE));
        int used = bytes.length;
        while (used > 0 && bytes[used - 1] == 0) used--;
        long next = segment.first();
        if (used > HEADER.length && !Arrays.equals(bytes, 0, HEADER.length, HEADER, 0, HEADER.length))
            throw new JournalDamagedException(segment.file(), 0, "its header is damaged");
        for (int at = HEADER.length; at < used; next++) {
            CodedInputStream in = CodedInputStream.newInstance(Arrays.copyOfRange(bytes, at, at + 10));
            int length;
            try {
                length = in.readRawVarint32();
            } catch (IOException _) {
                length = 0;
            }
            int start = at + in.getTotalBytesRead();
            if (length <= 0 || length > Consensus.ENTRY_BYTES)
                throw new JournalDamagedException(segment.file(), at, "an entry has no length");
            int end = start + length;
            if (end + 4 > bytes.length
                    || ByteBuffer.wrap(bytes).getInt(end) != TreeSender.checksum(Arrays.copyOfRange(bytes, at, end))) {
                // A write that was cut short did not reach the last byte of the checksum.
                if (!segment.isOpen() || used >= end + 4)
                    throw new JournalDamagedException(segment.file(), at, "an entry does not match its checksum");
                LOG.warn("Dropping the last entry of {}, which a crash tore", segment.file());
                volume.replace(segment.file(), Arrays.copyOf(bytes, at));
                return;
            }
            reader.read(LogEntryProto.parser().parseFrom(bytes, start, length));
            at = end + 4;
        }
        if (!segment.isOpen() && next <= segment.last())
            throw new JournalDamagedException(segment.file(), used, "it ends before entry " + next);
    }
}
