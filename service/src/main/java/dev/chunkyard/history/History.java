package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChangesSince;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.WorldRef;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers questions about the past. Each answer holds every save that this node had applied when it was asked. */
public final class History {
    /**
     * Some changes, newest first.
     *
     * @param next where the following page starts, or empty at the end. A page may be short, or empty, and not the last.
     * @param completeSinceMillis older changes may be missing; 0 if none is
     */
    public record Page(List<BlockChange> changes, String next, long completeSinceMillis) {}

    /** One actor's share of some changes. */
    public record Share(Actor actor, long placed, long broken, long altered) {
        public long total() {
            return placed + broken + altered;
        }
    }

    /** The largest shares first. It is {@code partial} if it counts only the newest changes. */
    public record Summary(List<Share> shares, boolean partial) {}

    /** Cells of a row before this one, from its top, have been shown. */
    private record Cursor(long row, int shown) {
        static final Cursor START = new Cursor(Long.MAX_VALUE, 0);
    }

    private interface Taker {
        /** Is shown the changes of one row that match. False to stop. */
        boolean take(long row, List<BlockChange> changes);
    }

    /** How much one call reads, where a cell costs 1. That is about a second's worth. */
    private static final long BUDGET = 20_000_000;

    private static final long ROW_COST = 100;
    private static final long ENTITY_BYTES_A_CELL = 16;

    /** A page ends once its block entities take this much, since one may take megabytes. */
    private static final long PAGE_ENTITY_BYTES = 8 << 20;

    private static final Pattern PLAYER_ID =
            Pattern.compile("player:(\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12})");
    private static final Pattern CURSOR = Pattern.compile("(\\d{1,18})\\.(\\d{1,4})");

    private final Path file;
    private final HistoryPolicy policy;
    private final Indexer indexer;
    private final Proposer proposer;

    public History(Path file, HistoryPolicy policy, Indexer indexer, Proposer proposer) {
        this.file = file;
        this.policy = policy;
        this.indexer = indexer;
        this.proposer = proposer;
    }

    public boolean covers(String world) {
        return policy.covers(world);
    }

    /** {@code after} is an earlier page's {@code next}, or empty. */
    public Page page(HistoryQuery query, String after, int limit) throws IOException {
        Cursor from = cursor(after);
        List<BlockChange> found = new ArrayList<>();
        Cursor[] next = {from};
        long[] room = {PAGE_ENTITY_BYTES};
        try (Reader reader = read(query.world())) {
            boolean ended = scan(reader, query, from.row(), (row, changes) -> {
                int end = row == from.row() ? Math.min(from.shown(), changes.size()) : 0;
                for (; end < changes.size() && found.size() < limit && room[0] > 0; end++) {
                    found.add(changes.get(end));
                    room[0] -= bytes(changes.get(end).entity());
                }
                next[0] = new Cursor(row, end);
                return end == changes.size();
            });
            return new Page(
                    found,
                    ended ? "" : next[0].row() + "." + next[0].shown(),
                    reader.completeSince(query.world().id()));
        }
    }

    public Summary summary(HistoryQuery query) throws IOException {
        Map<Actor, long[]> counts = new HashMap<>();
        try (Reader reader = read(query.world())) {
            boolean ended = scan(reader, query, Long.MAX_VALUE, (_, changes) -> {
                if (changes.isEmpty()) return true;
                long[] count = counts.computeIfAbsent(changes.getFirst().actor(), _ -> new long[3]);
                for (BlockChange change : changes)
                    count[
                            change.before().name().equals(change.after().name())
                                    ? 2
                                    : change.after().isAir() ? 1 : 0]++;
                return true;
            });
            return new Summary(
                    counts.entrySet().stream()
                            .map(each -> new Share(
                                    each.getKey(), each.getValue()[0], each.getValue()[1], each.getValue()[2]))
                            .sorted(Comparator.comparingLong(Share::total)
                                    .reversed()
                                    .thenComparing(share -> Actors.selector(share.actor())))
                            .toList(),
                    !ended);
        }
    }

    /** From when on no change of the world is missing, or 0. */
    public long completeSince(WorldRef world) throws IOException {
        try (Reader reader = read(world)) {
            return reader.completeSince(world.id());
        }
    }

    /** Refuses a text that means nobody who has changed the world. */
    public Actor actor(WorldRef world, String text) throws IOException {
        try (Reader reader = read(world)) {
            if (Actors.find(reader, world.id(), text) instanceof Actor actor) return actor;
            throw Refusal.notFound(
                    "the history of world " + Names.quote(world.name()) + " holds nothing by " + Names.quote(text));
        }
    }

