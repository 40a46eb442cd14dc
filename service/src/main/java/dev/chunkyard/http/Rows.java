package dev.chunkyard.http;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The first rows of a list, and how many it has. With {@code more} it was not searched to its end. */
record Rows<T>(List<T> rows, int total, boolean more) {
    static final int MOST = 200;

    static <T> Rows<T> of(Stream<T> all) {
        List<T> list = all.toList();
        return new Rows<>(list.subList(0, Math.min(MOST, list.size())), list.size(), false);
    }

    /** Each of the lists must be in that order. */
    static <T> Rows<T> merge(List<Rows<T>> lists, Comparator<T> order) {
        return new Rows<>(
                lists.stream()
                        .flatMap(list -> list.rows().stream())
                        .sorted(order)
                        .limit(MOST)
                        .toList(),
                lists.stream().mapToInt(Rows::total).sum(),
                lists.stream().anyMatch(Rows::more));
    }
}
