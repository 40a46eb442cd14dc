package dev.chunkyard.client.internal.live;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.claim.Fences;
import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.claim.Leases;
import dev.chunkyard.client.internal.replica.DirectSaver;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.ClaimCalls;
import dev.chunkyard.client.internal.rpc.Feed;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Refusals;
import dev.chunkyard.client.internal.rpc.SaveChannel;
import dev.chunkyard.client.internal.rpc.Target;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wires the parts of one live instance, and takes it through claims and its end. */
public final class LiveWorld implements Leases.Editor, Feed.Listener {
    /** What all live instances of a shard share. */
    public record Shared(Link link, SaveChannel saves, Leases leases, TickBudget budget, Duration idleChunk) {}

    private static final Duration RETRY = Duration.ofSeconds(5);
    private static final Logger LOG = LoggerFactory.getLogger(LiveWorld.class);

    private final Shared shared;
    private final Target target;
    private final boolean readOnly;
    private final Feed feed;
    private final LiveChunks chunks;
    private final RollbackEpoch epoch;
    private final WriteAccess access;
    private final Reports reports;
    private final Sender sender;
    private final TickEnds ticks;
    private final Saves saves;
    private final AtomicEdits atomic;
    private final LiveLoader loader;
    private final BlockWrites writes;
    private final CompletableFuture<@Nullable Void> stopped = new CompletableFuture<>();
    private final Runnable onReplaced;
    private volatile boolean finished;

    /**
     * Fetches the world's tags into the instance.
     *
     * @param onReplaced is run, on a thread of its own, each time that the world is found to have new content
     */
    public LiveWorld(
            Shared shared,
            Replicas replicas,
            boolean readOnly,
            InstanceContainer instance,
            BlockSetter setter,
            Reports.Events events,
            Runnable onReplaced) {
        this.shared = shared;
        this.onReplaced = onReplaced;
        target = replicas.target();
        this.readOnly = readOnly;
        Link link = shared.link();
        Supplier<Fences> claims = () -> shared.leases().fences(target);
        DirectSaver saver = new DirectSaver(
                shared.saves(), replicas, readOnly, pos -> claims.get().token(pos));
        Replica tags = replicas.ofTags(instance.tagHandler());
        saver.catchUp(tags);

        Outbox outbox = new Outbox();
        Adoptions adoptions = new Adoptions();
        feed = new Feed(link, target);
        chunks = new LiveChunks(feed, readOnly);
        epoch = new RollbackEpoch(chunks, adoptions, outbox);
        reports = new Reports(instance, target, link.metrics(), events);
        DeferredBlocks deferred = new DeferredBlocks(instance, setter, link, replicas, reports);
        Authors authors = new Authors();
        Recorder recorder = new Recorder(chunks, tags, outbox, epoch, deferred, claims, authors, readOnly);
        access = new WriteAccess(chunks, recorder::fences, readOnly);
        IdleChunks idle = new IdleChunks(instance, chunks, shared.idleChunk());
        sender = new Sender(link, shared.saves(), target, outbox, adoptions, () -> {
            tags.replaceTags(replicas.fetchTagsFromServer());
            adoptions.add(tags);
        });
        TickEnd end = new TickEnd(
                instance, chunks, recorder, sender, adoptions, epoch, access, idle, reports, shared.budget());
        ticks = new TickEnds(instance, link.patience(), end::run);
        saves = new Saves(chunks, outbox, ticks, sender, adoptions);
        atomic = new AtomicEdits(instance, target, recorder, outbox, adoptions, reports, ticks, saves);
        loader = new LiveLoader(
                instance,
                replicas,
                saver,
                chunks,
                adoptions,
                epoch,
                access,
                idle,
                claims,
                some -> reporting(some).run());
        NamedEdits named = new NamedEdits(instance, chunks, recorder, authors);
        writes = new BlockWrites(
                instance, target, setter, loader, deferred, atomic, named, access, shared.budget(), reports);
    }

