package dev.chunkyard.client.internal.replica;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.internal.minestom.Adoption;
import dev.chunkyard.client.internal.minestom.ChunkTracker;
import dev.chunkyard.client.internal.minestom.Conflicts;
import dev.chunkyard.client.internal.minestom.Diff;
import dev.chunkyard.client.internal.minestom.LightUpdate;
import dev.chunkyard.client.internal.minestom.Shown;
import dev.chunkyard.client.internal.minestom.Snapshot;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.Write;
import dev.chunkyard.client.internal.sync.Baseline;
import dev.chunkyard.client.internal.sync.ChunkSync;
import dev.chunkyard.client.internal.sync.OwnEdit;
import dev.chunkyard.client.internal.sync.Stored;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shard's copy of one chunk, or of a world's tags. The game's changes go through three steps: {@link #capture} copies
 * them under the chunk's lock, {@link #compare} turns the copies into edits, and a {@link Batch} has them answered.
 * {@link #adopt} then gives the game what {@link ChunkSync} says that it is owed.
 *
 * <p>The chunk's lock is taken before this object's, and neither is held across a call to the server.
 */
public final class Replica {
    /** Changes that were captured together, on their way to an answer. */
    public final class Pending {
        private final Stamp stamp;
        private @Nullable Snapshot snapshot;
        private volatile @Nullable OwnEdit edit;
        private volatile @Nullable Payload origin;
        private volatile ChunkEdit unstorable = ChunkEdit.NONE;
        private volatile List<Conflict> conflicts = List.of();

        private Pending(@Nullable Snapshot snapshot, Stamp stamp) {
            this.snapshot = snapshot;
            this.stamp = stamp;
        }

        public Replica replica() {
            return Replica.this;
        }

        public Stamp stamp() {
            return stamp;
        }

        /** What was refused so far. */
        public List<Conflict> conflicts() {
            return conflicts;
        }

        /** Whether it has been compared, holds something to save, and has no answer yet. */
        public boolean isUnanswered() {
            return edit != null;
        }

        /** Takes over the very next capture, unless this one has been compared. */
        public boolean absorb(Pending next) {
            synchronized (uncompared) {
                if (snapshot == null || next.snapshot == null || !stamp.equals(next.stamp)) return false;
                int index = uncompared.lastIndexOf(next);
                if (!equals(uncompared.get(index - 1))) return false;
                snapshot = snapshot.then(next.snapshot);
                uncompared.remove(index);
                return true;
            }
        }

        Write write(int group) {
            boolean generated = sync.stored().origin() != Stored.Origin.FOREIGN;
            return new Write(
                    pos,
                    requireNonNull(edit).cells(),
                    origin,
                    generated,
                    stamp.fence(),
                    stamp.rollbacks(),
                    group,
                    stamp.author());
        }
    }

    private static final int MOST_UNCOMPARED = 16;
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

    private final Target target;
    private final @Nullable ChunkPos pos;
    private final ChunkTracker tracker;
    private final ReentrantLock lock = new ReentrantLock();

    /** Under its own monitor, so that a tick never waits for a comparison. */
    private final List<Pending> uncompared = new ArrayList<>(0);

    private final List<Pending> unanswered = new ArrayList<>(0);
    private volatile List<Pending> refused = List.of();
    private volatile Set<String> reservedTags = Set.of();
    private volatile ChunkSync sync;
    private volatile @Nullable LightUpdate owedLight;
    private volatile long lightHash;
    private volatile int rollbacks;
    private volatile boolean stale;

    /** {@code pos} is null for a world's tags. */
    Replica(Target target, @Nullable ChunkPos pos, ChunkTracker tracker, Stored stored, long lightHash, int rollbacks) {
        this.target = target;
        this.pos = pos;
        this.tracker = tracker;
        this.sync = new ChunkSync.Settled(stored);
        this.lightHash = lightHash;
        this.rollbacks = rollbacks;
    }

    /** Null for a world's tags. */
    public @Nullable ChunkPos pos() {
        return pos;
    }

    public ChunkTracker tracker() {
        return tracker;
    }

    public Stored stored() {
        return sync.stored();
    }

    public long lightHash() {
        return lightHash;
    }

    /** How many rollbacks the world had had when the game last got the whole chunk. */
    public int rollbacks() {
        return rollbacks;
    }

    /** Whether an answer has shown that the stored chunk differs in ways that only a fetch can tell. */
    boolean isStale() {
        return stale;
    }

    /** How many steps {@link #adopt} has left. */
    public int owed() {
        return sync.owed().size() + (owedLight == null ? 0 : 1);
    }

    public boolean hasRefusals() {
        return !refused.isEmpty();
    }

    /** Whether the game has changed anything that has no answer, or has yet to hear of a refusal. */
    public boolean isUnsaved() {
        return tracker.hasChanged()
                || locked(() -> {
                    synchronized (uncompared) {
                        return !uncompared.isEmpty() || !unanswered.isEmpty() || hasRefusals();
                    }
                });
    }

    /** Copies what has changed since the last time, if anything. Needs the chunk's lock. */
    @CanIgnoreReturnValue
    public @Nullable Pending capture(Stamp stamp) {
        synchronized (uncompared) {
            if (!(tracker.snapshot() instanceof Snapshot snapshot)) return null;
            uncompared.add(new Pending(snapshot, stamp));
            // Authors who take turns keep captures apart, and an outage would pile up their copies of sections.
            if (uncompared.size() == MOST_UNCOMPARED) Thread.startVirtualThread(this::compare);
            return uncompared.getLast();
        }
    }

    /** Turns all that is captured into edits. A value that cannot be stored is refused here, alone. */
    public void compare() {
        change(() -> {
            while (true) {
                Pending next;
                Snapshot snapshot;
                synchronized (uncompared) {
                    if (uncompared.isEmpty()) return;
                    next = uncompared.removeFirst();
                    snapshot = requireNonNull(next.snapshot);
                    next.snapshot = null;
                }
                // Kept here, since the state may hold it only weakly.
                ChunkData shown = sync.shown();
                Diff diff = Diff.of(
                        pos, shown, snapshot, problem -> LOG.warn("An edit of {} cannot be stored: {}", this, problem));
                if (!diff.edit().isEmpty()) add(next, diff.edit());
                sync = sync.strayed(diff.unstorable());
                next.unstorable = diff.unstorable();
                report(next, diff.conflicts());
                if (!diff.reservedTags().isEmpty())
                    reservedTags = Set.copyOf(Sets.union(reservedTags, diff.reservedTags()));
            }
        });
    }

    /** Has a chunk that the server lacks saved even without an edit, if it is worth that. */
    void offer(Stamp stamp) {
        change(() -> {
            if (unanswered.isEmpty() && isWorthStoring()) add(new Pending(null, stamp), ChunkEdit.NONE);
        });
    }

    boolean isWorthStoring() {
        return stored().origin() == Stored.Origin.GENERATED || stored().origin() == Stored.Origin.FOREIGN;
    }

    /** Oldest first. */
    public List<Pending> unanswered() {
        return locked(() -> List.copyOf(unanswered));
    }

    void answered(Pending pending, Write.Answer answer, Conflict.Reason reason) {
        change(() -> {
            // Such an answer is about content that the world no longer has.
            boolean outdated = stored().followed() && answer.rollbacks() < rollbacks;
            OwnEdit edit = end(pending);
            sync = outdated ? sync.withdrawn(edit) : sync.answered(edit, answer.version(), answer.refused());
            report(pending, Conflicts.of(pos, answer.refused(), reason));
            if (outdated) return;
            boolean merged = answer.outcome() == Write.Outcome.MERGED;
            if (stored().origin() == Stored.Origin.FOREIGN && (answer.existed() || !merged)) return;
            if (pending.origin != null && (merged || answer.existed())) setOrigin(Stored.Origin.SERVER);
            else storeOnlyIfEdited();
            if (pos != null && !stored().followed()) stale |= answer.existed() || answer.rollbacks() > rollbacks;
            rollbacks = Math.min(rollbacks, answer.rollbacks());
        });
    }

    /** The stored chunk has vanished, so the edit must bring what it started from. */
    void missing(Pending pending) {
        change(() -> {
            setOrigin(Stored.Origin.VOID);
            pending.origin = stored().asOrigin();
        });
    }

    /** Gives up on edits, if they have no answer yet. With a reason, the game is told of each cell. */
    public void withdraw(Pending pending, Conflict.@Nullable Reason reason) {
        change(() -> {
            if (!pending.isUnanswered()) return;
            OwnEdit edit = end(pending);
            sync = sync.withdrawn(edit);
            storeOnlyIfEdited();
            if (reason != null) report(pending, Conflicts.of(pos, reversed(edit.cells()), reason));
        });
    }

    /** Takes the newest capture back at once, and changes nothing else in the game's chunk. Needs its write lock. */
    public void undo(Pending newest) {
        change(() -> {
            compare();
            List<ChunkEdit> made =
                    List.of(newest.edit instanceof OwnEdit edit ? edit.cells() : ChunkEdit.NONE, newest.unstorable);
            withdraw(newest, null);
            Adoption adoption = tracker.adopt();
            for (ChunkEdit part : made) {
                adoption.apply(reversed(part));
                sync = sync.strayed(reversed(part));
            }
            adoption.end(null);
        });
    }

    /** Says that a generated chunk is worth storing only once somebody edits it. */
    public void storeOnlyIfEdited() {
        change(() -> {
            if (stored().origin() == Stored.Origin.GENERATED) setOrigin(Stored.Origin.VOID);
        });
    }

    /** Says that the feed brings every commit from here on. */
    public void follow() {
        change(() -> sync = sync.with(stored().following()));
    }

    public void committed(long version, ChunkEdit edit) {
        change(() -> sync = sync.committed(version, edit));
    }

    public void lit(LightUpdate light) {
        change(() -> {
            owedLight = owedLight == null ? light : owedLight.then(light);
            lightHash = light.hash();
        });
    }

    /** Takes in the whole chunk, unless {@code known} is given and is no longer what is known to be stored. */
    @CanIgnoreReturnValue
    @SuppressWarnings("ReferenceEquality")
    public boolean replace(Fetched whole, @Nullable Stored known) {
        Decoded.Finished found = whole.decode(target);
        return locked(() -> {
            if (known != null && known != stored()) return false;
            stale = false;
            // Only new content for the whole world takes a chunk away.
            boolean superseded = whole.rollbacks() > rollbacks && stored().origin() == Stored.Origin.SERVER;
            if (superseded) sync = sync.with(stored().withoutHistory());
            if (superseded && found == null) clear();
            if (found == null) return true;
            sync = sync.replaced(whole.version(), whole.baseline(found.chunk()).knowing(found.chunk()));
            if (found.light() != null
                    && whole.lightHash() != lightHash
                    && tracker.within(found.light(), whole.lightHash()) instanceof LightUpdate light) lit(light);
            return true;
        });
    }

    public void replaceTags(Map<String, Nbt> tags) {
        change(() -> sync = sync.replaced(0, Baseline.ofTags(tags)));
    }

    public void caughtUpWith(int count) {
        rollbacks = count;
    }

    /**
     * Gives the game what it is owed: at least one slice, and more while there is time. Needs the chunk's write lock, under
     * which every change of the game's has been captured. Null if another thread is busy with this replica.
     */
    @CanIgnoreReturnValue
    public @Nullable Shown adopt(long waitNanos, BooleanSupplier hasTime) {
        if (!Uninterruptibles.tryLockUninterruptibly(lock, waitNanos, TimeUnit.NANOSECONDS)) return null;
        try {
            compare();
            Adoption adoption = tracker.adopt();
            while (!sync.owed().isEmpty()) {
                ChunkEdit slice = sync.owed().getFirst();
                sync = sync.adopted();
                adoption.apply(slice);
                if (!hasTime.getAsBoolean()) break;
            }
            LightUpdate light = sync.owed().isEmpty() ? owedLight : null;
            if (light != null) owedLight = null;
            return adoption.end(light);
        } finally {
            lock.unlock();
        }
    }

    /** The edits with conflicts that nobody has taken yet. */
    public List<Pending> takeRefused() {
        if (!hasRefusals()) return List.of();
        return locked(() -> {
            List<Pending> taken = refused;
            refused = List.of();
            return taken;
        });
    }

    /** An error for the tags that were left out since the last call, if any were. */
    public @Nullable RefusedException takeReservedTags() {
        if (reservedTags.isEmpty()) return null;
        return locked(() -> {
            var error = new RefusedException(
                    "The " + this + " was saved without its tags " + new TreeSet<>(reservedTags)
                            + ", whose names are reserved",
                    null);
            reservedTags = Set.of();
            return error;
        });
    }

    private void clear() {
        if (!(tracker.empty() instanceof ChunkData empty)) return;
        sync = sync.replaced(0, Baseline.of(empty));
        setOrigin(Stored.Origin.VOID);
        lit(LightUpdate.ofVoid(target.hasSky(), empty.minSection(), empty.endSection()));
    }

    private void add(Pending pending, ChunkEdit cells) {
        pending.origin = stored().origin() == Stored.Origin.SERVER ? null : stored().asOrigin();
        OwnEdit edit = new OwnEdit(cells, pending.origin);
        pending.edit = edit;
        unanswered.add(pending);
        sync = sync.edited(edit);
    }

    private OwnEdit end(Pending pending) {
        OwnEdit edit = requireNonNull(pending.edit);
        pending.edit = null;
        unanswered.remove(pending);
        return edit;
    }

    private void report(Pending pending, List<Conflict> conflicts) {
        if (conflicts.isEmpty()) return;
        // Whoever took the earlier conflicts of this edit has told of them.
        List<Conflict> untold = refused.contains(pending) ? pending.conflicts : List.of();
        pending.conflicts = Stream.concat(untold.stream(), conflicts.stream()).toList();
        if (untold.isEmpty())
            refused = Stream.concat(refused.stream(), Stream.of(pending)).toList();
    }

    private void setOrigin(Stored.Origin origin) {
        sync = sync.with(stored().from(origin));
    }

    private static ChunkEdit reversed(ChunkEdit edit) {
        ChunkEdit.Builder back = ChunkEdit.builder();
        edit.forEachBlock((cell, before, after) -> back.block(
                cell,
                after,
                before,
                edit.entity(cell).after(),
                edit.entity(cell).before()));
        edit.forEachBiome((cell, before, after) -> back.biome(cell, after, before));
        edit.tags().forEach((key, change) -> back.tag(key, change.after(), change.before()));
        return back.build();
    }

    private void change(Runnable step) {
        lock.lock();
        try {
            step.run();
        } finally {
            lock.unlock();
        }
    }

    private <T> T locked(Supplier<T> step) {
        lock.lock();
        try {
            return step.get();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public String toString() {
        return pos == null ? "the tags of " + target : target.describe(pos);
    }
}
