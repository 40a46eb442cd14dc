package dev.chunkyard.raft;

import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.RaftEntry;
import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.log.JournalDamagedException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A stopped member's log, read for a last time: every entry counts as committed, since each was judged against the one before. */
public final class StoppedLog implements CommandLog, Staging.Keeper {
    private final RaftFiles files;
    private final Uploads uploads;
    private @Nullable String damage;
    private @Nullable Instant lastChange;

    public StoppedLog(Volume volume, RaftFiles files) {
        this.files = files;
        uploads = new Uploads(volume, files.uploads());
    }

    @Override
    public void start(long afterIndex, Applier applier) throws IOException {
        try {
            long term = files.base() instanceof RaftPosition base ? base.getTerm() : 0;
            Entries entries = new Entries(
                    (index, command, hint) -> {
                        lastChange = Instant.ofEpochMilli(command.getAtMillis());
                        return applier.apply(index, command, hint);
                    },
                    uploads,
                    (_, _) -> {},
                    term,
                    afterIndex);
            files.readAfterBase(entry -> entries.take(entry, null));
        } catch (JournalDamagedException e) {
            damage = e.problem();
        }
    }

    /** The slots at which the commands after an index would split the group. It applies nothing. */
    public List<Integer> splitsAfter(long index) throws IOException {
        List<Integer> slots = new ArrayList<>();
        try {
            files.readAfterBase(logged -> {
                RaftEntry entry = RaftEntry.parseFrom(
                        logged.getStateMachineLogEntry().getLogData().asReadOnlyByteBuffer());
                for (int i = 0; entry.getTerm() == logged.getTerm() && i < entry.getCommandsCount(); i++) {
                    Command command = Command.parseFrom(entry.getCommands(i));
                    if (command.hasSplitGroup() && entry.getFirstIndex() + i > index)
                        slots.add(command.getSplitGroup().getAt());
                }
            });
        } catch (JournalDamagedException _) {
            // A replay stops there too.
        }
        return slots;
    }

    /** When the last command was proposed. Null if there was none after the checkpoint. */
    public @Nullable Instant lastChange() {
        return lastChange;
    }

    /** Why the log could not be read to its end, if so. */
    public @Nullable String damage() {
        return damage;
    }

    @Override
    public Path kept(UUID id) {
        return uploads.whole(id);
    }

    @Override
    public Closeable keep(UUID id, Path staged) throws IOException {
        throw Tenure.over();
    }

    @Override
    public Proposal prepare(Command command, @Nullable Object hint) {
        return () -> CompletableFuture.failedFuture(Tenure.over());
    }

    @Override
    public void push() {}

    @Override
    public void checkWritable() {}

    @Override
    public long bytes() {
        return 0;
    }

    @Override
    public void roll() {}

    @Override
    public void discardThrough(long index) {}

    @Override
    public void stopWaiting() {}

    @Override
    public void close() {}
}
