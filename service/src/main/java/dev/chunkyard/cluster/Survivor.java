package dev.chunkyard.cluster;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.raft.StoppedLog;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes one stopped node's folder a single server's, for when the majority is gone for good. It can be run again. */
public final class Survivor {
    /** Applies a log to the folder, and leaves all of it in the files. */
    public interface Replay {
        void run(StoppedLog log) throws IOException;
    }

    /**
     * What the folder holds now.
     *
     * @param lastChange null if the log held nothing after the last checkpoint
     * @param damage why the log could not be read to its end, if so
     */
    public record Outcome(
            String node,
            Instant checkpoint,
            @Nullable Instant lastChange,
            @Nullable String damage) {}

    private Survivor() {}

    public static Outcome recover(NodeFolders folders, Replay replay) throws IOException {
        if (!(Identity.read(folders) instanceof Identity.Stored self) || !(self.cluster() instanceof UUID cluster))
            throw Refusal.precondition(folders.root() + " holds no data of a cluster");
        Volume volume = new Volume(folders.disk());
        Outcome outcome;
        try (var _ = folders.take()) {
            String name = Peer.nameOf(self.member());
            CopyTarget.finish(folders, new Identity(folders, name));
            Instant checkpoint = volume.stat(folders.image()) == null
                    ? Instant.EPOCH
                    : Files.getLastModifiedTime(folders.image()).toInstant();
            StoppedLog log = new StoppedLog(volume, folders.raft(volume, cluster));
            replay.run(log);
            outcome = new Outcome(name, checkpoint, log.lastChange(), log.damage());
            volume.deleteTree(folders.group());
            volume.delete(folders.identity());
        }
        volume.deleteTree(folders.cluster());
        volume.syncDirectory(folders.root());
        return outcome;
    }
}
