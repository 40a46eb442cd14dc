package dev.chunkyard.raft;

import dev.chunkyard.command.TreeBatch;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Durably writes what a {@link TreeSender} read. A batch may come again. A piece that lacks what came before it is left
 * out, so a folder is whole exactly if it has the size of the original.
 */
public final class TreeReceiver {
    private final Volume volume;
    private final Path root;

    public TreeReceiver(Volume volume, Path root) {
        this.volume = volume;
        this.root = root;
    }

    public void write(TreeBatch batch) throws IOException {
        Set<Path> changed = new LinkedHashSet<>();
        for (TreeBatch.Piece piece : batch.getPiecesList()) {
            Path path = resolve(piece.getPath());
            if (!volume.isDirectory(Volume.parent(path))) continue;
            if (piece.getOffset() == 0) changed.add(Volume.parent(path));
            switch (piece.getKindCase()) {
                case DIRECTORY -> volume.createDirectory(path);
                case SAME_AS -> {
                    Path first = resolve(piece.getSameAs());
                    if (volume.stat(first) != null && volume.stat(path) == null) volume.link(first, path);
                }
                case DATA -> write(path, piece);
                case KIND_NOT_SET ->
                    throw new IOException(piece.getPath() + " came in a form that needs a newer Chunkyard");
            }
        }
        for (Path folder : changed) volume.syncDirectory(folder);
    }

    private void write(Path path, TreeBatch.Piece piece) throws IOException {
        byte[] data = piece.getData().toByteArray();
        if (TreeSender.checksum(data) != piece.getCrc32C())
            throw new IOException(piece.getPath() + " does not match its checksum at byte " + piece.getOffset());
        Disk.Entry present = volume.stat(path);
        // A file gets its second name once it is whole, and is read-only from then on.
        if (present != null && present.shared()) return;
        if (piece.getOffset() > (present == null ? 0 : present.size())) return;
        try (DiskFile file = volume.open(path, present == null ? Disk.Mode.CREATE : Disk.Mode.WRITE)) {
            file.writeFully(data, piece.getOffset());
            file.sync();
        }
    }

    private Path resolve(String name) throws IOException {
        Path path = root.resolve(name).normalize();
        if (!path.startsWith(root) || path.equals(root)) throw new IOException(name + " lies outside its folder");
        return path;
    }
}
