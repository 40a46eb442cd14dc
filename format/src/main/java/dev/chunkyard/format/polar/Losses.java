package dev.chunkyard.format.polar;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** What a written map lacks, counted, with a few names as examples. */
final class Losses {
    enum Kind {
        WORLD_TAGS("Polar cannot hold a world's tags. Left out"),
        CHUNK_TAGS("Polar cannot hold a chunk's tags. Left out"),
        TICKS("Polar cannot hold scheduled block and fluid ticks. Chunks that had some"),
        STRUCTURES("Polar cannot hold the game's records of structures. Chunks that had some"),
        OUTSIDE("A Polar map has one height. Chunks that lost blocks or block entities beyond it"),
        VERSIONS("A Polar map has one DataVersion, so it states the oldest. Chunks of a newer one"),
        UNKNOWN_BLOCKS("Polar loads a block that the game lacks as air. Such block states in the map"),
        UNLIT("Chunks that were written without light");

        private final String text;

        Kind(String text) {
            this.text = text;
        }
    }

    private static final int EXAMPLES = 8;
    private static final int EXAMPLE_CHARS = 64;

    private static final class Tally {
        long count;
        boolean more;
        final SortedSet<String> examples = new TreeSet<>();

        @Override
        public String toString() {
            return count + (examples.isEmpty() ? "" : " (" + String.join(", ", examples) + (more ? ", ...)" : ")"));
        }
    }

    private final Map<Kind, Tally> tallies = new EnumMap<>(Kind.class);

    void add(Kind kind, long count) {
        if (count > 0) tally(kind).count += count;
    }

    void add(Kind kind, String name) {
        Tally tally = tally(kind);
        tally.count++;
        tally.examples.add(
                name.substring(0, Math.min(name.length(), EXAMPLE_CHARS)).replaceAll("\\p{C}", "?"));
        if (tally.examples.size() > EXAMPLES) {
            tally.examples.removeLast();
            tally.more = true;
        }
    }

    List<String> sentences() {
        return tallies.entrySet().stream()
                .map(loss -> loss.getKey().text + ": " + loss.getValue() + ".")
                .toList();
    }

    private Tally tally(Kind kind) {
        return tallies.computeIfAbsent(kind, _ -> new Tally());
    }
}
