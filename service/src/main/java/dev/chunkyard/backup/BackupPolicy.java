package dev.chunkyard.backup;

import com.google.common.collect.Comparators;
import java.time.Duration;

/**
 * How long a backup is kept, and its pace.
 *
 * @param keep how far back every moment can be restored
 * @param round how often the log is shipped
 * @param baseInterval a base is taken after this long if anything has changed, and sooner after much log
 * @param backlogBytes the heap for commands that wait to be shipped, in all groups of a node
 */
public record BackupPolicy(Duration keep, Duration round, Duration baseInterval, long backlogBytes) {
    public static final BackupPolicy DEFAULT = new BackupPolicy(
            Duration.ofDays(30),
            Duration.ofSeconds(1),
            Duration.ofHours(6),
            Math.min(Runtime.getRuntime().maxMemory() / 10, 256L << 20));

    /** Never so short that a segment could expire, and its number be free, before another writer has seen it. */
    public BackupPolicy keeping(Duration time) {
        return new BackupPolicy(
                Comparators.max(time, LineWriter.TRUST.multipliedBy(2)), round, baseInterval, backlogBytes);
    }
}
