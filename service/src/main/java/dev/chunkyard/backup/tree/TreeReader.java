package dev.chunkyard.backup.tree;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Stored.Folder;
import dev.chunkyard.backup.store.Stored.Node;
import dev.chunkyard.backup.store.Stored.Region;
import dev.chunkyard.backup.store.Vault;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.function.LongFunction;

/** Reads the listings and small files of stored trees, and keeps the packs that it last needed for that. */
public final class TreeReader {
    /** Says whether what the blob lists is to be visited too. */
    public interface Visitor {
        boolean visit(Blob blob) throws IOException;
    }

    private final Cache<Long, ByteString> packs = Caffeine.newBuilder()
            .maximumWeight(64 << 20)
            .weigher((Long _, ByteString pack) -> pack.size())
            .executor(Runnable::run)
            .build();

    private final Vault vault;
    private final LongFunction<String> packNames;

    public TreeReader(Vault vault, LongFunction<String> packNames) {
        this.vault = vault;
        this.packNames = packNames;
    }

    public Map<String, Node> folder(Blob folder) throws IOException {
        return Folder.parseFrom(read(folder)).getNodesMap();
    }

    public ByteString file(Node file) throws IOException {
        ByteString whole = ByteString.EMPTY;
        for (Blob piece : file.getFile().getPiecesList()) whole = whole.concat(ByteString.copyFrom(read(piece)));
        return whole;
    }

    Region region(Blob region) throws IOException {
        return Region.parseFrom(read(region));
    }

    /** Visits the root and all under it. */
    public void eachBlob(Blob root, Visitor visitor) throws IOException {
        if (!visitor.visit(root)) return;
        for (Node node : folder(root).values()) {
            if (node.hasFolder()) eachBlob(node.getFolder(), visitor);
            for (Blob piece : node.getFile().getPiecesList()) {
                var _ = visitor.visit(piece);
            }
            if (!node.hasRegion() || !visitor.visit(node.getRegion())) continue;
            for (Region.Chunk chunk : region(node.getRegion()).getChunksList()) {
                var _ = visitor.visit(chunk.getSectors());
            }
        }
    }

    /** A whole pack, from the store. Thread-safe. */
    public ByteString fetch(long pack) throws IOException {
        return vault.read(packNames.apply(pack));
    }

    /** A blob out of its pack, if it is what its hash says. */
    public byte[] check(ByteString pack, Blob blob) throws BadObjectException {
        ByteBuffer bytes = ByteBuffer.allocate(blob.getLength());
        copy(pack, blob, bytes, newDigest());
        return bytes.array();
    }

    /** As {@link #check}, into a buffer with an array. */
    void copy(ByteString pack, Blob blob, ByteBuffer into, MessageDigest digest) throws BadObjectException {
        if (blob.getOffset() + blob.getLength() <= pack.size()) {
            int start = into.position();
            pack.substring(blob.getOffset(), blob.getOffset() + blob.getLength())
                    .copyTo(into);
            digest.update(into.array(), into.arrayOffset() + start, blob.getLength());
            ByteBuffer hash = ByteBuffer.wrap(digest.digest());
            if (hash.getLong() == blob.getHashHigh() && hash.getLong() == blob.getHashLow()) return;
        }
        throw new BadObjectException(
                packNames.apply(blob.getPack()), "does not hold what it should at byte " + blob.getOffset());
    }

    static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    private byte[] read(Blob blob) throws IOException {
        ByteString pack = packs.getIfPresent(blob.getPack());
        if (pack == null) {
            pack = fetch(blob.getPack());
            packs.put(blob.getPack(), pack);
        }
        return check(pack, blob);
    }
}
