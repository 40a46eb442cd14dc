package dev.chunkyard.log;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.CodedOutputStream;
import dev.chunkyard.command.Command;
import dev.chunkyard.disk.Volume;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The log of a single node: a command is committed once the node's journal has synced it. A record is an index, then the command. */
public final class LocalLog implements CommandLog {
    private final Journal journal;
    private volatile @Nullable Applier applier;
    private volatile long appliedIndex;
    private volatile long rolledIndex;

    @GuardedBy("this")
    private long lastIndex;

    public LocalLog(Volume volume, Path folder, MeterRegistry registry) throws IOException {
        journal = Journal.open(volume, folder, registry, _ -> {});
    }

    @Override
    public void start(long afterIndex, Applier machine) throws IOException {
        applier = machine;
        appliedIndex = afterIndex;
        journal.replay(record -> {
            long index = ByteBuffer.wrap(record).getLong();
            if (index <= afterIndex) return;
            if (index != appliedIndex + 1)
                throw new JournalDamagedException(
                        journal.folder(), 0, "commands " + (appliedIndex + 1) + " to " + (index - 1) + " are missing");
            var _ = machine.apply(
                    index, Command.parser().parseFrom(record, Long.BYTES, record.length - Long.BYTES), null);
            appliedIndex = index;
        });
        synchronized (this) {
            lastIndex = appliedIndex;
        }
    }

    @Override
    public Proposal prepare(Command command, @Nullable Object hint) {
        byte[] record = new byte[Long.BYTES + command.getSerializedSize()];
        try {
            command.writeTo(CodedOutputStream.newInstance(record, Long.BYTES, record.length - Long.BYTES));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        return () -> append(record, command, hint);
    }

    private synchronized CompletableFuture<Boolean> append(byte[] record, Command command, @Nullable Object hint) {
        long index = lastIndex + 1;
        ByteBuffer.wrap(record).putLong(index);
        CompletableFuture<CompletableFuture<Boolean>> applied = new CompletableFuture<>();
        CompletableFuture<@Nullable Void> synced = journal.appendQuietly(record, () -> {
            try {
                applied.complete(requireNonNull(applier).apply(index, command, hint));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            appliedIndex = index;
        });
        lastIndex = index;
        return synced.thenCompose(_ -> applied.join());
    }

    @Override
    public void push() {
        journal.push();
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public void checkWritable() throws IOException {
        journal.checkWritable();
    }

    @Override
    public long bytes() {
        return journal.bytes();
    }

    @Override
    public void roll() throws IOException {
        journal.cut(() -> rolledIndex = appliedIndex);
    }

    @Override
    public void discardThrough(long index) throws IOException {
        if (index >= rolledIndex) journal.dropOldSegments();
    }

    @Override
    public void stopWaiting() {
        journal.stopRetrying();
    }

    @Override
    public void close() throws IOException {
        journal.close();
    }
}
