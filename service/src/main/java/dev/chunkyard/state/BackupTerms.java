package dev.chunkyard.state;

import dev.chunkyard.command.BackupTerm;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The latest leaders that backed the group up. By them a leader tells its own past from that of a copy of its data. */
public final class BackupTerms {
    private static final int KEPT = 256;

    private final NavigableMap<Long, BackupTerm> byIndex = new TreeMap<>();

    /** By the index at which each began. */
    public synchronized NavigableMap<Long, BackupTerm> all() {
        return new TreeMap<>(byIndex);
    }

    synchronized void add(long index, BackupTerm term) {
        if (term.getLine().isEmpty()) return;
        byIndex.put(index, term);
        if (byIndex.size() > KEPT) byIndex.pollFirstEntry();
    }
}
