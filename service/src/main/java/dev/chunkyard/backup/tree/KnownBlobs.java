package dev.chunkyard.backup.tree;

import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Stored.Node;
import dev.chunkyard.backup.store.Stored.Region;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The blobs that need no upload, by their hashes. An open table of longs, since there is one for each chunk. Not thread-safe. */
public final class KnownBlobs {
    /** The hash's halves, the pack, then offset and length. No blob lies in pack 0. */
    private static final int FIELDS = 4;

    /** Only what lies in one of these counts. With their sizes. */
    final Map<Long, Integer> packs = new HashMap<>();

    private long[] table = new long[FIELDS << 10];
    private int count;

    /** The tree that they came from, if any. */
    private @Nullable TreeReader reader;

    private Node root = Node.getDefaultInstance();

    /**
     * Those of a tree that lie in {@code packs}, which have their sizes. A pack that is mostly dead is left out, so that
     * the rest of it is written anew, and it can expire.
     */
    public static KnownBlobs of(TreeReader reader, Blob root, Map<Long, Integer> packs) throws IOException {
        KnownBlobs known = new KnownBlobs();
        known.reader = reader;
        known.root = Node.newBuilder().setFolder(root).build();
        Map<Long, Long> liveBytes = new HashMap<>();
        reader.eachBlob(root, blob -> {
            if (known.find(blob.getHashHigh(), blob.getHashLow()) != null) return false;
            known.add(blob);
            liveBytes.merge(blob.getPack(), (long) blob.getLength(), Long::sum);
            return true;
        });
        packs.forEach((pack, size) -> {
            if (liveBytes.getOrDefault(pack, 0L) * 2 >= size) known.packs.put(pack, size);
        });
        return known;
    }

    Node root() {
        return root;
    }

    /** What a node of that tree lists, if it is a folder. Like {@link #chunksOf}, it only saves work, and so may be empty. */
    Map<String, Node> nodesOf(Node node) throws IOException {
        try {
            return reader == null || !node.hasFolder() ? Map.of() : reader.folder(node.getFolder());
        } catch (BadObjectException _) {
            return Map.of();
        }
    }

    List<Region.Chunk> chunksOf(Node node) throws IOException {
        try {
            return reader == null || !node.hasRegion()
                    ? List.of()
                    : reader.region(node.getRegion()).getChunksList();
        } catch (BadObjectException _) {
            return List.of();
        }
    }

    @Nullable
    Blob find(long high, long low) {
        int at = place(high, low);
        if (table[at + 2] == 0) return null;
        return Blob.newBuilder()
                .setHashHigh(high)
                .setHashLow(low)
                .setPack(table[at + 2])
                .setOffset((int) (table[at + 3] >>> 32))
                .setLength((int) table[at + 3])
                .build();
    }

    void add(Blob blob) {
        if (count * 4L >= table.length / FIELDS * 3L) grow();
        int at = place(blob.getHashHigh(), blob.getHashLow());
        if (table[at + 2] == 0) count++;
        table[at] = blob.getHashHigh();
        table[at + 1] = blob.getHashLow();
        table[at + 2] = blob.getPack();
        table[at + 3] = ((long) blob.getOffset() << 32) | blob.getLength();
    }

    private int place(long high, long low) {
        int at = ((int) low * FIELDS) & (table.length - 1);
        while (table[at + 2] != 0 && (table[at] != high || table[at + 1] != low))
            at = (at + FIELDS) & (table.length - 1);
        return at;
    }

    private void grow() {
        long[] old = table;
        table = new long[old.length * 2];
        for (int at = 0; at < old.length; at += FIELDS) {
            if (old[at + 2] != 0) System.arraycopy(old, at, table, place(old[at], old[at + 1]), FIELDS);
        }
    }
}
