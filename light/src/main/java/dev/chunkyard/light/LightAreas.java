package dev.chunkyard.light;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Pending light work. Dirty chunks wait in the order of their deadlines. An area is formed when a worker asks for one:
 * the most urgent chunk merges with the other dirty chunks of its square of 8 by 8, so a large patch splits along those
 * squares and uses every core. Light reaches one chunk beyond a dirty one, so a chunk within two of a running area
 * waits: areas whose rings overlap never run together. Not thread-safe.
 *
 * @param <D> a dimension
 * @param <M> what is noted about a dirty chunk
 */
public final class LightAreas<D, M> {
    private static final int SIDE = 8;

    /** Dirty chunks that one worker has. */
    public static final class Area<D, M> {
        private final D dimension;
        private final Map<ChunkPos, M> marks = new LinkedHashMap<>();
        private int minX = Integer.MAX_VALUE,
                minZ = Integer.MAX_VALUE,
                maxX = Integer.MIN_VALUE,
                maxZ = Integer.MIN_VALUE;

        private Area(D dimension) {
            this.dimension = dimension;
        }

        public D dimension() {
            return dimension;
        }

        public Map<ChunkPos, M> marks() {
            return Collections.unmodifiableMap(marks);
        }

        private void add(ChunkPos pos, M mark) {
            marks.put(pos, mark);
            minX = Math.min(minX, pos.x());
            minZ = Math.min(minZ, pos.z());
            maxX = Math.max(maxX, pos.x());
            maxZ = Math.max(maxZ, pos.z());
        }

        private boolean excludes(Key<D> key) {
            ChunkPos pos = key.pos();
            return dimension.equals(key.dimension())
                    && pos.x() >= minX - 2
                    && pos.x() <= maxX + 2
                    && pos.z() >= minZ - 2
                    && pos.z() <= maxZ + 2;
        }
    }

    private record Key<D>(D dimension, ChunkPos pos) {}

    private final LinkedHashMap<Key<D>, M> waiting = new LinkedHashMap<>();
    private final LinkedHashSet<Key<D>> hurried = new LinkedHashSet<>();
    private final List<Area<D, M>> running = new ArrayList<>();

    public void add(D dimension, ChunkPos pos, M mark) {
        waiting.put(new Key<>(dimension, pos), mark);
    }

    /** The chunk's mark that no worker has yet. */
    public @Nullable M waiting(D dimension, ChunkPos pos) {
        return waiting.get(new Key<>(dimension, pos));
    }

    /** The chunk's mark that a worker has. */
    public @Nullable M running(D dimension, ChunkPos pos) {
        for (Area<D, M> area : running) {
            if (area.dimension.equals(dimension) && area.marks.containsKey(pos)) return area.marks.get(pos);
        }
        return null;
    }

    /** Gives a waiting chunk the earliest deadline, because a load waits for it. */
    public void hurry(D dimension, ChunkPos pos) {
        Key<D> key = new Key<>(dimension, pos);
        M mark = waiting.get(key);
        if (mark == null) return;
        waiting.putFirst(key, mark);
        hurried.addFirst(key);
    }

    /** Lets a waiting chunk pass a long job, because players will see its light. It keeps its deadline. */
    public void favour(D dimension, ChunkPos pos) {
        Key<D> key = new Key<>(dimension, pos);
        if (waiting.containsKey(key)) hurried.add(key);
    }

    /** How many of the waiting chunks are hurried or favoured. */
    public int hurriedCount() {
        return hurried.size();
    }

    public int waitingCount() {
        return waiting.size();
    }

    public boolean isEmpty() {
        return waiting.isEmpty() && running.isEmpty();
    }

    /** Every mark, waiting or running. */
    public List<M> all() {
        List<M> all = new ArrayList<>(waiting.values());
        running.forEach(area -> all.addAll(area.marks.values()));
        return all;
    }

    /** The most urgent area that can run now, or null. */
    public @Nullable Area<D, M> take() {
        return take(nextSquare());
    }

    /** As {@link #take()}, for a hurried or favoured chunk. */
    public @Nullable Area<D, M> takeHurried() {
        return take(nextHurriedSquare());
    }

    private @Nullable Area<D, M> take(@Nullable Key<D> square) {
        if (square == null) return null;
        Area<D, M> area = new Area<>(square.dimension());
        for (Key<D> key : waitingIn(square)) {
            if (!isFree(key)) continue;
            area.add(key.pos(), requireNonNull(waiting.remove(key)));
            hurried.remove(key);
        }
        running.add(area);
        return area;
    }

    /**
     * Nothing new starts beside the most urgent chunk while it is blocked, or busy neighbours could block it in turn for
     * ever. A wholly dirty square is cut up only as a last resort, since each part pays for a ring of its own.
     */
    private @Nullable Key<D> nextSquare() {
        if (waiting.isEmpty()) return null;
        Key<D> first = waiting.sequencedKeySet().getFirst();
        boolean firstBlocked = !isFree(first);
        Set<Key<D>> cutUp = new LinkedHashSet<>();
        for (Key<D> key : waiting.keySet()) {
            if (!isFree(key)) continue;
            Key<D> square = squareOf(key);
            if (firstBlocked && couldBlock(square, first)) continue;
            if (hurried.contains(key)) return square;
            if (cutUp.contains(square)) continue;
            List<Key<D>> dirty = waitingIn(square);
            if (dirty.size() < SIDE * SIDE || dirty.stream().allMatch(this::isFree)) return square;
            cutUp.add(square);
        }
        return cutUp.stream().findFirst().orElse(null);
    }

    /** A chunk that could block the most urgent one lets that go first. */
    private @Nullable Key<D> nextHurriedSquare() {
        for (Key<D> key : hurried) {
            if (!isFree(key)) continue;
            Key<D> first = waiting.sequencedKeySet().getFirst();
            if (!couldBlock(squareOf(key), first)) return squareOf(key);
            if (isFree(first)) return squareOf(first);
        }
        return null;
    }

    /** A square is named by its lowest corner. */
    private Key<D> squareOf(Key<D> key) {
        return new Key<>(
                key.dimension(), new ChunkPos(key.pos().x() & -SIDE, key.pos().z() & -SIDE));
    }

    private boolean couldBlock(Key<D> square, Key<D> key) {
        int dx = key.pos().x() - square.pos().x();
        int dz = key.pos().z() - square.pos().z();
        return square.dimension().equals(key.dimension()) && Math.min(dx, dz) >= -2 && Math.max(dx, dz) < SIDE + 2;
    }

    private List<Key<D>> waitingIn(Key<D> square) {
        List<Key<D>> keys = new ArrayList<>();
        for (int i = 0; i < SIDE * SIDE && keys.size() < waiting.size(); i++) {
            Key<D> key = new Key<>(square.dimension(), square.pos().offset(i % SIDE, i / SIDE));
            if (waiting.containsKey(key)) keys.add(key);
        }
        return keys;
    }

    public void finish(Area<D, M> area) {
        running.remove(area);
    }

    private boolean isFree(Key<D> key) {
        for (Area<D, M> area : running) {
            if (area.excludes(key)) return false;
        }
        return true;
    }
}
