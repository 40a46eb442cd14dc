package dev.chunkyard.disk;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A simulated file or directory: what the page cache shows, and what the platter holds. Never changed in place. */
sealed interface Inode {
    int SECTOR = 512;

    record Directory(SortedMap<String, Integer> cached, SortedMap<String, Integer> durable) implements Inode {
        static final Directory EMPTY = new Directory(new TreeMap<>(), new TreeMap<>());
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Write(int offset, byte[] bytes) {
        int end() {
            return offset + bytes.length;
        }

        byte[] onto(byte[] content) {
            byte[] result = Arrays.copyOf(content, Math.max(content.length, end()));
            System.arraycopy(bytes, 0, result, offset, bytes.length);
            return result;
        }

        /** Each sector that it touches ends up old, new or garbage. */
        byte[] tornOnto(byte[] content, Random random) {
            byte[] landed = onto(content);
            byte[] result = Arrays.copyOf(content, landed.length);
            for (int at = offset / SECTOR * SECTOR; at < end(); at += SECTOR) {
                int length = Math.min(SECTOR, result.length - at);
                int fate = random.nextInt(5);
                if (fate == 0) {
                    byte[] garbage = new byte[length];
                    random.nextBytes(garbage);
                    System.arraycopy(garbage, 0, result, at, length);
                } else if (fate > 1) {
                    System.arraycopy(landed, at, result, at, length);
                }
            }
            return random.nextInt(4) == 0
                    ? Arrays.copyOf(result, random.nextInt(content.length, result.length + 1))
                    : result;
        }
    }

    /** {@code neglected} says that a sync of some pending write was ignored. */
    @SuppressWarnings("ArrayRecordComponent")
    record File(byte[] cached, byte[] durable, List<Write> pending, boolean neglected) implements Inode {
        static File of(byte[] content) {
            return new File(content, content, List.of(), false);
        }

        File with(Write write) {
            return new File(
                    write.onto(cached),
                    durable,
                    Stream.concat(pending.stream(), Stream.of(write)).toList(),
                    neglected);
        }

        File synced() {
            byte[] content = durable;
            for (Write write : pending) content = write.onto(content);
            return new File(cached, content, List.of(), false);
        }

        /** As Linux does it: the pages stay readable, count as clean, and are never written. */
        File afterFailedSync() {
            return new File(cached, durable, List.of(), false);
        }

        File afterIgnoredSync() {
            return new File(cached, durable, pending, !pending.isEmpty());
        }

        File afterPowerLoss(Random random) {
            byte[] content = durable;
            for (Write write : pending) {
                content = switch (random.nextInt(3)) {
                    case 0 -> content;
                    case 1 -> write.onto(content);
                    default -> write.tornOnto(content, random);
                };
            }
            return of(content);
        }
    }
}
