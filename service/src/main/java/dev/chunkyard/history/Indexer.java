package dev.chunkyard.history;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.CreateWorld;
import dev.chunkyard.command.Fields;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.RollbackTable;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Refusal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes applied commands into the database, a second's worth at a time, and keeps that within its bounds. A save pays
 * only for a place in a queue. The database holds the index of its last command, so after a crash the replay brings
 * the rest, and the log keeps each command until it is in.
 *
 * <p>Saves matter more than their history. If the database fails for so long that it would hold up the log, the queue is
 * dropped, and the history notes that it is complete only from then on.
 */
public final class Indexer implements StateMachine.Listener, Closeable {
    private record Applied(long index, Command command) {}

    private interface Work {
        void on(Writer writer) throws IOException;
    }

    /** The database's name, in its group's folder. */
    public static final String FILE = "history.db";

    /** With more than this in the queue, as in a long replay, whoever applies commands must wait for it. */
    private static final long QUEUE_BYTES = 64L << 20;

    private static final int MARKS = 50_000;
    private static final Logger LOG = LoggerFactory.getLogger(Indexer.class);

    private final Path file;
    private final HistoryPolicy policy;
    private final Catalogue catalogue;
    private final RollbackTable rollbacks;
    private final InstantSource clock;
    private final Counter cells;
    private final Counter failures;
    private final Queue<Applied> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final AtomicLong storedBytes = new AtomicLong();
    private final AtomicBoolean failing = new AtomicBoolean();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("chunkyard-history").factory());

    /** Guards all below. */
    private final ReentrantLock writing = new ReentrantLock(true);

    private @Nullable Writer writer;

    /** The commands up to this index will not come again. */
    private long goneThrough;

    /** For each recent save, the last change before it. They cover all that follow {@link #markedAfter}. */
    private final NavigableMap<Long, Long> marks = new TreeMap<>();

    private long markedAfter;
    private boolean forgotten = true;
    private boolean closed;

    public Indexer(
            Path file,
            HistoryPolicy policy,
            Catalogue catalogue,
            RollbackTable rollbacks,
            InstantSource clock,
            MeterRegistry registry) {
        this.file = file;
        this.policy = policy;
        this.catalogue = catalogue;
        this.rollbacks = rollbacks;
        this.clock = clock;
        cells = Counter.builder("chunkyard.history.cells")
                .description("Changed cells that were taken into the history")
                .register(registry);
        failures = Counter.builder("chunkyard.history.failures")
                .description("Times that the history could not be written")
                .register(registry);
        Gauge.builder("chunkyard.history.bytes", storedBytes, AtomicLong::doubleValue)
                .description("The size of the history, which history.size bounds")
                .register(registry);
    }

    /** Opens the database, before a replay of the commands after an index. */
    public void start(long afterIndex) throws IOException {
        if (!policy.isOn()) return;
        try (var _ = Locked.hold(writing)) {
            goneThrough = afterIndex;
            catchUp();
        } catch (IOException e) {
            throw new IOException(
                    "cannot open " + file + ": " + e.getMessage()
                            + ". The worlds do not need it: move it away to begin a new history",
                    e);
        }
    }

    /** After the replay, since only then is it known what running rollbacks need. */
    public void startTidying() {
        if (!policy.isOn()) return;
        var _ = thread.scheduleWithFixedDelay(() -> attempt(this::tidy), 1, 1, TimeUnit.SECONDS);
    }

    @Override
    public void hear(long index, Command command) {
        if (!policy.isOn()) return;
        queue.add(new Applied(index, command));
        if (queuedBytes.addAndGet(weight(command)) > QUEUE_BYTES) secure(index);
    }

    @Override
    public void secure(long index) {
        if (!policy.isOn()) return;
        try (var _ = Locked.hold(writing)) {
            if (attempt(this::catchUp)) return;
            goneThrough = index;
            while (queue.peek() instanceof Applied next && next.index() <= index) dequeue();
        }
    }

    /** Returns once the database has every command that was applied before this call. */
    public void catchUp() throws IOException {
        if (policy.isOn()) write(this::drain);
    }

    /** Catches up, and drops what is too old or too much. */
    public void tidy() throws IOException {
        catchUp();
        write(this::dropDeletedWorlds);
        boolean[] more = {true};
        // Bit by bit, so that no query waits long.
        while (more[0] && !thread.isShutdown()) write(open -> more[0] = dropSome(open));
    }

    /**
     * Puts into a folder the {@link #FILE} that goes with the state at an index, which must be applied. Saves and queries go
     * on meanwhile. A node that has no history to give writes nothing, and whoever starts without one notes the gap.
     */
    public void copyInto(Path folder, long index) throws IOException {
        if (!policy.isOn()) return;
        Path copy = folder.resolve(FILE);
        long lastChange;
        try (var _ = Locked.hold(writing)) {
            if (!attempt(this::catchUp) || writer == null) return;
            lastChange = index < markedAfter
                    ? -1
                    : marks.higherEntry(index) instanceof Map.Entry<Long, Long> next
                            ? next.getValue()
                            : writer.lastChange();
        }
        try (Sql source = Sql.reading(file)) {
            source.copyTo(copy);
        }
        try (Writer cut = Writer.open(copy, clock.millis())) {
            if (lastChange >= 0) cut.goBackTo(index, lastChange);
        }
    }

    @Override
    public void close() throws IOException {
        thread.close();
        try (var _ = Locked.hold(writing)) {
            closed = true;
            if (writer != null) writer.close();
            writer = null;
        }
    }

    private void drain(Writer open) throws IOException {
        List<Applied> batch = List.copyOf(queue);
        long through =
                Math.max(goneThrough, batch.isEmpty() ? 0 : batch.getLast().index());
        long recorded = 0;
        if (through > open.logIndex()) {
            open.begin();
            if (goneThrough > open.logIndex()) open.noteGap(clock.millis());
            for (Applied each : batch) if (each.index() > open.logIndex()) recorded += take(open, each);
            open.commit(through);
        }
        batch.forEach(_ -> dequeue());
        cells.increment((double) recorded);
        if (forgotten) forgotten = !open.scrub();
    }

    /** Returns the number of cells. */
    private long take(Writer open, Applied applied) throws IOException {
        Command command = applied.command();
        switch (command.getKindCase()) {
            case COMMIT_SAVE -> {
                CommitSave save = command.getCommitSave();
                if (save.getChunksCount() == 0) return 0;
                // A world that has no name by now is being moved, or its deletion follows.
                String name = nameOf(Fields.id(save.getWorld()));
                boolean covered = name == null || name.isEmpty() || policy.covers(name);
                marks.put(applied.index(), open.lastChange());
                if (marks.size() > MARKS) markedAfter = marks.pollFirstEntry().getKey();
                return open.record(save, command.getAtMillis(), covered);
            }
            case CREATE_WORLD -> {
                CreateWorld create = command.getCreateWorld();
                if (create.hasReplacing())
                    open.replaced(
                            Fields.id(create.getReplacing()
                                    .getKept()
                                    .getSnapshot()
                                    .getWorld()),
                            command.getAtMillis());
                else open.created(Fields.id(create.getWorld()));
            }
            case DELETE_WORLD -> open.deleting(Fields.id(command.getDeleteWorld()));
            case FORGET_PLAYER -> {
                open.forget(Fields.id(command.getForgetPlayer()));
                forgotten = true;
            }
            default -> {}
        }
        return 0;
    }

    /** A deletion is carried out after its command, and may fail, so only the catalogue can tell. */
    private void dropDeletedWorlds(Writer open) throws IOException {
        for (UUID world : open.deleting()) {
            if (nameOf(world) != null) continue;
            open.begin();
            open.deleted(world);
            open.commit(open.logIndex());
        }
    }

    /** Null if there is no such world, and empty if its files cannot tell, which is no fault of the history's. */
    private @Nullable String nameOf(UUID world) {
        try {
            return catalogue.nameOf(world);
        } catch (IOException | Refusal _) {
            return "";
        }
    }

    /** False if nothing was to be dropped. */
    private boolean dropSome(Writer open) throws IOException {
        storedBytes.set(open.bytes());
        long excess = storedBytes.get() - policy.bytes();
        long before =
                excess > 0 ? Long.MAX_VALUE : clock.millis() - policy.keep().toMillis();
        for (var plan : rollbacks.all())
            if (plan.hasChanges()) before = Math.min(before, plan.getChanges().getSinceMillis());
        if (!open.hasChangesBefore(before)) {
            open.shrinkTo(policy.bytes());
            return false;
        }
        open.begin();
        open.dropOldest(before, excess > 0 ? excess : QUEUE_BYTES);
        open.commit(open.logIndex());
        return true;
    }

    private void write(Work work) throws IOException {
        try (var _ = Locked.hold(writing)) {
            if (closed) throw new Refusal(Refusal.Kind.OVERLOADED, "the server is stopping");
            if (writer == null) {
                writer = Writer.open(file, clock.millis());
                marks.clear();
                markedAfter = writer.logIndex();
            }
            Writer open = writer;
            try {
                work.on(open);
            } catch (IOException | RuntimeException e) {
                writer = null;
                try (open) {
                    throw e;
                }
            }
        }
    }

    @CanIgnoreReturnValue
    private boolean attempt(DiskAction work) {
        try {
            work.run();
            failing.set(false);
            return true;
        } catch (IOException | RuntimeException e) {
            failures.increment();
            if (!failing.getAndSet(true)) LOG.error("The history cannot be written, and may be left with a gap", e);
            return false;
        }
    }

    private void dequeue() {
        queuedBytes.addAndGet(-weight(queue.remove().command()));
    }

    private static long weight(Command command) {
        return 500L + command.getSerializedSize();
    }
}
