package dev.chunkyard.raft;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.Upload;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;

/** The staged folders that have come through the log, and wait for their commands. Any step may be applied again. */
final class Uploads {
    private final Volume volume;
    private final Path folder;

    Uploads(Volume volume, Path folder) {
        this.volume = volume;
        this.folder = folder;
    }

    Path whole(UUID id) {
        return folder.resolve(id.toString());
    }

    void take(Upload upload) throws IOException {
        UUID id = Fields.id(upload.getId());
        Path partial = folder.resolve(id + ".part");
        if (upload.hasDrop()) {
            volume.deleteTree(partial);
            volume.deleteTree(whole(id));
            return;
        }
        if (!volume.isDirectory(partial)) volume.createDirectories(folder, partial);
        if (upload.hasBatch()) new TreeReceiver(volume, partial).write(upload.getBatch());
        else if (volume.stat(whole(id)) == null && TreeSender.sizeOf(partial).equals(upload.getEnd()))
            volume.rename(partial, whole(id));
        // A replay that starts in the middle of an upload finds it ended, or its command carried out.
        else volume.deleteTree(partial);
    }

    boolean isEmpty() throws IOException {
        return volume.list(folder).isEmpty();
    }

    void dropAll() throws IOException {
        for (String name : volume.list(folder)) volume.deleteTree(folder.resolve(name));
    }
}
