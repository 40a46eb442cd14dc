package dev.chunkyard.client.internal.replica;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.SaveChannel;
import dev.chunkyard.client.internal.sync.Stored;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Saves and refreshes replicas on its caller's thread, whatever the tick is doing: for a plain loader, and for a chunk
 * that the game does not have yet. A replica is in one batch at a time.
 */
public final class DirectSaver {
    private static final int BATCH_CHUNKS = 128;
    private static final int BATCHES_AT_ONCE = 4;

    /** Fewer chunks are searched for changes sooner than another core could start. */
    private static final int SEARCHED_ALONE = 128;

    private static final Comparator<Replica> BY_PLACE =
            Comparator.comparing(Replica::pos, Comparator.nullsLast(Comparator.naturalOrder()));

    private final SaveChannel saves;
    private final Replicas replicas;
    private final boolean readOnly;
    private final ToLongFunction<@Nullable ChunkPos> fences;

    @GuardedBy("this")
    private final Map<Replica, Batch> inFlight = new HashMap<>();

    /** The batches whose senders gave up. */
    private final Set<Batch> abandoned = ConcurrentHashMap.newKeySet();

    /** {@code fences} gives the token of the claim that an edit there is made under now. Read-only, no edit is ever saved. */
    public DirectSaver(
            SaveChannel saves, Replicas replicas, boolean readOnly, ToLongFunction<@Nullable ChunkPos> fences) {
        this.saves = saves;
        this.replicas = replicas;
        this.readOnly = readOnly;
        this.fences = fences;
    }

    /** The replicas with edits that were sent and never answered. */
    public List<Replica> abandoned() {
        return abandoned.stream()
                .filter(Batch::isInDoubt)
                .flatMap(batch -> batch.replicas().stream())
                .toList();
    }

    /**
     * Saves what changed, in batches side by side, and undoes what is refused. A fault in one batch does not stop the
     * others, and is thrown at the end.
     */
    public void save(List<Replica> all) {
        save(all, List.of());
    }

    /** Also saves replicas that are dear to make. Each is made in its batch's turn, while the server has earlier ones. */
    public void save(List<Replica> made, List<Supplier<Replica>> unmade) {
        List<Supplier<Replica>> all = new ArrayList<>();
        // Capturing looks for changes too, so a lone chunk gains nothing from a search.
        for (Replica replica : made.size() == 1 ? made : changed(made)) all.add(() -> replica);
        all.addAll(unmade);
        Queue<List<Supplier<Replica>>> batches = new ConcurrentLinkedQueue<>(Lists.partition(all, BATCH_CHUNKS));
        List<RuntimeException> failures = Collections.synchronizedList(new ArrayList<>());
        Parallel.run(
                Collections.nCopies(Math.min(BATCHES_AT_ONCE, batches.size()), () -> {
                    for (List<Supplier<Replica>> batch; (batch = batches.poll()) != null; ) {
                        try {
                            saveBatch(batch);
                        } catch (UnavailableException e) {
                            failures.addFirst(e);
                            return;
                        } catch (RuntimeException e) {
                            failures.add(e);
                        }
                    }
                }),
                made.stream().anyMatch(DirectSaver::isLockedByThisThread));
        Parallel.throwFirst(failures);
    }

    /** Fixes what the game has changed so far under today's claims and rollbacks, for a later save. */
    public void capture(Replica replica) {
        Lock lock = replica.tracker().lock().readLock();
        lock.lock();
        try {
            if (!readOnly) replica.capture(stamp(replica));
        } finally {
            lock.unlock();
        }
    }

    /** Makes all that a replica has to save ready to {@link #send}. */
    public void prepare(Replica replica) {
        capture(replica);
        replica.compare();
        if (replica.isWorthStoring() && !readOnly) replica.offer(stamp(replica));
    }