    /** Whether the history has all of everyone's changes since the time, or still knows the actor. */
    public boolean canUndo(WorldRef world, ChangesSince changes) throws IOException {
        try (Reader reader = read(world)) {
            return changes.hasActor()
                    ? reader.idOf(world.id(), changes.getActor()) != null
                    : changes.getSinceMillis() >= reader.completeSince(world.id());
        }
    }

    /** How to undo some changes of a world. */
    public Rewind rewind(WorldRef world, ChangesSince changes) throws IOException {
        try (Reader reader = read(world)) {
            return new Rewind(file, indexer, reader, world.id(), changes);
        }
    }

    /**
     * Takes a player's name and UUID out of the history of every world, on every node. A UUID need not be known here,
     * since another node may have kept more, and the result then has no name.
     */
    public Actor forget(String text) throws IOException {
        String selector = text.startsWith("player:") ? text : "player:" + text;
        Actor player;
        try (Reader reader = read(null)) {
            player = Actors.find(reader, null, selector);
        }
        if (player == null) {
            Matcher id = PLAYER_ID.matcher(selector);
            if (!id.matches()) throw Refusal.notFound("the history has no player " + Names.quote(text));
            player = Actor.newBuilder()
                    .setKind(Actor.Kind.PLAYER)
                    .setPlayer(Fields.of(UUID.fromString(id.group(1))))
                    .build();
        }
        // After a crash, that rollback would find nothing more to undo.
        if (indexer.isRollingBack(player))
            throw Refusal.precondition(Names.quote(text) + " is being rolled back; forget them once that has ended");
        proposer.commit(Command.newBuilder().setForgetPlayer(player.getPlayer()));
        indexer.catchUp();
        return player;
    }

    private Reader read(@Nullable WorldRef world) throws IOException {
        if (!policy.isOn()) throw Refusal.precondition("this server keeps no history, since history.size is 0");
        if (world != null && !covers(world.name()))
            throw Refusal.precondition(
                    "world " + Names.quote(world.name()) + " has no history, since history.worlds leaves it out");
        indexer.catchUp();
        return new Reader(file);
    }

    /** Goes back from a row. False if it stopped before the end. */
    private static boolean scan(Reader reader, HistoryQuery query, long fromRow, Taker taker) throws IOException {
        Long actor = null;
        if (!query.actor().isEmpty()) {
            if (!(Actors.find(reader, query.world().id(), query.actor()) instanceof Actor found)) return true;
            actor = reader.idOf(query.world().id(), found);
        }
        long last = query.untilMillis() == Long.MAX_VALUE
                ? fromRow
                : Math.min(fromRow, reader.firstIdSince(query.untilMillis() + 1) - 1);
        long[] budget = {BUDGET};
        return reader.newestFirst(
                new Reader.Selection(
                        query.world().id(),
                        query.dimension(),
                        query.area(),
                        actor,
                        reader.firstIdSince(query.sinceMillis()),
                        last),
                entry -> taker.take(entry.id(), matches(query, entry, reader.actor(entry.actor())))
                        && (budget[0] -= cost(entry.edit())) > 0);
    }

    private static long cost(ChunkEdit edit) {
        long cost = ROW_COST + edit.size();
        for (Change<BlockEntity> entity : edit.entities().values()) cost += bytes(entity) / ENTITY_BYTES_A_CELL;
        return cost;
    }

    private static long bytes(Change<BlockEntity> change) {
        return (change.before() instanceof BlockEntity before ? before.data().bytes() : 0L)
                + (change.after() instanceof BlockEntity after ? after.data().bytes() : 0L);
    }

    private static List<BlockChange> matches(HistoryQuery query, Reader.Entry entry, Actor actor) {
        List<BlockChange> changes = new ArrayList<>();
        ChunkPos chunk = entry.chunk();
        for (var section : entry.edit().sections()) {
            section.blocks().forEachRun((start, end, before, after) -> {
                if (!query.block().test(before) && !query.block().test(after)) return;
                for (int i = start; i < end; i++) {
                    int cell = (section.y() << 12) | i;
                    if (!query.area().contains(chunk, cell)) continue;
                    changes.add(new BlockChange(
                            entry.millis(),
                            actor,
                            entry.dimension(),
                            Cells.worldX(chunk, cell),
                            Cells.worldY(cell),
                            Cells.worldZ(chunk, cell),
                            before,
                            after,
                            entry.edit().entity(cell)));
                }
            });
        }
        return changes;
    }

    private static Cursor cursor(String text) {
        if (text.isEmpty()) return Cursor.START;
        Matcher parts = CURSOR.matcher(text);
        if (parts.matches()) return new Cursor(Long.parseLong(parts.group(1)), Integer.parseInt(parts.group(2)));
        throw Refusal.invalid(Names.quote(text) + " is not the mark of a page of history");
    }
}
