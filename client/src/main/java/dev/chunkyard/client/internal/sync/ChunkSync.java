package dev.chunkyard.client.internal.sync;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * How the game's copy of a chunk stands to the server's. Each event returns the next state.
 *
 * <p>The game should show what the server holds, with the unanswered edits merged in by the server's own rule. Wherever
 * it shows something else, that value is <i>owed</i> to it. So another shard's edit, a refusal and an undo are one case,
 * and the order of an answer and its echo on the feed does not matter. An edit that was built on a refused one fails the
 * merge, and so leaves the screen with it.
 *
 * <pre>
 *           edited             answered, withdrawn
 * Settled ----------> Edited ---------------------> Behind
 *    |  ^                ^---------- edited -------- |  ^
 *    |  '----------- adopted, and echoed ------------'  |
 *    '-------------- committed, replaced ---------------'
 * </pre>
 *
 * An unloaded chunk keeps its state for as long as that is {@link Edited}.
 */
public sealed interface ChunkSync {
    /** The most blocks in one slice of what is owed, so that a tick can stop between two. */
    int SLICE_BLOCKS = 512;

    /** The game shows the stored chunk. Only compressed bytes are kept. */
    record Settled(Stored stored) implements ChunkSync {
        @Override
        public ChunkData shown() {
            return stored.content().chunk();
        }
    }

    /**
     * Some edits are queued or in flight, oldest first.
     *
     * @param straight whether the game shows just the stored chunk with these edits, so that accepting one changes nothing
     */
    record Edited(Stored stored, ChunkData shown, List<ChunkEdit> owed, List<OwnEdit> unanswered, boolean straight)
            implements ChunkSync {}

    /** Every edit is answered, but the game is owed values, or the feed has yet to echo a save. */
    record Behind(Stored stored, ChunkData shown, List<ChunkEdit> owed) implements ChunkSync {}

    Stored stored();

    /** What the game's chunk held when it was last looked at. */
    ChunkData shown();

    /** In slices, of which only the new values count. */
    default List<ChunkEdit> owed() {
        return List.of();
    }

    default List<OwnEdit> unanswered() {
        return List.of();
    }

    default boolean straight() {
        return owed().isEmpty();
    }

    /** The game changed cells. An edit of an owed cell is bound to be refused, so that stays owed. */
    default ChunkSync edited(OwnEdit edit) {
        List<OwnEdit> all = new ArrayList<>(unanswered());
        all.add(edit);
        ChunkData shown = shown().with(edit.cells());
        return edit.origin() == null || owed().isEmpty()
                ? of(stored(), shown, owed(), all, straight())
                : derive(stored(), shown, all);
    }

    /** The game's chunk changed in a way that is never to be saved. */
    default ChunkSync strayed(ChunkEdit change) {
        return change.isEmpty() ? this : derive(stored(), shown().with(change), unanswered());
    }

    /** The server judged an edit. {@code refused} leads from the values that were sent to those that stay. */
    default ChunkSync answered(OwnEdit edit, long version, ChunkEdit refused) {
        List<OwnEdit> rest = without(edit);
        if (straight() && refused.isEmpty())
            return of(
                    stored().answered(version, edit.cells(), rest.isEmpty() ? shown() : null),
                    shown(),
                    owed(),
                    rest,
                    true);
        return derive(stored().answered(version, edit.cells(), null).answered(version, refused, null), shown(), rest);
    }

    /** An edit will never be stored. */
    default ChunkSync withdrawn(OwnEdit edit) {
        return derive(stored(), shown(), without(edit));
    }

    /** The feed brought an edit, which may be our own. */
    default ChunkSync committed(long version, ChunkEdit edit) {
        ChunkData shown = shown();
        return derive(stored().committed(version, edit), shown, unanswered());
    }

    /** The whole stored chunk came. */
    default ChunkSync replaced(long version, Baseline whole) {
        return derive(stored().replaced(version, whole), shown(), unanswered());
    }

    /** The game was given the first slice of what it is owed. */
    default ChunkSync adopted() {
        return of(stored(), shown().with(owed().getFirst()), owed().subList(1, owed().size()), unanswered(), false);
    }

    /** Something other than the content became known of the stored chunk. */
    default ChunkSync with(Stored same) {
        return this instanceof Settled ? new Settled(same) : of(same, shown(), owed(), unanswered(), straight());
    }

    private List<OwnEdit> without(OwnEdit edit) {
        return unanswered().stream().filter(other -> !other.equals(edit)).toList();
    }

    private static ChunkSync derive(Stored stored, ChunkData shown, List<OwnEdit> unanswered) {
        ChunkData wanted = stored.latest();
        for (OwnEdit edit : unanswered) wanted = edit.mergedInto(wanted);
        return of(stored, shown, slices(ChunkEdit.between(shown, wanted)), unanswered, false);
    }

    private static ChunkSync of(
            Stored stored, ChunkData shown, List<ChunkEdit> owed, List<OwnEdit> unanswered, boolean straight) {
        if (!unanswered.isEmpty()) return new Edited(stored, shown, owed, unanswered, straight);
        return owed.isEmpty() && stored.ahead().isEmpty() ? new Settled(stored) : new Behind(stored, shown, owed);
    }

    private static List<ChunkEdit> slices(ChunkEdit edit) {
        if (edit.size() <= SLICE_BLOCKS) return edit.isEmpty() ? List.of() : List.of(edit);
        List<ChunkEdit.Builder> slices = new ArrayList<>();
        int[] count = {0};
        edit.forEachBlock((cell, before, after) -> {
            if (count[0]++ % SLICE_BLOCKS == 0) slices.add(ChunkEdit.builder());
            Change<BlockEntity> entity = edit.entity(cell);
            slices.getLast().block(cell, before, after, entity.before(), entity.after());
        });
        ChunkEdit rest = edit.filter(_ -> false, _ -> true, _ -> true);
        return Stream.concat(slices.stream().map(ChunkEdit.Builder::build), Stream.of(rest))
                .filter(slice -> !slice.isEmpty())
                .toList();
    }
}
