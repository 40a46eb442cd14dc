package dev.chunkyard.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Payload;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.SavedChunk;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import net.minestom.server.instance.Chunk;
import org.jspecify.annotations.Nullable;

/**
 * What the shard knows of one chunk object: the baseline that its edits start from, and its one save in flight.
 *
 * <p>The baseline moves in two ways. An answered save moves it to the values that were sent, never to the live chunk,
 * which may have changed again. Stored values move it, and the live chunk with it, in every cell without an unsaved edit.
 * Those may be older than a save of our own that is already answered, so the cells of such saves are masked until the
 * feed has caught up with them.
 *
 * <p>The chunk's lock is taken before this object's monitor, and neither is held across a call to the server. The chunk
 * is passed in and never kept, so that this can live in a weak map beside it.
 */
final class Tracked {
    /** Where the baseline came from. */
    enum Origin {
        /** The server. */
        STORED,
        /** A generator. It is stored even if nobody edits it. */
        GENERATED,
        /** Nowhere: the chunk was absent and began empty, or as a failed generator left it. */
        VOID,
        /** The chunk itself, which this loader did not load. It may be stored only where nothing is. */
        FOREIGN
    }

    /** A save that is ready to go, unless the baseline moves first. */
    record Draft(
            Tracked tracked,
            Chunk chunk,
            long revision,
            ChunkEdit edit,
            Fingerprint print,
            ChunkChange change,
            Set<String> reservedTags) {}

    /** A draft on its way. Whoever needs the chunk next may settle it. */
    static final class Flight {
        final Draft draft;
        final SaveChannel.Request request;
        final int index;
        final Save.Listener sender;
        /** Set once its sender has given up, so that whoever settles it hears of its conflicts. */
        volatile boolean abandoned;

        Flight(Draft draft, SaveChannel.Request request, int index, Save.Listener sender) {
            this.draft = draft;
            this.request = request;
            this.index = index;
            this.sender = sender;
        }
    }

    private record OwnSave(long version, ChunkEdit edit) {}

    private static final int OWN_SAVES = 256;

    private final ChunkPos pos;
    private final Biomes biomes;
    private final List<OwnSave> ownSaves = new ArrayList<>(0);
    private Origin origin;
    private Baseline baseline;
    private Fingerprint seen;
    private @Nullable Flight flight;
    /** Counts the moves of the baseline. */
    private long revision;
    /** Every commit up to this version is in the baseline, but for spared cells. */
    private long version;
    /** Stored values older than this are of no use: the masks for them are gone. */
    private long oldestUsable;

    private int rollbacks;
    /** Whether a draft may still be launched. Should the game take its edit back, the next save must void it. */
    private boolean drafted;

    private volatile long savedNanos = System.nanoTime();
    private boolean followed;
    private boolean spared;
    private boolean behind;

    Tracked(ChunkPos pos, Origin origin, Payload bytes, Fingerprint seen, long version, int rollbacks, Biomes biomes) {
        this.pos = pos;
        this.origin = origin;
        this.baseline = new Baseline(pos, bytes);
        this.seen = seen;
        this.version = version;
        this.rollbacks = rollbacks;
        this.biomes = biomes;
    }

    ChunkPos pos() {
        return pos;
    }

    synchronized Origin origin() {
        return origin;
    }

    synchronized @Nullable Flight flight() {
        return flight;
    }

    synchronized long version() {
        return version;
    }

    /** When a save of the chunk was last answered, or else when it was loaded. */
    long savedNanos() {
        return savedNanos;
    }

    synchronized long revision() {
        return revision;
    }

    synchronized ChunkData stored() {
        return baseline.chunk();
    }

    /** Says that the feed brings every commit to this chunk. */
    synchronized void follow() {
        followed = true;
    }

    /** Whether the baseline is known to differ from the stored chunk in a way that only the whole chunk can mend. */
    synchronized boolean isBehind() {
        return behind;
    }

    /** Whether anything may need saving. Cheap. */
    boolean mayHaveChanged(Chunk chunk) {
        chunk.lockReadLock();
        try {
            synchronized (this) {
                return flight != null
                        || drafted
                        || spared
                        || behind
                        || origin == Origin.GENERATED
                        || origin == Origin.FOREIGN
                        || !seen.matches(Fingerprint.of(chunk));
            }
        } finally {
            chunk.unlockReadLock();
        }
    }

