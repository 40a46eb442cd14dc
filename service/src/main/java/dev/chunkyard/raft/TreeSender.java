package dev.chunkyard.raft;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.TreeBatch;
import dev.chunkyard.command.TreeSize;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads a folder as batches of checksummed pieces. A file with several names is read once. */
public final class TreeSender implements Closeable {
    private static final int BATCH_BYTES = 1 << 20;

    /** Each piece costs its writer a sync. */
    private static final int BATCH_PIECES = 64;

    /** A file is cut only between pages, so that a torn write of one batch cannot reach the one before. */
    private static final int PAGE_BYTES = 4096;

    private final Path root;
    private final Stream<Path> walk;
    private final Iterator<Path> paths;
    private final Map<Object, String> firstNames = new HashMap<>();
    private @Nullable InputStream file;
    private String name = "";
    private long offset;
    private long names = 1;
    private long bytes;

    @SuppressWarnings("StreamResourceLeak")
    public TreeSender(Path root) throws IOException {
        this.root = root;
        walk = Files.walk(root, FileVisitOption.FOLLOW_LINKS);
        paths = walk.skip(1).iterator();
    }

    /** What tells a whole copy of a folder from a part of one. */
    public static TreeSize sizeOf(Path root) throws IOException {
        long names = 0;
        long bytes = 0;
        Set<Object> seen = new HashSet<>();
        try (Stream<Path> all = Files.walk(root)) {
            for (Iterator<Path> each = all.iterator(); each.hasNext(); names++) {
                BasicFileAttributes file = Files.readAttributes(each.next(), BasicFileAttributes.class);
                if (!file.isDirectory() && (file.fileKey() == null || seen.add(file.fileKey()))) bytes += file.size();
            }
        }
        return TreeSize.newBuilder().setNames(names).setBytes(bytes).build();
    }

    /** Of what has been read. */
    public TreeSize size() {
        return TreeSize.newBuilder().setNames(names).setBytes(bytes).build();
    }

    /** Null after the last. */
    public @Nullable TreeBatch next() throws IOException {
        TreeBatch.Builder batch = TreeBatch.newBuilder();
        for (int room = BATCH_BYTES; room > 0 && batch.getPiecesCount() < BATCH_PIECES; ) {
            if (file instanceof InputStream open) {
                int wanted = Math.ceilDiv(room, PAGE_BYTES) * PAGE_BYTES;
                byte[] data = open.readNBytes(wanted);
                batch.addPiecesBuilder()
                        .setPath(name)
                        .setOffset(offset)
                        .setData(Fields.of(data))
                        .setCrc32C(checksum(data));
                offset += data.length;
                bytes += data.length;
                room -= data.length;
                if (data.length < wanted) {
                    file = null;
                    open.close();
                }
            } else if (paths.hasNext()) {
                begin(paths.next(), batch);
            } else {
                break;
            }
        }
        return batch.getPiecesCount() == 0 ? null : batch.build();
    }

    static int checksum(byte[] data) {
        CRC32C crc = new CRC32C();
        crc.update(data);
        return (int) crc.getValue();
    }

    private void begin(Path path, TreeBatch.Builder batch) throws IOException {
        names++;
        name = root.relativize(path).toString().replace(root.getFileSystem().getSeparator(), "/");
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
        if (attributes.isDirectory()) {
            batch.addPiecesBuilder().setPath(name).setDirectory(true);
        } else if (attributes.fileKey() instanceof Object key
                && firstNames.putIfAbsent(key, name) instanceof String first) {
            batch.addPiecesBuilder().setPath(name).setSameAs(first);
        } else {
            file = Files.newInputStream(path);
            offset = 0;
        }
    }

    @Override
    public void close() throws IOException {
        try (walk) {
            if (file != null) file.close();
        }
    }
}
