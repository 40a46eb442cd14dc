package dev.chunkyard.snapshot;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.Box;
import dev.chunkyard.world.Names;
import java.util.List;

/**
 * What a rollback set out to do. The snapshot that undoes it holds this from before the first commit until after the
 * last, so one that is still there after a restart tells of a world that may be partly rolled back.
 *
 * @param to the name of the snapshot that it goes back to
 */
public record RollbackIntent(String to, List<String> dimensions, Box area) {
    public RollbackIntent {
        requireNonNull(to, "its rollback has no snapshot");
        requireNonNull(area, "its rollback has no area");
        dimensions = List.copyOf(dimensions);
    }

    /** Whether this rollback, once done, has replaced all that the other may have changed. */
    boolean covers(RollbackIntent other) {
        return dimensions.containsAll(other.dimensions) && area.span(other.area).equals(area);
    }

    /** Tells the operator that it was interrupted, and the ways on. */
    public String advice(String world, String undo) {
        return "A rollback of world " + Names.quote(world) + " was interrupted, so it may be partly rolled back."
                + " To finish it, run " + command(world, to) + ". To undo it, run " + command(world, undo)
                + ". To keep the world as it is, delete snapshot " + Names.quote(undo) + ".";
    }

    private String command(String world, String snapshot) {
        return "`chunkyard rollback " + shellWord(world) + " --to " + shellWord(snapshot)
                + (dimensions.size() == 1 ? " --dimension " + dimensions.getFirst() : "")
                + (area.equals(Box.EVERYWHERE) ? "" : " --area " + area) + "`";
    }

    private static String shellWord(String name) {
        return name.matches("[\\w.-]+") ? name : "'" + name.replace("'", "'\\''") + "'";
    }
}