    /** Says that the chunk held no unsaved edit at some time after the shard had heard of this many rollbacks. */
    synchronized void noteRollbacks(int known) {
        rollbacks = Math.max(rollbacks, known);
    }

    /** What there is to save, if anything. With a save in flight the draft is void, and {@link #launch} says so. */
    @Nullable
    Draft draft(Chunk chunk, long fence) {
        chunk.lockReadLock();
        try {
            synchronized (this) {
                Fingerprint live = Fingerprint.of(chunk);
                if (flight != null)
                    return new Draft(this, chunk, -1, ChunkEdit.NONE, live, ChunkChange.getDefaultInstance(), Set.of());
                ChunkEdit edit =
                        seen.matches(live) ? ChunkEdit.NONE : Diff.of(chunk, baseline.chunk(), seen, live, biomes);
                Set<String> reserved = new TreeSet<>(Tags.changedKeys(seen.tags(), live.tags()));
                reserved.retainAll(ChunkData.RESERVED_KEYS);
                if (edit.isEmpty() && reserved.isEmpty() && (origin == Origin.STORED || origin == Origin.VOID)) {
                    if (drafted || !seen.matches(live)) revision++;
                    drafted = false;
                    seen = live;
                    // An edit that spared a cell was taken back, so no conflict will bring the stored value.
                    behind |= spared;
                    spared = false;
                    return null;
                }
                drafted = true;
                return new Draft(this, chunk, revision, edit, live, change(edit, fence), reserved);
            }
        } finally {
            chunk.unlockReadLock();
        }
    }

    /** Makes a draft the save in flight. Null if it is out of date. */
    synchronized @Nullable Flight launch(Draft draft, SaveChannel.Request request, int index, Save.Listener sender) {
        if (flight != null || draft.revision() != revision) return null;
        flight = new Flight(draft, request, index, sender);
        return flight;
    }

    /** Ends a flight that the server refused whole. Its edits are pending again. */
    synchronized void recall(Flight refused) {
        if (refused.equals(flight)) flight = null;
    }

    /** Takes in a flight's answer, unless that is done. Its conflicts are reported before anyone can see it ended. */
    void settle(Flight answered, SavedChunk answer, int serverRollbacks, Save.Listener settler) {
        Chunk chunk = answered.draft.chunk();
        boolean adopting = !answer.getRefused().isEmpty();
        if (adopting) chunk.lockWriteLock();
        try {
            synchronized (this) {
                if (!answered.equals(flight)) return;
                flight = null;
                drafted = false;
                savedNanos = System.nanoTime();
                revision++;
                if (answer.getOutcome() == SavedChunk.Outcome.MISSING) origin = Origin.GENERATED;
                else if (answer.getOutcome() != SavedChunk.Outcome.FAILED)
                    advance(answered.draft, answer, serverRollbacks, answered.abandoned ? settler : answered.sender);
            }
        } finally {
            if (adopting) chunk.unlockWriteLock();
        }
    }

    /** Says that a generated chunk is worth storing only once somebody edits it. */
    synchronized void storeOnlyIfEdited() {
        if (origin == Origin.GENERATED) origin = Origin.VOID;
    }

    /** Says that a foreign chunk was found to equal the stored one. */
    synchronized void confirmStored() {
        origin = Origin.STORED;
    }

    /** Applies a committed edit. Null if it must wait for a save in flight. Needs the chunk's write lock. */
    synchronized @Nullable Shown adoptEdit(Chunk chunk, long editVersion, ChunkEdit edit, boolean sparing) {
        if (flight != null) return null;
        if (editVersion <= version) return Shown.NOTHING;
        if (editVersion < oldestUsable) {
            behind = true;
            return Shown.NOTHING;
        }
        return adopt(chunk, editVersion, edit, sparing);
    }

