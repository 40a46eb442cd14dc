package dev.chunkyard.backup.tree;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.MessageLite;
import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Transfers;
import dev.chunkyard.backup.store.Vault;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;

/** Gathers new blobs into packs, and uploads those. Listings get packs of their own, so that a tree is walked with few reads. */
public final class Packer implements AutoCloseable {
    private static final int PACK_BYTES = 4 << 20;
    private static final int UPLOADS = 4;

    private static final class Pack {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        long id;
    }

    private final MessageDigest digest = TreeReader.newDigest();
    private final Pack data = new Pack();
    private final Pack listings = new Pack();
    private final Set<Long> used = new HashSet<>();
    private final Transfers<Map.Entry<Long, Integer>> uploads = new Transfers<>();

    private final Vault vault;
    private final LongFunction<String> packNames;
    private final LongSupplier newIds;
    private final KnownBlobs known;

    /** {@code known} learns of each pack that arrives, so that a try after a failure goes on from there. */
    public Packer(Vault vault, LongFunction<String> packNames, LongSupplier newIds, KnownBlobs known) {
        this.vault = vault;
        this.packNames = packNames;
        this.newIds = newIds;
        this.known = known;
    }

    Blob data(byte[] bytes, int length) throws IOException {
        return add(data, bytes, length);
    }

    KnownBlobs known() {
        return known;
    }

    /** Takes a known blob into this tree, unless it needs an upload. */
    boolean reuse(Blob blob) {
        Long pack = blob.getPack();
        if (known.packs.containsKey(pack)) used.add(pack);
        return used.contains(pack);
    }

    Blob listing(MessageLite message) throws IOException {
        byte[] bytes = message.toByteArray();
        return add(listings, bytes, bytes.length);
    }

    /** Waits until every blob is stored, and returns the packs that they lie in, with their sizes. */
    @CanIgnoreReturnValue
    public Map<Long, Integer> finish() throws IOException {
        send(data);
        send(listings);
        while (uploads.count() > 0) awaitOne();
        return Maps.toMap(used, pack -> requireNonNull(known.packs.get(pack)));
    }

    private Blob add(Pack pack, byte[] bytes, int length) throws IOException {
        digest.update(bytes, 0, length);
        ByteBuffer hash = ByteBuffer.wrap(digest.digest());
        long high = hash.getLong();
        long low = hash.getLong();
        if (known.find(high, low) instanceof Blob blob && reuse(blob)) return blob;
        if (pack.id == 0) {
            pack.id = newIds.getAsLong();
            used.add(pack.id);
        }
        Blob blob = Blob.newBuilder()
                .setHashHigh(high)
                .setHashLow(low)
                .setPack(pack.id)
                .setOffset(pack.bytes.size())
                .setLength(length)
                .build();
        known.add(blob);
        pack.bytes.write(bytes, 0, length);
        if (pack.bytes.size() >= PACK_BYTES) send(pack);
        return blob;
    }

    private void send(Pack pack) throws IOException {
        if (pack.id == 0) return;
        if (uploads.count() == UPLOADS) awaitOne();
        long id = pack.id;
        byte[] bytes = pack.bytes.toByteArray();
        pack.id = 0;
        pack.bytes.reset();
        uploads.start(() -> {
            vault.write(packNames.apply(id), bytes);
            return Map.entry(id, bytes.length);
        });
    }

    private void awaitOne() throws IOException {
        Map.Entry<Long, Integer> stored = uploads.takeOldest();
        known.packs.put(stored.getKey(), stored.getValue());
    }

    @Override
    public void close() {
        uploads.close();
    }
}
