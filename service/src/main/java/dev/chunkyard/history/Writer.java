package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.Fields;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.EditCodec;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Every change of the database. After a failure it must be closed, which drops what was not committed. */
final class Writer implements Closeable {
    private record Scoped<T>(String world, T key) {}

    private static final int DROPPED_AT_ONCE = 2000;

    private final Sql sql;
    private final RowCodec codec;

    /** These two last for one transaction. */
    private final Map<Scoped<Actor>, Long> actors = new HashMap<>();

    private final Map<Scoped<String>, Long> dimensions = new HashMap<>();

    private long logIndex;
    private long lastChange;
    private long lastMillis;

    private Writer(Sql sql) throws IOException {
        this.sql = sql;
        codec = new RowCodec(new States(sql));
        logIndex = sql.number("SELECT log_index FROM progress");
        lastChange = sql.number("SELECT last_change FROM progress");
        lastMillis = sql.number("SELECT last_millis FROM progress");
    }

    static Writer open(Path file, long nowMillis) throws IOException {
        Sql sql = Sql.writing(file);
        try {
            Schema.prepare(sql, nowMillis);
            return new Writer(sql);
        } catch (IOException e) {
            try (sql) {
                throw e;
            }
        }
    }

    /** The last command that the database stands for. */
    long logIndex() {
        return logIndex;
    }

    long lastChange() {
        return lastChange;
    }

    /** The latest time of any command in the database. */
    long lastMillis() {
        return lastMillis;
    }

    /** Dates what follows, but never before what came earlier. */
    void advanceTo(long millis) {
        lastMillis = Math.max(lastMillis, millis);
    }

    void begin() throws IOException {
        actors.clear();
        dimensions.clear();
        sql.run("BEGIN IMMEDIATE");
    }

    void commit(long index) throws IOException {
        sql.run("UPDATE progress SET log_index = ?, last_change = ?, last_millis = ?", index, lastChange, lastMillis);
        sql.run("COMMIT");
        logIndex = index;
    }

    /** Returns the number of cells. An edit with no actor, or in a world that is not covered, leaves a gap. */
    long record(CommitSave save, boolean covered) throws IOException {
        String world = Fields.id(save.getWorld()).toString();
        long cells = 0;
        for (ChunkWrite chunk : save.getChunksList()) {
            for (ChunkWrite.Edit logged : chunk.getEditsList()) {
                ChunkEdit edit = EditCodec.decode(logged.getEdit().toByteArray());
                if (edit.isEmpty()) continue;
                if (!covered || !logged.hasActor()) {
                    noteGap(world, lastMillis);
                    return cells;
                }
                long actor = actor(world, logged.getActor());
                long dimension = dimension(world, save.getDimension());
                for (RowCodec.Row row : codec.encode(edit)) {
                    long spot = Schema.spot(section(dimension, chunk, row.y()), row.cell());
                    sql.run(
                            "INSERT INTO changes VALUES(?, ?, ?, ?, ?)",
                            ++lastChange,
                            lastMillis,
                            actor,
                            spot,
                            row.bytes());
                }
                cells += edit.size();
            }
        }
        return cells;
    }

    void created(UUID world) throws IOException {
        sql.run("INSERT OR IGNORE INTO worlds VALUES(?, 0)", world.toString());
    }

    /** The earlier changes stay on record, but are of content that is gone. */
    void replaced(UUID world) throws IOException {
        noteGap(world.toString(), lastMillis);
        lastMillis++;
    }

    void deleting(UUID world) throws IOException {
        sql.run("INSERT OR IGNORE INTO deleting VALUES(?)", world.toString());
    }

    List<UUID> deleting() throws IOException {
        return sql.list("SELECT uuid FROM deleting", row -> UUID.fromString(row.getString(1)));
    }

    /** Drops the changes of the commands after an index, which may then come again, or never. */
    void goBackTo(long index, long change) throws IOException {
        begin();
        sql.run("DELETE FROM changes WHERE id > ?", change);
        lastChange = change;
        lastMillis = sql.find("SELECT millis FROM changes ORDER BY id DESC LIMIT 1") instanceof Long last ? last : 0;
        commit(index);
    }

    void deleted(UUID id) throws IOException {
        String world = id.toString();
        sql.run("DELETE FROM changes WHERE actor IN (SELECT id FROM actors WHERE world = ?)", world);
        sql.run("DELETE FROM sections WHERE dimension IN (SELECT id FROM dimensions WHERE world = ?)", world);
        sql.run("DELETE FROM dimensions WHERE world = ?", world);
        sql.run("DELETE FROM actors WHERE world = ?", world);
        sql.run("DELETE FROM worlds WHERE uuid = ?", world);
        sql.run("DELETE FROM deleting WHERE uuid = ?", world);
        actors.clear();
        dimensions.clear();
    }