    /** Applies a whole stored chunk. Null if it must wait for a save in flight. Needs the chunk's write lock. */
    synchronized @Nullable Shown adoptWhole(Chunk chunk, ChunkData whole, boolean sparing) {
        if (flight != null) return null;
        behind = whole.version() < oldestUsable;
        if (behind || whole.version() < version) return Shown.NOTHING;
        origin = Origin.STORED;
        spared = false;
        return adopt(chunk, whole.version(), ChunkEdit.between(baseline.chunk(), whole), sparing);
    }

    /** Says that the server has no such chunk, so there is nothing to catch up with. */
    synchronized void confirmAbsent() {
        behind = false;
    }

    /** Says that the stored chunk has no version. If ours has one, the game or an editor has rewritten it since. */
    synchronized void forgetVersions() {
        if (version != 0) trustIfUnmoved(revision, 0);
    }

    /**
     * A chunk that was fetched while the baseline stood still is the latest. If its version is lower than ours all the
     * same, the server's files were put back to an earlier state.
     */
    synchronized void trustIfUnmoved(long revisionBefore, long fetchedVersion) {
        if (revision != revisionBefore || flight != null || fetchedVersion >= Math.max(version, oldestUsable)) return;
        version = 0;
        oldestUsable = 0;
        ownSaves.clear();
    }

    private ChunkChange change(ChunkEdit edit, long fence) {
        ChunkChange.Builder change = ChunkChange.newBuilder()
                .setX(pos.x())
                .setZ(pos.z())
                .setFence(fence)
                .setRollbacks(rollbacks);
        if (!edit.isEmpty()) change.setEdit(UnsafeByteOperations.unsafeWrap(EditCodec.encode(edit)));
        if (origin != Origin.STORED) {
            Payload bytes = baseline.bytes();
            change.setGenerated(origin != Origin.FOREIGN)
                    .getOriginBuilder()
                    .setCompression(bytes.compression().id())
                    .setData(UnsafeByteOperations.unsafeWrap(bytes.bytes()));
        }
        return change.build();
    }

    private void advance(Draft draft, SavedChunk answer, int serverRollbacks, Save.Listener listener) {
        boolean merged = answer.getOutcome() == SavedChunk.Outcome.MERGED;
        baseline.advance(draft.edit());
        seen = draft.print();
        if (!answer.getRefused().isEmpty()) {
            ChunkEdit refused = EditCodec.decode(answer.getRefused().toByteArray());
            show(draft.chunk(), refused, true);
            listener.refused(Conflicts.of(pos, refused, answer.getOutcome()));
        }
        if (origin == Origin.FOREIGN && (answer.getExisted() || !merged)) return;
        if (merged || answer.getExisted()) origin = Origin.STORED;
        else if (origin == Origin.GENERATED) origin = Origin.VOID;
        behind |= answer.getExisted() || (!followed && serverRollbacks > rollbacks);
        if (followed || rollbacks > serverRollbacks) rollbacks = serverRollbacks;
        if (followed && ownSaves.size() < OWN_SAVES) {
            if (answer.getVersion() > version) ownSaves.add(new OwnSave(answer.getVersion(), draft.edit()));
        } else {
            ownSaves.clear();
            oldestUsable = answer.getVersion();
        }
    }

    private Shown adopt(Chunk chunk, long newVersion, ChunkEdit edit, boolean sparing) {
        for (OwnSave own : ownSaves) {
            if (own.version() < newVersion) continue;
            edit = edit.filter(
                    cell -> !own.edit().hasBlock(cell),
                    cell -> !own.edit().hasBiome(cell),
                    key -> !own.edit().tags().containsKey(key));
        }
        ownSaves.removeIf(own -> own.version() <= newVersion);
        version = newVersion;
        revision++;
        return edit.isEmpty() ? Shown.NOTHING : show(chunk, edit, sparing);
    }

    @CanIgnoreReturnValue
    private Shown show(Chunk chunk, ChunkEdit edit, boolean sparing) {
        Adoption adoption = new Adoption(chunk, baseline.chunk(), seen, biomes, sparing);
        baseline.advance(adoption.apply(edit));
        seen = adoption.seen();
        spared |= adoption.sparedAny();
        adoption.shown().send(chunk);
        return adoption.shown();
    }
}
