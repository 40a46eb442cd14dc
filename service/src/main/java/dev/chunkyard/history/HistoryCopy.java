package dev.chunkyard.history;

import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;

/** Makes a new database of some worlds' history: for a group that is split off, or for groups that become one. */
public final class HistoryCopy {
    /** A database, and the worlds that are wanted of it. */
    public record Source(Path file, Collection<UUID> worlds) {}

    @SuppressWarnings("ArrayRecordComponent")
    private record Change(long id, long millis, long actor, long spot, byte[] cells) {}

    private HistoryCopy() {}

    /** The worlds must not have changed since the command at {@code index}. Their changes keep their ids. */
    static void extract(Source source, Path file, long index, long nowMillis) throws IOException {
        try (Sql target = create(file, nowMillis)) {
            begin(target, source, 0);
            target.run("INSERT INTO states SELECT * FROM source.states");
            target.run("INSERT INTO changes SELECT * FROM source.changes WHERE actor IN (SELECT id FROM actors)");
            // If the source is behind, whoever starts from the copy notes the gap.
            target.run(
                    "UPDATE progress SET (log_index, last_change, last_millis) ="
                            + " (SELECT min(log_index, ?), last_change, last_millis FROM source.progress)",
                    index);
            target.run("COMMIT");
        }
    }

    public static boolean isSound(Path file) {
        try (Sql sql = Sql.reading(file)) {
            return sql.find("SELECT log_index FROM progress") != null
                    && sql.list("PRAGMA quick_check(1)", row -> row.getString(1))
                            .equals(List.of("ok"));
        } catch (IOException _) {
            return false;
        }
    }

    /** Of databases that nobody writes, and no world from two. The result goes with the state at {@code index}. */
    public static void merge(List<Source> sources, Path file, long index, long nowMillis) throws IOException {
        try (Closer opened = Closer.create()) {
            Sql target = opened.register(create(file, nowMillis));
            Queue<Changes> waiting = new PriorityQueue<>(
                    Comparator.comparingLong(changes -> changes.first().millis()));
            for (Source source : sources) {
                long shift = target.number("SELECT coalesce(max(id), 0) FROM (SELECT max(id) id FROM actors"
                        + " UNION SELECT max(id) FROM dimensions UNION SELECT max(id) FROM sections)");
                begin(target, source, shift);
                target.run(
                        "UPDATE progress SET last_millis = max(last_millis, (SELECT last_millis FROM source.progress))");
                target.run("COMMIT");
                target.run("DETACH source");

                Changes changes = new Changes(
                        opened.register(Sql.reading(source.file())),
                        shift,
                        Set.copyOf(
                                target.list("SELECT id - ?1 FROM actors WHERE id > ?1", row -> row.getLong(1), shift)));
                if (changes.hasMore()) waiting.add(changes);
            }
            interleave(waiting, target, index);
        }
    }

    /** Times must never fall as ids rise. */
    private static void interleave(Queue<Changes> waiting, Sql target, long index) throws IOException {
        RowCodec codec = new RowCodec(new States(target));
        long id = 0;
        target.run("BEGIN");
        while (waiting.poll() instanceof Changes changes) {
            Change change = changes.page.remove();
            target.run(
                    "INSERT INTO changes VALUES(?, ?, ?, ?, ?)",
                    ++id,
                    change.millis(),
                    change.actor() + changes.shift,
                    change.spot() + Schema.spot(changes.shift, 0),
                    codec.adopt(changes.codec, Schema.cellOf(change.spot()), change.cells()));
            if (changes.hasMore()) waiting.add(changes);
        }
        target.run("UPDATE progress SET log_index = ?, last_change = ?", index, id);
        target.run("COMMIT");
    }

    private static Sql create(Path file, long nowMillis) throws IOException {
        Sql sql = Sql.writing(file);
        try {
            Schema.prepare(sql, nowMillis);
            sql.run("CREATE TEMP TABLE wanted(uuid PRIMARY KEY) WITHOUT ROWID");
            return sql;
        } catch (IOException e) {
            try (sql) {
                throw e;
            }
        }
    }

    /** Attaches a source, begins a transaction, and copies all but changes and states, with {@code shift} added to each id. */
    private static void begin(Sql target, Source source, long shift) throws IOException {
        target.run("ATTACH ? AS source", source.file().toUri() + "?mode=ro");
        target.run("BEGIN");
        target.run("DELETE FROM wanted");
        for (UUID world : source.worlds()) target.run("INSERT INTO wanted VALUES(?)", world.toString());

        target.run("INSERT INTO worlds SELECT uuid, coalesce(complete_since, (SELECT began FROM source.progress))"
                + " FROM wanted LEFT JOIN source.worlds USING(uuid)");
        target.run("INSERT INTO deleting SELECT uuid FROM source.deleting WHERE uuid IN wanted");
        target.run(
                "INSERT INTO actors SELECT id + ?, world, kind, key, name FROM source.actors WHERE world IN wanted",
                shift);
        target.run(
                "INSERT INTO dimensions SELECT id + ?, world, key FROM source.dimensions WHERE world IN wanted", shift);
        target.run(
                "INSERT INTO sections SELECT id + ?1, dimension + ?1, x, z, y FROM source.sections"
                        + " WHERE dimension IN (SELECT id FROM source.dimensions WHERE world IN wanted)",
                shift);
    }

    /** The changes of some actors in one source, oldest first. */
    private static final class Changes {
        private final Deque<Change> page = new ArrayDeque<>();
        private long readThrough;

        private final Sql sql;
        private final RowCodec codec;
        private final long shift;
        private final Set<Long> actors;

        Changes(Sql sql, long shift, Set<Long> actors) {
            this.sql = sql;
            this.codec = new RowCodec(new States(sql));
            this.shift = shift;
            this.actors = actors;
        }

        Change first() {
            return page.element();
        }

        boolean hasMore() throws IOException {
            while (page.isEmpty()) {
                List<Change> read = sql.list(
                        "SELECT * FROM changes WHERE id > ? ORDER BY id LIMIT 64",
                        row -> new Change(
                                row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getBytes(5)),
                        readThrough);
                if (read.isEmpty()) return false;
                readThrough = read.getLast().id();
                read.stream().filter(change -> actors.contains(change.actor())).forEach(page::add);
            }
            return true;
        }
    }
}