    /** Has the edits that are captured so far answered. */
    public void send(List<Replica> some) {
        while (!some.isEmpty()) {
            List<Replica> busy = new ArrayList<>();
            List<Batch.Entry> entries = new ArrayList<>();
            Batch batch;
            synchronized (this) {
                for (Replica replica : some) {
                    if (inFlight.containsKey(replica)) busy.add(replica);
                    else replica.unanswered().forEach(edit -> entries.add(new Batch.Entry(edit, 0)));
                }
                batch = new Batch(saves, replicas.target(), entries);
                for (Replica replica : batch.replicas()) inFlight.put(replica, batch);
            }
            finish(batch);
            busy.forEach(this::awaitFlight);
            some = busy;
        }
    }

    /** Waits for the replica's save in flight, sending it again if its sender gave up. */
    public void awaitFlight(Replica replica) {
        Batch batch;
        synchronized (this) {
            batch = inFlight.get(replica);
        }
        if (batch != null) finish(batch);
    }

    /** Drops the save in flight of a replica that nobody will use. */
    public synchronized void forget(Replica replica) {
        if (!(inFlight.get(replica) instanceof Batch batch)) return;
        batch.abandon();
        release(batch);
    }

    /** Fetches a chunk, or the tags, and gives the game what differs from them and its own unsaved edits. */
    public void catchUp(Replica replica) {
        if (!(replica.pos() instanceof ChunkPos pos)) {
            awaitFlight(replica);
            replica.replaceTags(replicas.fetchTags());
            adopt(replica);
            return;
        }
        while (true) {
            awaitFlight(replica);
            Stored known = replica.stored();
            Fetched fetched = replicas.fetch(pos);
            if (!replica.replace(fetched, known)) continue;
            adopt(replica);
            replica.caughtUpWith(fetched.rollbacks());
            return;
        }
    }

    /** Neighbours go together, so that the server lights them together. */
    private static List<Replica> changed(List<Replica> all) {
        List<Replica> changed = (all.size() > SEARCHED_ALONE ? all.parallelStream() : all.stream())
                .filter(DirectSaver::mayNeedSaving)
                .collect(Collectors.toCollection(ArrayList::new));
        changed.sort(BY_PLACE);
        return changed;
    }

    /** Another thread would wait for it for ever. */
    private static boolean isLockedByThisThread(Replica replica) {
        return replica.tracker().lock() instanceof ReentrantReadWriteLock lock && lock.isWriteLockedByCurrentThread();
    }

    /** It never waits for a chunk's lock, which the thread that asked for the save may hold. */
    private static boolean mayNeedSaving(Replica replica) {
        Lock lock = replica.tracker().lock().readLock();
        if (replica.isWorthStoring() || replica.isStale() || !lock.tryLock()) return true;
        try {
            return replica.isUnsaved();
        } finally {
            lock.unlock();
        }
    }

    private void saveBatch(List<Supplier<Replica>> members) {
        Set<Replica> batch = new LinkedHashSet<>();
        for (Supplier<Replica> member : members) {
            Replica replica = member.get();
            if (batch.add(replica)) prepare(replica);
        }
        send(List.copyOf(batch));
        for (Replica replica : batch) {
            if (replica.isStale()) catchUp(replica);
            else if (replica.owed() > 0) adopt(replica);
        }
    }

    private Stamp stamp(Replica replica) {
        return new Stamp(fences.applyAsLong(replica.pos()), replica.rollbacks(), null);
    }

    private void finish(Batch batch) {
        try {
            batch.send();
        } catch (RuntimeException e) {
            abandoned.add(batch);
            throw e;
        }
        release(batch);
    }

    private synchronized void release(Batch batch) {
        abandoned.remove(batch);
        batch.replicas().forEach(replica -> inFlight.remove(replica, batch));
    }

    private void adopt(Replica replica) {
        Lock lock = replica.tracker().lock().writeLock();
        lock.lock();
        try {
            capture(replica);
            replica.adopt(Long.MAX_VALUE, () -> true);
        } finally {
            lock.unlock();
        }
        replica.tracker().dropCachedPacket();
    }
}
