package dev.chunkyard.catalogue;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.SnapshotKey;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.UUID;

/**
 * A world at one moment.
 *
 * @param worldId the world that it is of, whatever that is called now
 * @param taken every save that was answered before then is in it
 * @param sky as in {@link WorldNotes}
 */
public record Snapshot(UUID worldId, String name, Instant taken, Cause cause, Map<String, Boolean> sky) {
    /** Why it was taken. */
    public enum Cause {
        MANUAL,
        /** The only kind that retention removes. */
        SCHEDULED,
        /** Just before a rollback, to undo it with. */
        ROLLBACK,
        /** What a world held until it was replaced. */
        REPLACE,
        /** A copy of a template that lies in another group. Nobody is shown it. */
        SEED
    }

    public static final Comparator<Snapshot> OLDEST_FIRST =
            Comparator.comparing(Snapshot::taken).thenComparing(Snapshot::name);

    public SnapshotKey key() {
        return Fields.snapshot(worldId, name);
    }
}