    public void start() {
        ticks.start();
        feed.start(this);
    }

    public LiveLoader loader() {
        return loader;
    }

    public BlockWrites writes() {
        return writes;
    }

    /** Runs the instance's own tick. */
    public void tick(Runnable tick) {
        ticks.tick(tick);
    }

    /** Saves everything, and throws the conflicts. With {@code only}, no other chunk is searched for palette writes. */
    public CompletableFuture<Void> save(@Nullable List<Chunk> only) {
        return ticks.async(reporting(
                only == null
                        ? chunks.all()
                        : only.stream().map(chunks::of).filter(Objects::nonNull).toList()));
    }

    public CompletableFuture<Void> atomically(Runnable edits) {
        return readOnly
                ? CompletableFuture.failedFuture(new IllegalStateException(target + " was opened read-only"))
                : atomic.run(edits);
    }

    /** Saves everything. Conflicts are left to events. */
    public void flush() {
        if (!readOnly) saves.save(chunks.all());
    }

    /** Saves for the last time, and raises what came of it, since no tick may follow. */
    public void flushBeforeStopping() {
        try {
            flush();
        } finally {
            reports.dispatch();
        }
    }

    /** Saves what is left of an instance that was unregistered, for as long as that takes, and then lets go of it. */
    public void finish() {
        finished = true;
        feed.stop();
        Thread.startVirtualThread(() -> {
            while (!isSavedForGood()) Uninterruptibles.sleepUninterruptibly(RETRY);
            stop();
        });
    }

    public boolean isFinished() {
        return finished;
    }

    public void stop() {
        feed.stop();
        ticks.stop();
        sender.stop();
        stopped.complete(null);
    }

    public void whenStopped(Runnable action) {
        var _ = stopped.thenRun(action);
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public boolean needsThisThread() {
        return ticks.isHeldByThisThread();
    }

    @Override
    public void changing(Lease lease) {
        chunks.scan(chunks.all());
    }

    @Override
    public void began(Lease lease) {
        saves.save(List.of());
        if (finished) return;
        // The second passes whatever the first has told of rollbacks.
        for (int i = 0; i < 2; i++) awaitFeed();
        sender.flush();
        saves.awaitShown(true);
        while (!epoch.isCaughtUp() && !finished && !stopped.isDone()) {
            awaitFeed();
            ticks.await();
        }
        saves.settle();
    }

    @Override
    public void ended(Lease lease) {
        saves.save(List.of());
    }

    @Override
    public void lost(Lease lease) {
        access.changed();
        reports.lost(lease);
    }

    @Override
    public void changed(List<ClaimCalls.Listed> claims, int rollbacks, boolean tags) {
        access.listed(claims);
        shared.leases().checkSoonIfMissing(target, claims);
        epoch.hear(rollbacks);
        if (tags) sender.tagsChanged();
    }

    @Override
    public void replaced() {
        Thread.startVirtualThread(onReplaced);
    }

    @Override
    public void gone(boolean gone) {
        access.setGone(gone);
        if (gone) reports.gone();
    }

    private Runnable reporting(Collection<LiveChunk> searched) {
        return readOnly
                ? () -> {}
                : reports.reporting(() -> {
                    saves.save(searched);
                    if (access.isGone())
                        throw new RefusedException("Could not save " + target + ": it was deleted or renamed", null);
                });
    }

    private void awaitFeed() {
        if (!Waits.isDoneWithin(chunks.sync(), shared.link().patience().toNanos()))
            throw new UnavailableException(
                    "Could not bring the instance of " + target + " up to date: its feed is down", null);
    }

    /** True also if that can never be. The sender logs why it is not. */
    private boolean isSavedForGood() {
        try {
            flushBeforeStopping();
            return true;
        } catch (RuntimeException e) {
            boolean hopeless = Refusals.isGone(e) || shared.link().isClosed();
            if (Refusals.isGone(e)) LOG.error("The last edits of {} are lost: {}", target, e.getMessage());
            return hopeless;
        }
    }
}
