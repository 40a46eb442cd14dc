package dev.chunkyard.history;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Actor;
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
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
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
 * dropped, and the history notes that it is complete only from then on. Nor does it stop a start, a backup or a copy.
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

    private static final int WORLDS_AT_ONCE = 64;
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
    public void start(long afterIndex) {
        if (!policy.isOn()) return;
        try (var _ = Locked.hold(writing)) {
            goneThrough = afterIndex;
            attempt(this::catchUp);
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
            goneThrough = Math.max(goneThrough, index);
            for (var waiting = queue.iterator(); waiting.hasNext(); ) {
                Applied next = waiting.next();
                if (next.index() > index) break;
                // A gap would make up for any other command.
                if (next.command().hasForgetPlayer()) continue;
                waiting.remove();
                queuedBytes.addAndGet(-weight(next.command()));
            }
        }
    }

    /** Returns once the database has every command that was applied before this call. */
    public void catchUp() throws IOException {
        if (policy.isOn()) write(this::drain);
    }

    /** Catches up, and drops what is too old or too much. */
    public void tidy() throws IOException {
        catchUp();
        List<UUID> deleting = new ArrayList<>();
        write(open -> deleting.addAll(open.deleting()));
        for (List<UUID> some : Lists.partition(deleting, WORLDS_AT_ONCE)) {
            if (!thread.isShutdown()) write(open -> dropDeleted(open, some));
        }
        boolean[] more = {true};
        // Bit by bit, so that no query waits long.
        while (more[0] && !thread.isShutdown()) write(open -> more[0] = dropSome(open));
    }

    /**
     * Puts into a folder the {@link #FILE} that goes with the state at an index, which must be applied. Saves and queries go
     * on meanwhile. A node that cannot write its history gives what it has, or nothing, and whoever starts from that notes
     * the gap.
     */
    public void copyInto(Path folder, long index) {
        if (!policy.isOn()) return;
        Path copy = folder.resolve(FILE);
        Long lastChange = lastChangeAt(index);
        // SQLite leaves a copy that has failed empty, and that begins a new history.
        attempt(() -> {
            try (Sql source = Sql.reading(file)) {
                source.copyTo(copy);
            }
            try (Writer cut = Writer.open(copy, clock.millis())) {
                if (lastChange != null) cut.goBackTo(index, lastChange);
            }
        });
    }

    /** As {@link #copyInto(Path, long)}, of some worlds that no later command has changed. */
    public void copyInto(Path folder, long index, Collection<UUID> worlds) {
        if (!policy.isOn()) return;

        attempt(this::catchUp);
        attempt(() ->
                HistoryCopy.extract(new HistoryCopy.Source(file, worlds), folder.resolve(FILE), index, clock.millis()));
    }

    /** Durably has the history of worlds dropped that another group has taken, with its own copy. */
    public void release(Collection<UUID> worlds) {
        if (!policy.isOn()) return;

        attempt(() -> write(open -> {
            open.begin();
            for (UUID world : worlds) open.deleting(world);
            open.commit(open.logIndex());
        }));
    }

    /** Whether a rollback that has not ended undoes this player. */
    boolean isRollingBack(Actor player) {
        return rollbacks.all().stream()
                .anyMatch(plan -> plan.getChanges().getActor().hasPlayer()
                        && plan.getChanges().getActor().getPlayer().equals(player.getPlayer()));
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

    /** The last change of the commands up to an index, or null if that is not known. */
    private @Nullable Long lastChangeAt(long index) {
        try (var _ = Locked.hold(writing)) {
            if (!attempt(this::catchUp) || writer == null || index < markedAfter) return null;
            return marks.higherEntry(index) instanceof Map.Entry<Long, Long> next
                    ? next.getValue()
                    : Long.valueOf(writer.lastChange());
        }
    }

    private void drain(Writer open) throws IOException {
        List<Applied> batch = List.copyOf(queue);
        List<Applied> fresh =
                batch.stream().dropWhile(each -> holds(open, each)).toList();
        long recorded = 0;
        if (!fresh.isEmpty() || goneThrough > open.logIndex()) {
            open.begin();
            if (goneThrough > open.logIndex()) open.noteGap(clock.millis());
            else if (fresh.getFirst().index() <= open.logIndex())
                leaveOtherLog(open, fresh.getFirst().index());
            Map<UUID, Boolean> covered = new HashMap<>();
            for (Applied each : fresh) recorded += take(open, each, covered);
            open.commit(
                    Math.max(goneThrough, fresh.isEmpty() ? 0 : fresh.getLast().index()));
        }
        batch.forEach(_ -> queuedBytes.addAndGet(-weight(queue.remove().command())));
        cells.increment((double) recorded);
        if (forgotten) forgotten = !open.scrub();
    }

    /** A command that is later than all in the database is new to it, whatever its index. */
    private static boolean holds(Writer open, Applied applied) {
        return applied.index() <= open.logIndex() && applied.command().getAtMillis() <= open.lastMillis();
    }

    /**
     * The database went on with commands that this log lacks from an index on, as when the worlds are restored and it is
     * not cut back. Its newest changes never happened here, so no rollback may go by them.
     */
    private void leaveOtherLog(Writer open, long index) throws IOException {
        LOG.warn("The history was ahead of the worlds, so it is complete only from now on");
        open.noteGap(open.lastMillis());
        marks.clear();
        markedAfter = index - 1;
    }

    /** A world that has no name by now is being moved, or its deletion follows. */
    private boolean covers(UUID world) {
        String name = nameOf(world);
        return name == null || name.isEmpty() || policy.covers(name);
    }

    /** Returns the number of cells. {@code covered} spares reading the name of a closed world for each of its saves. */
    private long take(Writer open, Applied applied, Map<UUID, Boolean> covered) throws IOException {
        Command command = applied.command();
        open.advanceTo(command.getAtMillis());
        switch (command.getKindCase()) {
            case COMMIT_SAVE -> {
                CommitSave save = command.getCommitSave();
                if (save.getChunksCount() == 0) return 0;
                marks.put(applied.index(), open.lastChange());
                if (marks.size() > MARKS) markedAfter = marks.pollFirstEntry().getKey();
                return open.record(save, covered.computeIfAbsent(Fields.id(save.getWorld()), this::covers));
            }
            case CREATE_WORLD -> {
                CreateWorld create = command.getCreateWorld();
                if (create.hasReplacing())
                    open.replaced(Fields.id(
                            create.getReplacing().getKept().getSnapshot().getWorld()));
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
    private void dropDeleted(Writer open, List<UUID> worlds) throws IOException {
        List<UUID> gone = worlds.stream().filter(world -> nameOf(world) == null).toList();
        if (gone.isEmpty()) return;

        open.begin();
        for (UUID world : gone) open.deleted(world);
        open.commit(open.logIndex());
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
            if (closed) throw Refusal.overloaded("the server is stopping");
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
            if (!failing.getAndSet(true))
                LOG.error(
                        "The history cannot be written, and may be left with a gap. The worlds do not need it:"
                                + " if {} is damaged, stop the server and move it away",
                        file,
                        e);
            return false;
        }
    }

    private static long weight(Command command) {
        return 500L + command.getSerializedSize();
    }
}
