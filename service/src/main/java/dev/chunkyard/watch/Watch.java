package dev.chunkyard.watch;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * One shard's view of a dimension: the chunks that it has, and what it has not been told yet. That backlog is bounded.
 * Past the bound a chunk's news is dropped for a note to send the chunk whole, as it is when its turn comes.
 */
public final class Watch implements Feed.Subscriber, AutoCloseable {
    public static final int MAX_CHUNKS = 262_144;

    private static final int BACKLOG_BYTES = 4 << 20;
    private static final int MESSAGE_BYTES = 256 << 10;
    private static final int MESSAGE_CHUNKS = 256;

    /** The untold news of one chunk. */
    private static final class Backlog {
        final List<FeedUpdate.Edit> edits = new ArrayList<>();
        final Set<Integer> skySections = new TreeSet<>();
        final Set<Integer> blockSections = new TreeSet<>();

        @Nullable
        ChunkLight light;
        /** If set, all else is moot: the chunk is sent whole unless it is this. */
        @Nullable
        Verdict shardHas;

        long bytes;

        /** Backlogs are told in this order. */
        final long turn;

        Backlog(long turn) {
            this.turn = turn;
        }
    }

    /** It is passed once every backlog up to {@code turn} is told. */
    private record Barrier(long number, long turn) {}

    private final Dimension dimension;
    private final Workers.Account account;
    private final Feed feed;
    private final Loads loads;
    private final Claims claims;
    private final Semaphore wakeUp = new Semaphore(0);

    @GuardedBy("this")
    private final Set<ChunkPos> chunks = new HashSet<>();

    @GuardedBy("this")
    private final LinkedHashMap<ChunkPos, Backlog> backlogs = new LinkedHashMap<>();

    @GuardedBy("this")
    private long backlogBytes;

    @GuardedBy("this")
    private boolean worldChanged = true;

    @GuardedBy("this")
    private boolean tagsChanged = true;

    @GuardedBy("this")
    private long turns;

    /** The oldest that waits, so that a stream of later ones cannot put it off, and the newest. */
    @GuardedBy("this")
    private final Deque<Barrier> barriers = new ArrayDeque<>();

    private volatile boolean closed;

    /** Starts following a dimension. Keep its world borrowed until the watch is closed. */
    public static Watch open(Dimension dimension, Workers.Account account, Feed feed, Loads loads, Claims claims) {
        Watch watch = new Watch(dimension, account, feed, loads, claims);
        feed.add(watch);
        return watch;
    }

    private Watch(Dimension dimension, Workers.Account account, Feed feed, Loads loads, Claims claims) {
        this.dimension = dimension;
        this.account = account;
        this.feed = feed;
        this.loads = loads;
        this.claims = claims;
    }

    @Override
    public Dimension dimension() {
        return dimension;
    }

    /** Starts following a chunk of which the shard has this version and light: both 0 if it is absent. */
    public synchronized void add(ChunkPos pos, long version, long lightHash) {
        if (chunks.size() >= MAX_CHUNKS)
            throw Refusal.invalid("one watch may follow at most " + MAX_CHUNKS + " chunks");
        chunks.add(pos);
        replace(
                pos,
                version == 0 && lightHash == 0
                        ? Verdict.ABSENT
                        : new Verdict.Lit(version, dimension.world().salted(lightHash), null));
    }

    public synchronized void remove(ChunkPos pos) {
        chunks.remove(pos);
        if (backlogs.remove(pos) instanceof Backlog dropped) backlogBytes -= dropped.bytes;
    }

    /** Has {@code number} told once all that is due now has been. */
    public synchronized void barrier(long number) {
        if (barriers.size() > 1) barriers.removeLast();
        barriers.add(new Barrier(number, turns));
        wakeUp.release();
    }

    /** Waits for news, and returns some. Empty once the watch is closed. One caller at a time. */
    public List<FeedUpdate> next() throws IOException {
        List<FeedUpdate> news = new ArrayList<>();
        while (!closed) {
            wakeUp.drainPermits();
            dimension.world().checkPresent();
            // Read first: news of the world from before a barrier must not come after it.
            List<Barrier> waiting = waitingBarriers();
            if (takeWorldNews() instanceof Boolean tags) {
                news.add(new FeedUpdate.OfWorld(
                        claims.list(dimension.world().ref()), dimension.world().rollbacks(), tags));
            }
            long bytes = 0;
            for (int i = 0;
                    i < MESSAGE_CHUNKS
                            && bytes < MESSAGE_BYTES
                            && takeBacklog() instanceof Map.Entry<ChunkPos, Backlog> next;
                    i++) {
                bytes += tell(next.getKey(), next.getValue(), news);
            }
            if (takePassed(waiting) instanceof Barrier passed) news.add(new FeedUpdate.Barrier(passed.number()));
            if (!news.isEmpty()) break;
            if (isIdle()) wakeUp.acquireUninterruptibly();
        }
        feed.countUpdates(news.size());
        return news;
    }

