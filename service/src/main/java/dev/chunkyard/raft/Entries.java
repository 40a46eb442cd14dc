package dev.chunkyard.raft;

import com.google.protobuf.ByteString;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.RaftEntry;
import dev.chunkyard.command.RelightArea;
import dev.chunkyard.log.CommandLog;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;

/** Turns Raft's entries, in their order, into commands and staged folders. Not thread-safe. */
final class Entries {
    /** Hears of another node's relight, with the index of its entry. */
    interface RelightListener {
        void relight(long entry, RelightArea area) throws IOException;
    }

    private final CommandLog.Applier applier;
    private final Uploads uploads;
    private final RelightListener relights;
    private ByteString parts = ByteString.EMPTY;
    private CompletableFuture<?> steps = CompletableFuture.completedFuture(true);
    private long term;
    private volatile long lastIndex;
    private volatile long bytes;

    /** The state has the commands up to {@code lastIndex}, and the entries start after one of {@code term}. */
    Entries(CommandLog.Applier applier, Uploads uploads, RelightListener relights, long term, long lastIndex) {
        this.applier = applier;
        this.uploads = uploads;
        this.relights = relights;
        this.term = term;
        this.lastIndex = lastIndex;
    }

    /** {@code own} is this node's tenure, if it has one. */
    void take(LogEntryProto logged, @Nullable Tenure own) throws IOException {
        enterTerm(logged.getTerm());
        if (!logged.hasStateMachineLogEntry()) return;
        RaftEntry entry = RaftEntry.parseFrom(
                logged.getStateMachineLogEntry().getLogData().asReadOnlyByteBuffer());
        Tenure sender = own != null && own.id() == entry.getTenure() ? own : null;
        if (entry.getTerm() != logged.getTerm()) {
            if (sender != null) sender.end();
            return;
        }
        ByteString earlier = parts;
        parts = ByteString.EMPTY;
        for (int i = 0; i < entry.getCommandsCount(); i++)
            apply(entry.getFirstIndex() + i, entry.getCommands(i), sender);
        switch (entry.getOtherCase()) {
            case PART -> {
                if (entry.getPart().getOffset() != earlier.size())
                    throw new IOException("a part of command " + entry.getFirstIndex() + " is missing from the log");
                ByteString whole = earlier.concat(entry.getPart().getData());
                if (entry.getPart().getLast()) apply(entry.getFirstIndex(), whole, sender);
                else parts = whole;
            }
            case UPLOAD -> {
                if (entry.getUpload().hasDrop()) steps.join();
                uploads.take(entry.getUpload());
            }
            case RELIGHT -> {
                if (sender == null) relights.relight(logged.getIndex(), entry.getRelight());
            }
            case OTHER_NOT_SET -> {}
        }
    }

    /** No command can name what was sent ahead of it in an earlier term. */
    void enterTerm(long next) throws IOException {
        if (next == term) return;
        term = next;
        parts = ByteString.EMPTY;
        if (uploads.isEmpty()) return;
        steps.join();
        uploads.dropAll();
    }

    /** Whether a replay could start after the last entry. */
    boolean isBetweenCommands() {
        return parts.isEmpty();
    }

    /** Completes when the folders have caught up with the commands so far. */
    CompletableFuture<?> steps() {
        return steps;
    }

    long lastIndex() {
        return lastIndex;
    }

    /** Of all the commands so far. */
    long bytes() {
        return bytes;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void apply(long index, ByteString command, @Nullable Tenure sender) throws IOException {
        if (index <= lastIndex) return;
        if (index != lastIndex + 1)
            throw new IOException("commands " + (lastIndex + 1) + " to " + (index - 1) + " are missing from the log");
        Tenure.Proposed own = sender == null ? null : sender.take(index);
        CompletableFuture<Boolean> result;
        try {
            result = own == null
                    ? applier.apply(index, Command.parseFrom(command), null)
                    : applier.apply(index, own.command(), own.hint());
        } catch (IOException | RuntimeException e) {
            if (sender != null) sender.end();
            if (own != null) own.result().completeExceptionally(Tenure.over());
            throw e;
        }
        lastIndex = index;
        bytes += command.size();
        if (!result.isDone()) steps = result.handle((_, _) -> true);
        if (own == null) return;
        var _ = result.whenComplete((effect, failure) -> {
            if (failure == null) own.result().complete(effect);
            else own.result().completeExceptionally(failure);
        });
    }
}