    /** The player's changes stay, so that a rollback of someone else still spares them. */
    void forget(UUID player) throws IOException {
        sql.run(
                "UPDATE actors SET kind = ?, key = NULL, name = '' WHERE kind = ? AND key = ?",
                Actor.Kind.FORGOTTEN_VALUE,
                Actor.Kind.PLAYER_VALUE,
                player.toString());
        actors.clear();
    }

    /** Says that changes of any world up to a time may be missing. */
    void noteGap(long millis) throws IOException {
        sql.run("UPDATE progress SET began = max(began, ?)", millis + 1);
        sql.run("UPDATE worlds SET complete_since = max(complete_since, ?)", millis + 1);
    }

    /** Says that changes of one world up to a time are missing. */
    private void noteGap(String world, long millis) throws IOException {
        sql.run("INSERT OR IGNORE INTO worlds SELECT ?, began FROM progress", world);
        sql.run("UPDATE worlds SET complete_since = max(complete_since, ?) WHERE uuid = ?", millis + 1, world);
    }

    boolean hasChangesBefore(long millis) throws IOException {
        return sql.find("SELECT millis FROM changes ORDER BY id LIMIT 1") instanceof Long oldest && oldest < millis;
    }

    /** Drops some of the oldest changes from before a time, at least one and about so many bytes, with what only they used. */
    void dropOldest(long beforeMillis, long bytes) throws IOException {
        long[] last = {0};
        long[] left = {bytes};
        sql.each("SELECT id, millis, length(cells) FROM changes ORDER BY id LIMIT " + DROPPED_AT_ONCE, row -> {
            if (row.getLong(2) >= beforeMillis) return false;
            last[0] = row.getLong(1);
            return (left[0] -= row.getLong(3) + 50) > 0;
        });
        for (var newest : sql.list(
                "SELECT a.world, max(c.millis) FROM changes c CROSS JOIN actors a ON a.id = c.actor"
                        + " WHERE c.id <= ? GROUP BY a.world",
                row -> new Scoped<>(row.getString(1), row.getLong(2)),
                last[0])) noteGap(newest.world(), newest.key());
        sql.run(
                "DELETE FROM actors WHERE id IN (SELECT actor FROM changes WHERE id <= ?1)"
                        + " AND NOT EXISTS (SELECT 1 FROM changes c WHERE c.actor = actors.id AND c.id > ?1)",
                last[0]);
        List<Long> sections = sql.list(
                "SELECT DISTINCT spot >> 13 FROM changes NOT INDEXED WHERE id <= ?", row -> row.getLong(1), last[0]);
        sql.run("DELETE FROM changes WHERE id <= ?", last[0]);
        for (long section : sections)
            sql.run(
                    "DELETE FROM sections WHERE id = ? AND NOT EXISTS (SELECT 1 FROM changes WHERE spot BETWEEN ? AND ?)",
                    section,
                    Schema.spot(section, 0),
                    Schema.spot(section, Schema.MANY));
        actors.clear();
    }

    /** Of the pages in use. */
    long bytes() throws IOException {
        return (sql.number("PRAGMA page_count") - sql.number("PRAGMA freelist_count")) * sql.number("PRAGMA page_size");
    }

    /** If the file is larger than that, gives its unused pages back to the file system. */
    void shrinkTo(long bytes) throws IOException {
        if (sql.number("PRAGMA page_count") * sql.number("PRAGMA page_size") > bytes
                && sql.number("PRAGMA freelist_count") > 0) sql.script("PRAGMA incremental_vacuum");
    }

    /** Empties the write-ahead log, where old copies of pages lie. False if a reader was in the way. */
    boolean scrub() throws IOException {
        return sql.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
    }

    @Override
    public void close() throws IOException {
        sql.close();
    }

    private long actor(String world, Actor actor) throws IOException {
        var scoped = new Scoped<>(world, actor);
        if (actors.get(scoped) instanceof Long known) return known;
        long id = sql.number(
                "INSERT INTO actors(world, kind, key, name) VALUES(?, ?, ?, ?)"
                        + " ON CONFLICT DO UPDATE SET name = excluded.name RETURNING id",
                world,
                actor.getKindValue(),
                Schema.key(actor),
                actor.getName());
        actors.put(scoped, id);
        return id;
    }

    private long dimension(String world, String key) throws IOException {
        var scoped = new Scoped<>(world, key);
        if (dimensions.get(scoped) instanceof Long known) return known;
        long id = sql.find("SELECT id FROM dimensions WHERE world = ? AND key = ?", world, key) instanceof Long found
                ? found
                : sql.number("INSERT INTO dimensions(world, key) VALUES(?, ?) RETURNING id", world, key);
        dimensions.put(scoped, id);
        return id;
    }

    private long section(long dimension, ChunkWrite chunk, int y) throws IOException {
        Object[] key = {dimension, chunk.getX(), chunk.getZ(), y};
        return sql.find("SELECT id FROM sections WHERE dimension = ? AND x = ? AND z = ? AND y = ?", key)
                        instanceof Long found
                ? found
                : sql.number("INSERT INTO sections(dimension, x, z, y) VALUES(?, ?, ?, ?) RETURNING id", key);
    }
}