    /** Adds a chunk's news, and returns about how many bytes they take. */
    private long tell(ChunkPos pos, Backlog backlog, List<FeedUpdate> news) throws IOException {
        if (backlog.shardHas == null) {
            news.addAll(backlog.edits);
            if (backlog.light != null)
                news.add(new FeedUpdate.Light(pos, backlog.light, backlog.skySections, backlog.blockSections));
            return backlog.bytes;
        }
        Verdict now = loads.settledVerdict(account, dimension, pos);
        if (backlog.shardHas.equals(
                now instanceof Verdict.Lit lit ? new Verdict.Lit(lit.version(), lit.lightHash(), null) : now)) {
            dimension.world().checkPresent();
            return 0;
        }
        Loaded chunk = loads.load(account, dimension, List.of(pos)).getFirst();
        if (chunk instanceof Loaded.Unavailable(String cause)) throw new IOException(cause);
        news.add(new FeedUpdate.Whole(pos, chunk));
        return chunk instanceof Loaded.Found found ? found.bytes() : 0;
    }

    @Override
    public synchronized void sendWhole(ChunkPos pos) {
        // No settled chunk is unlit, so it will differ from this.
        if (chunks.contains(pos)) replace(pos, Verdict.UNLIT);
    }

    @Override
    public synchronized void sendEdit(ChunkPos pos, long version, byte[] edit) {
        if (grow(pos, edit.length + 64) instanceof Backlog backlog)
            backlog.edits.add(new FeedUpdate.Edit(pos, version, edit));
    }

    @Override
    public synchronized void sendLight(ChunkPos pos, @Nullable ChunkLight before, ChunkLight after) {
        if (!chunks.contains(pos)) return;
        boolean counted = backlogs.get(pos) instanceof Backlog held && held.light != null;
        if (!(grow(pos, counted ? 0 : after.heapBytes()) instanceof Backlog backlog)) return;
        backlog.light = after;
        for (int y = after.minSection(); y < after.endSection(); y++) {
            if (before == null || !Arrays.equals(before.sky(y), after.sky(y))) backlog.skySections.add(y);
            if (before == null || !Arrays.equals(before.block(y), after.block(y))) backlog.blockSections.add(y);
        }
    }

    @Override
    public synchronized void sendWorld(boolean tags) {
        worldChanged = true;
        tagsChanged |= tags;
        wakeUp.release();
    }

    /** The backlog to add {@code bytes} of news to, or null if the news is not wanted or will be in the whole chunk. */
    @GuardedBy("this")
    private @Nullable Backlog grow(ChunkPos pos, long bytes) {
        if (!chunks.contains(pos)) return null;
        Backlog backlog = backlogs.computeIfAbsent(pos, _ -> new Backlog(++turns));
        if (backlog.shardHas != null) return null;
        if (backlogBytes + bytes > BACKLOG_BYTES) {
            feed.countOverflow();
            sendWhole(pos);
            return null;
        }
        backlog.bytes += bytes;
        backlogBytes += bytes;
        wakeUp.release();
        return backlog;
    }

    @GuardedBy("this")
    private void replace(ChunkPos pos, Verdict shardHas) {
        Backlog backlog = new Backlog(backlogs.get(pos) instanceof Backlog held ? held.turn : ++turns);
        backlog.shardHas = shardHas;
        if (backlogs.put(pos, backlog) instanceof Backlog dropped) backlogBytes -= dropped.bytes;
        wakeUp.release();
    }

    /** Whether the tags changed, or null if there is no news of the world. */
    private synchronized @Nullable Boolean takeWorldNews() {
        if (!worldChanged) return null;
        boolean tags = tagsChanged;
        worldChanged = false;
        tagsChanged = false;
        return tags;
    }

    private synchronized Map.@Nullable Entry<ChunkPos, Backlog> takeBacklog() {
        var first = backlogs.pollFirstEntry();
        if (first != null) backlogBytes -= first.getValue().bytes;
        return first;
    }

    private synchronized List<Barrier> waitingBarriers() {
        return List.copyOf(barriers);
    }

    /** The latest of these barriers that no backlog holds up. */
    private synchronized @Nullable Barrier takePassed(List<Barrier> waiting) {
        long next = backlogs.isEmpty() ? Long.MAX_VALUE : backlogs.firstEntry().getValue().turn;
        Barrier passed = null;
        for (Barrier barrier : waiting) {
            if (barrier.turn() >= next) break;
            barriers.remove(barrier);
            passed = barrier;
        }
        return passed;
    }

    private synchronized boolean isIdle() {
        return backlogs.isEmpty() && barriers.isEmpty() && !worldChanged && !closed;
    }

    @Override
    public void close() {
        closed = true;
        feed.remove(this);
        wakeUp.release();
    }
}
