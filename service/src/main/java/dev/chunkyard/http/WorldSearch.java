package dev.chunkyard.http;

import com.google.common.base.CharMatcher;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.world.Glob;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;

/** One search of a group's names. Where they are indexed, its cost does not grow with their number. */
final class WorldSearch {
    /** An accent has two spellings, which sort apart. */
    private static final CharMatcher ENDS_STEM =
            CharMatcher.is('*').or(CharMatcher.ascii().negate());

    private final SortedSet<String> found = new TreeSet<>();
    private final Catalogue catalogue;
    private final Wanted wanted;
    private final String filter;

    WorldSearch(Catalogue catalogue, Wanted wanted) {
        this.catalogue = catalogue;
        this.wanted = wanted;
        filter = wanted.filter().toLowerCase(Locale.ROOT);
    }

    /** For a single server, which has to list its folder in any case. */
    Rows<String> inAll() throws IOException {
        return Rows.of(catalogue.names().stream().filter(this::matches));
    }

    /** Reads up to {@code most} names for each pattern of the token. If that is not all, it adds those that begin with the filter. */
    Rows<String> inIndex(int most) throws IOException {
        if (wanted.mayReadAll() && filter.isEmpty())
            return new Rows<>(catalogue.names("", "").limit(Rows.MOST).toList(), catalogue.size(), false);
        boolean more = false;
        for (String stem :
                wanted.readable().stream().map(WorldSearch::stem).distinct().toList()) more |= !read(stem, most);
        if (more && !filter.isEmpty()) {
            for (String start : new TreeSet<>(List.of(filter, wanted.filter()))) {
                var _ = read(start, most);
            }
        }
        return new Rows<>(found.stream().limit(Rows.MOST).toList(), found.size(), more);
    }

    /** Returns whether it came to the last name with that prefix. */
    private boolean read(String prefix, int most) throws IOException {
        Iterator<String> names = catalogue.names(prefix, "").iterator();
        for (int i = 0; i < most && names.hasNext(); i++) {
            String name = names.next();
            if (matches(name)) found.add(name);
        }
        return !names.hasNext();
    }

    private boolean matches(String name) {
        return name.toLowerCase(Locale.ROOT).contains(filter) && wanted.mayRead(name);
    }

    /** What every name that matches begins with. */
    private static String stem(Glob pattern) {
        int end = ENDS_STEM.indexIn(pattern.text());
        return end < 0 ? pattern.text() : pattern.text().substring(0, end);
    }
}
