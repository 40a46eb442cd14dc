package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.replica.Replica;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The captured edits of a live instance, tick by tick, from which only whole ticks are sent. */
final class Outbox {
    /** How the edits of a step stand together. */
    enum Kind {
        /** Each cell is judged alone. */
        PLAIN,
        /** All are stored or none, since they may build on edits that a rollback voids. */
        DOUBTFUL,
        /** All are stored or none, as the game asked. */
        ATOMIC
    }

    /** Edits that were captured together, or with nothing between them that must keep them apart. */
    static final class Step {
        final Kind kind;
        final List<Replica.Pending> edits = new ArrayList<>();
        final CompletableFuture<@Nullable Void> answered = new CompletableFuture<>();
        private final Map<Replica, Replica.Pending> newest = new HashMap<>();

        Step(Kind kind, List<Replica.Pending> edits) {
            this.kind = kind;
            edits.forEach(this::add);
        }

        private void add(Replica.Pending edit) {
            if (newest.get(edit.replica()) instanceof Replica.Pending earlier && earlier.absorb(edit)) return;
            edits.add(edit);
            newest.put(edit.replica(), edit);
        }

        private boolean joinsNewest(Replica.Pending edit) {
            return newest.get(edit.replica()) instanceof Replica.Pending earlier
                    && earlier.stamp().equals(edit.stamp());
        }

        /** Whether the two are small enough together, and were made under the same claims and rollbacks. */
        private boolean takes(Step later) {
            return kind == later.kind
                    && kind != Kind.ATOMIC
                    && edits.getLast().stamp().rollbacks()
                            == later.edits.getFirst().stamp().rollbacks()
                    && edits.size()
                                    + later.edits.stream()
                                            .filter(edit -> !joinsNewest(edit))
                                            .count()
                            <= Math.max(edits.size(), MERGED_CHUNKS);
        }
    }

    /** One tick's steps, or those of several, up to the one with this number. */
    record Ticks(long number, List<Step> steps) {
        int size() {
            return steps.stream().mapToInt(step -> step.edits.size()).sum();
        }
    }

    /** Ticks that wait are merged up to this size, which keeps an outage's heap in bounds and fits any batch. */
    private static final int MERGED_CHUNKS = 256;

    private final List<Step> open = new ArrayList<>();
    private final Deque<Ticks> sealed = new ArrayDeque<>();
    private long lastSealed;
    private volatile long lastAnswered;

    synchronized void add(Step step) {
        if (step.edits.isEmpty()) step.answered.complete(null);
        else append(open, step);
    }

    /** Ends a tick. */
    synchronized void seal() {
        if (open.isEmpty()) return;
        List<Step> steps = new ArrayList<>(open);
        open.clear();
        if (steps.size() == 1
                && sealed.peekLast() instanceof Ticks last
                && last.steps().getLast().takes(steps.getFirst())) {
            append(sealed.removeLast().steps(), steps.getFirst());
            steps = last.steps();
        }
        sealed.add(new Ticks(++lastSealed, steps));
    }

    /** The oldest whole ticks, as many as make a modest batch. */
    synchronized @Nullable Ticks take() {
        Ticks taken = sealed.poll();
        for (int size = taken == null ? 0 : taken.size();
                taken != null && sealed.peek() instanceof Ticks next && (size += next.size()) <= MERGED_CHUNKS; ) {
            taken.steps().addAll(sealed.remove().steps());
            taken = new Ticks(next.number(), taken.steps());
        }
        return taken;
    }

    void answered(Ticks ticks) {
        lastAnswered = ticks.number();
    }

    synchronized long lastSealed() {
        return lastSealed;
    }

    /** The number of the tick that holds, or will hold, the newest edit. */
    synchronized long newest() {
        return lastSealed + (open.isEmpty() ? 0 : 1);
    }

    boolean isAnswered(long tick) {
        return lastAnswered >= tick;
    }

    /** Those that nobody has taken. */
    synchronized List<Step> steps() {
        return Stream.concat(sealed.stream().flatMap(ticks -> ticks.steps().stream()), open.stream())
                .toList();
    }

    private static void append(List<Step> steps, Step step) {
        if (!steps.isEmpty() && steps.getLast().takes(step)) step.edits.forEach(steps.getLast()::add);
        else steps.add(step);
    }
}
