package dev.chunkyard.group;

import com.google.common.collect.Lists;
import dev.chunkyard.backup.restore.Replica;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.Settings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** A group that never leads, for a restore to run a log through. */
public final class GroupReplica implements Replica {
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final Group group;

    public GroupReplica(Disk disk, Settings settings, Path folder, StateImage image) throws IOException {
        Volume volume = new Volume(disk);
        DataFolder data = new DataFolder(folder, DataFolder.FIRST_GROUP);
        volume.createDirectories(folder, data.journal());
        new ImageFile(volume, data.image()).write(image);
        group = Group.follow(Group.Environment.local(disk, InstantSource.system()), folder, settings, registry);
        group.log().stopWaiting();
    }

    @Override
    public Path staged(UUID id) {
        return group.staging().folders().keptFor(id);
    }

    @Override
    public void apply(List<Command> commands) throws IOException {
        for (List<Command> some : Lists.partition(commands, 256)) {
            List<CompletableFuture<Boolean>> applied = new ArrayList<>();
            for (Command command : some)
                applied.add(group.log().prepare(command, null).append());
            group.log().push();
            for (CompletableFuture<Boolean> each : applied) {
                try {
                    var _ = Futures.await(each);
                } catch (Refusal refusal) {
                    // What an earlier command removed was missing the first time too. All else is this copy's own.
                    if (refusal.kind() != Refusal.Kind.NOT_FOUND)
                        throw new IOException(
                                "a change in the backup cannot be made here: " + refusal.getMessage()
                                        + ". Mend that, or restore an earlier moment with --at",
                                refusal);
                }
            }
            if (group.backpressure().isTight()) group.checkpoints().run();
        }
    }

    @Override
    public long quarantinedSaves() {
        return (long) registry.get("chunkyard.saves.quarantined").counter().count();
    }

    @Override
    public void close() throws IOException {
        group.close();
    }
}
