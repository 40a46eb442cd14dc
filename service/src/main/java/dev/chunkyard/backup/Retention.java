package dev.chunkyard.backup;

import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.LineId;
import dev.chunkyard.backup.store.ObjectStore;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Vault;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Which bases are kept, and the removal of what they do not need. */
final class Retention {
    private Retention() {}

    /** Those that some moment since a time needs, and always the newest. */
    static List<Base> kept(List<Base> bases, long sinceMillis) {
        int first = 0;
        while (first + 1 < bases.size()
                && (bases.get(first + 1).getMillis() <= sinceMillis
                        || (bases.get(first).hasEnd()
                                && bases.get(first).getEnd().getMillis() < sinceMillis))) first++;
        return bases.subList(first, bases.size());
    }

    /**
     * Removes what no base of the line needs, whose last segment the caller has just written. So it may stop anywhere. A
     * successor builds only on the newest of these bases, and gives its objects higher numbers than any that go here.
     */
    static void sweep(Vault vault, Line line) throws IOException {
        LineId id = line.id();
        ObjectStore store = vault.store();
        Base oldest = line.bases().getFirst();
        long firstSegment =
                line.bases().stream().mapToLong(Base::getFirstSegment).min().orElseThrow();
        store.delete(
                List.copyOf(id.list(store, LineId.Kind.LOG, 0, firstSegment).keySet()));
        store.delete(List.copyOf(
                id.list(store, LineId.Kind.STAGED, 0, oldest.getIndex() + 1).keySet()));
        Set<String> needed = new HashSet<>();
        for (Base base : line.bases()) {
            String manifest = id.manifest(base.getId());
            needed.add(manifest);
            vault.read(manifest, Manifest.parser()).getPacksMap().keySet().forEach(pack -> needed.add(id.pack(pack)));
        }
        for (LineId.Kind kind : List.of(LineId.Kind.BASES, LineId.Kind.PACKS)) {
            store.delete(id.list(store, kind, 0, (line.lastSegment() + 1) << 32).keySet().stream()
                    .filter(name -> !needed.contains(name))
                    .toList());
        }
    }
}
