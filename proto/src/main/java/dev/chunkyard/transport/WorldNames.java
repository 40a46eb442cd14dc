package dev.chunkyard.transport;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import com.google.common.collect.Streams;
import dev.chunkyard.v1.ListWorldsResponse;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names of all groups as one list, in order. Each group is asked for its next page when the list gets there. */
public final class WorldNames extends AbstractIterator<String> {
    /** Asks the group that has a slot for one page. */
    public interface Pages {
        LeaderChannel.Part<ListWorldsResponse> page(int slot, String after);
    }

    private record Cursor(int slot, int endSlot, PeekingIterator<String> names, boolean more) {}

    private final Queue<Cursor> cursors =
            new PriorityQueue<>(Comparator.comparing(cursor -> cursor.names().peek()));

    private final Pages pages;
    private String last;

    /** What has run out of names, and is asked for more only if those are wanted. */
    private @Nullable Cursor spent =
            new Cursor(0, Slots.COUNT, Iterators.peekingIterator(Collections.emptyIterator()), true);

    private WorldNames(Pages pages, String after) {
        this.pages = pages;
        last = after;
    }

    public static Stream<String> after(String name, Pages pages) {
        return Streams.stream(new WorldNames(pages, name));
    }

    @Override
    protected @Nullable String computeNext() {
        if (spent != null) fetch(spent.slot(), spent.endSlot());
        spent = null;
        if (!(cursors.poll() instanceof Cursor cursor)) return endOfData();
        last = cursor.names().next();
        if (cursor.names().hasNext()) cursors.add(cursor);
        else if (cursor.more()) spent = cursor;
        return last;
    }

    /** The slots are several groups' at first, and after a split. */
    private void fetch(int firstSlot, int endSlot) {
        for (int slot = firstSlot; slot < endSlot; ) {
            LeaderChannel.Part<ListWorldsResponse> part = pages.page(slot, last);
            List<String> names = part.answer().getNamesList();
            if (!names.isEmpty())
                cursors.add(new Cursor(
                        slot,
                        part.endSlot(),
                        Iterators.peekingIterator(names.iterator()),
                        part.answer().getMore()));
            slot = part.endSlot();
        }
    }
}
