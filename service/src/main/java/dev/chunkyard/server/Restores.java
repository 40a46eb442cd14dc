package dev.chunkyard.server;

import dev.chunkyard.backup.restore.Restore;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.group.GroupMerger;
import dev.chunkyard.group.GroupReplica;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.nio.file.Path;

/** Wires a restore to the server's own state machine. */
public final class Restores {
    private Restores() {}

    public static Restore of(Restore.Progress progress) {
        return of(new LocalDisk(), Settings.defaults().with(HistoryPolicy.WHOLE), progress);
    }

    public static Restore of(Disk disk, Settings settings, Restore.Progress progress) {
        return new Restore(
                disk, (data, image) -> new GroupReplica(disk, settings, data, image), new GroupMerger(disk), progress);
    }

    public static void checkFinished(Disk disk, Path data) throws IOException {
        if (disk.stat(data) instanceof Disk.Entry folder
                && folder.directory()
                && disk.stat(data.resolve(Restore.UNFINISHED)) != null)
            throw new IOException(
                    "A restore into " + data + " has not ended. Wait for it, or run `chunkyard restore` again.");
    }
}
