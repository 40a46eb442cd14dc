package dev.chunkyard.log;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One file of the journal: a header block, then groups. Each group starts on a fresh block, so that a torn write cannot
 * reach an earlier one, and is written only after the one before it is synced. So a valid group anywhere after an
 * invalid one proves damage, and otherwise the invalid one is a torn tail.
 *
 * <pre>
 * header: magic i32, format i32, number i64, salt i64, end of the segment before i64, CRC-32C i32
 * group:  CRC-32C of the rest i32, salt i64, synced offset i64, body length i32, then (length i32, record)...
 * </pre>
 *
 * Numbers are big-endian. The salt is random, so nothing that a player puts in a record can pass for a group.
 *
 * <p>A segment may end in up to 256 KiB of zeros, written ahead so that small syncs need not make the file longer. It is
 * read only as far as the header of the next one says. A clean stop ends the journal with an empty group. Without one,
 * the next start copies the last group into a new segment, since it may be in the page cache alone.
 */
record Segment(Path path, long number, long salt, long previousEnd) {
    static final int BLOCK = 4096;
    static final int RECORD_BYTES = 64 << 20;

    /** It covers what the records mean, too. */
    static final int FORMAT = 2;

    private static final int MAGIC = 0x43594A4C;

    private static final int HEADER_BYTES = 32;
    private static final int GROUP_HEAD_BYTES = 24;

    /** A group that was read. */
    record Group(long offset, List<byte[]> records) {
        long end() {
            return offset + groupBytes(records);
        }
    }

    /** Durably makes a segment, with {@code first} as its first group if there are any. */
    static Segment create(Volume volume, Path folder, long number, long previousEnd, List<byte[]> first)
            throws IOException {
        var segment = new Segment(
                folder.resolve("%016d.log".formatted(number)),
                number,
                ThreadLocalRandom.current().nextLong(),
                previousEnd);
        ByteBuffer header = ByteBuffer.allocate(BLOCK)
                .putInt(MAGIC)
                .putInt(FORMAT)
                .putLong(number)
                .putLong(segment.salt)
                .putLong(previousEnd);
        header.putInt(checksum(header.array(), 0, HEADER_BYTES));
        Path prepared = volume.prepare(segment.path, file -> {
            file.writeFully(header.array(), 0);
            if (!first.isEmpty()) file.writeFully(segment.group(BLOCK, first), BLOCK);
        });
        try {
            volume.rename(prepared, segment.path);
        } catch (IOException e) {
            // If the name is there after all, whatever the segment before it takes from now on would be skipped.
            throw volume.isStopped() ? e : volume.stop(e);
        }
        return segment;
    }

    static Segment open(Volume volume, Path path, int expectedFormat) throws IOException {
        try (DiskFile file = volume.open(path, Disk.Mode.READ)) {
            ByteBuffer header = ByteBuffer.wrap(Arrays.copyOf(file.readUpTo(0, BLOCK), BLOCK));
            if (header.getInt() != MAGIC || header.getInt(HEADER_BYTES) != checksum(header.array(), 0, HEADER_BYTES)) {
                throw new JournalDamagedException(path, 0, "its header is unreadable");
            }
            int format = header.getInt();
            if (format != expectedFormat)
                throw new IOException(path + " has journal format " + format + ", which needs a newer Chunkyard");
            return new Segment(path, header.getLong(), header.getLong(), header.getLong());
        }
    }

    /** The blocks of a group that will lie at {@code offset}. */
    byte[] group(long offset, List<byte[]> records) {
        int length = bodyLength(records);
        ByteBuffer group = ByteBuffer.allocate(padded(length))
                .putInt(0)
                .putLong(salt)
                .putLong(offset)
                .putInt(length);
        for (byte[] record : records) group.putInt(record.length).put(record);
        return group.putInt(0, checksum(group.array(), 4, GROUP_HEAD_BYTES + length))
                .array();
    }

    private static int groupBytes(List<byte[]> records) {
        return padded(bodyLength(records));
    }

    /** Shows the records that {@code next} follows. A group beyond them was copied into it. */
    void readUpTo(Segment next, Volume volume, RecordReader reader) throws IOException {
        try (DiskFile file = volume.open(path, Disk.Mode.READ)) {
            long end = BLOCK;
            while (end < next.previousEnd && groupAt(file, end) instanceof Group group) {
                for (byte[] record : group.records()) reader.read(record);
                end = group.end();
            }
            if (end != next.previousEnd || next.number != number + 1) {
                throw new JournalDamagedException(path, end, "what followed is unreadable or missing");
            }
        }
    }

    /** Shows every record, and returns the last valid group: an empty one if there is none. */
    Group readToTail(Volume volume, RecordReader reader) throws IOException {
        try (DiskFile file = volume.open(path, Disk.Mode.READ)) {
            Group last = new Group(BLOCK, List.of());
            long end = BLOCK;
            while (groupAt(file, end) instanceof Group group) {
                for (byte[] record : group.records()) reader.read(record);
                last = group;
                end = group.end();
            }
            for (long later = end + BLOCK, size = file.size(); later < size; later += BLOCK) {
                if (bodyAt(file, later, size) != null) {
                    throw new JournalDamagedException(path, end, "a group that was synced is unreadable");
                }
            }
            return last;
        }
    }

    private @Nullable Group groupAt(DiskFile file, long offset) throws IOException {
        ByteBuffer body = bodyAt(file, offset, file.size());
        if (body == null) return null;
        List<byte[]> records = new ArrayList<>();
        while (body.hasRemaining()) {
            int length = body.remaining() < 4 ? -1 : body.getInt();
            if (length < 0 || length > body.remaining())
                throw new JournalDamagedException(path, offset, "a record runs past its group");
            byte[] record = new byte[length];
            body.get(record);
            records.add(record);
        }
        return new Group(offset, records);
    }

    private static int bodyLength(List<byte[]> records) {
        return records.stream().mapToInt(record -> 4 + record.length).sum();
    }

    private @Nullable ByteBuffer bodyAt(DiskFile file, long offset, long size) throws IOException {
        ByteBuffer head = ByteBuffer.wrap(file.readUpTo(offset, GROUP_HEAD_BYTES));
        if (head.remaining() < GROUP_HEAD_BYTES || head.getLong(4) != salt || head.getLong(12) != offset) return null;
        int length = head.getInt(20);
        if (length < 0 || length > Math.min(2L * RECORD_BYTES, size - offset - GROUP_HEAD_BYTES)) return null;
        byte[] group = file.readUpTo(offset, GROUP_HEAD_BYTES + length);
        return head.getInt(0) == checksum(group, 4, group.length)
                ? ByteBuffer.wrap(group, GROUP_HEAD_BYTES, length)
                : null;
    }

    private static int padded(int bodyLength) {
        return Math.ceilDiv(GROUP_HEAD_BYTES + bodyLength, BLOCK) * BLOCK;
    }

    private static int checksum(byte[] bytes, int from, int to) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, from, to - from);
        return (int) crc.getValue();
    }
}
