package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.command.Fields;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/**
 * The tables. A row of {@code changes} is what one edit did to one section. Ids follow the log, and times never fall as
 * ids rise, so a span of time is a span of ids and needs no index.
 *
 * <p>A row's {@code spot} is {@code section id << 13 | cell}, where the cell is {@link #MANY} unless the row is of one
 * block. So a block's history is two short runs of one index, however busy its neighbours are.
 */
final class Schema {
    static final int MANY = 4096;

    /** The height of the section that stands for a chunk's tags. No real one is so high. */
    static final int TAGS_Y = 200;

    /** Joins {@code changes c} to its section. */
    static final String SECTION = " CROSS JOIN sections s ON s.id = c.spot >> 13 ";

    private static final int FORMAT = 1;
    private static final List<String> TABLES = List.of(
            // A world with no row of its own is complete since `began`.
            "CREATE TABLE progress(log_index, last_change, last_millis, began)",
            "CREATE TABLE worlds(uuid TEXT PRIMARY KEY, complete_since INTEGER) WITHOUT ROWID",
            "CREATE TABLE deleting(uuid TEXT PRIMARY KEY) WITHOUT ROWID",
            // The key is a player's UUID, and the name of any other actor.
            "CREATE TABLE actors(id INTEGER PRIMARY KEY, world, kind, key, name, UNIQUE(world, kind, key))",
            "CREATE TABLE dimensions(id INTEGER PRIMARY KEY, world, key, UNIQUE(world, key))",
            "CREATE TABLE sections(id INTEGER PRIMARY KEY, dimension INTEGER, x INTEGER, z INTEGER, y INTEGER,"
                    + " UNIQUE(dimension, x, z, y))",
            "CREATE TABLE states(id INTEGER PRIMARY KEY, spelling BLOB UNIQUE)",
            "CREATE TABLE changes(id INTEGER PRIMARY KEY, millis INTEGER, actor INTEGER, spot INTEGER, cells BLOB)",
            "CREATE INDEX by_spot ON changes(spot)",
            "CREATE INDEX by_actor ON changes(actor)");

    private Schema() {}

    /** Sets up the one connection that writes, and makes the tables if the file is new. */
    static void prepare(Sql sql, long nowMillis) throws IOException {
        long format = sql.number("PRAGMA user_version");
        if (format > FORMAT) throw new IOException("its format " + format + " needs a newer Chunkyard");
        for (String setting : List.of(
                "auto_vacuum = INCREMENTAL",
                "journal_mode = WAL",
                "synchronous = FULL",
                "secure_delete = ON",
                "journal_size_limit = 8388608",
                "cache_size = -16384")) sql.run("PRAGMA " + setting);
        if (format == FORMAT) return;
        sql.run("BEGIN");
        for (String table : TABLES) sql.run(table);
        sql.run("INSERT INTO progress VALUES(0, 0, 0, ?)", nowMillis);
        sql.run("PRAGMA user_version = " + FORMAT);
        sql.run("COMMIT");
    }

    static long spot(long section, int cell) {
        return (section << 13) | cell;
    }

    static int cellOf(long spot) {
        return (int) spot & 8191;
    }

    static String key(Actor actor) {
        return actor.hasPlayer() ? Fields.id(actor.getPlayer()).toString() : actor.getName();
    }

    /** Reads {@code kind, key, name}. */
    static Actor actor(ResultSet row) throws SQLException {
        Actor.Builder actor = Actor.newBuilder().setKindValue(row.getInt(1)).setName(row.getString(3));
        if (actor.getKind() == Actor.Kind.PLAYER) actor.setPlayer(Fields.of(UUID.fromString(row.getString(2))));
        return actor.build();
    }

    /** The lowest id that a change at or after a time can have. */
    static long firstIdSince(Sql sql, long millis) throws IOException {
        long low = 1;
        long high = sql.number("SELECT last_change + 1 FROM progress");
        while (low < high) {
            long middle = (low + high) >>> 1;
            Long found = sql.find("SELECT millis FROM changes WHERE id >= ? ORDER BY id LIMIT 1", middle);
            if (found == null || found >= millis) high = middle;
            else low = middle + 1;
        }
        return low;
    }

    /** From when on no change of a world is missing. It is 0 if none is. */
    static long completeSince(Sql sql, UUID world) throws IOException {
        return sql.number(
                "SELECT coalesce((SELECT complete_since FROM worlds WHERE uuid = ?), began) FROM progress",
                world.toString());
    }
}
