package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.replica.Replica;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The replicas that owe the game something, in the order in which ticks see to them. */
final class Adoptions {
    private static final class Turn {
        final CompletableFuture<@Nullable Void> done = new CompletableFuture<>();

        /** Edits of ours are to be undone. */
        boolean undo;

        /** Somebody waits for it. */
        boolean awaited;
    }

    private final LinkedHashMap<Replica, Turn> due = new LinkedHashMap<>();
    private long undos;

    /** Call it after any change of a replica. A player's few blocks go before a paste. */
    synchronized void add(Replica replica) {
        if (replica.hasRefusals()) addUndone(replica);
        else if (replica.owed() > 2) due.putIfAbsent(replica, new Turn());
        else if (replica.owed() > 0 && !due.containsKey(replica)) due.putFirst(replica, new Turn());
    }

    synchronized void addUndone(Replica replica) {
        Turn turn = Objects.requireNonNullElseGet(due.get(replica), Turn::new);
        turn.undo = true;
        due.putFirst(replica, turn);
        undos++;
    }

    /** Completes once the game has all that it is owed now, or only once refused edits are undone and reported. */
    synchronized CompletableFuture<Void> whenShown(boolean everything) {
        List<Turn> turns =
                due.values().stream().filter(turn -> everything || turn.undo).toList();
        turns.forEach(turn -> turn.awaited = true);
        return CompletableFuture.allOf(turns.stream().map(turn -> turn.done).toArray(CompletableFuture<?>[]::new));
    }

    /** A number that stays the same only while no edit is refused. Negative while one has yet to be undone. */
    synchronized long undos() {
        return due.values().stream().anyMatch(turn -> turn.undo) ? -1 : undos;
    }

    /** Outside a tick's true end, the game's code may be between a read and a write, so only what is needed is shown. */
    synchronized List<Replica> next(boolean early) {
        if (due.isEmpty()) return List.of();
        return due.entrySet().stream()
                .filter(turn -> !early || turn.getValue().undo || turn.getValue().awaited)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Ends a replica's turn, unless more has come meanwhile. */
    void shown(Replica replica) {
        Turn turn;
        synchronized (this) {
            if (replica.owed() > 0 || replica.hasRefusals()) return;
            turn = due.remove(replica);
        }
        if (turn != null) turn.done.complete(null);
    }
}
