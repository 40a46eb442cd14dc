package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Finds rows in the database as it was at one moment. For one thread. */
final class Reader implements Closeable {
    /** A row, decoded. */
    record Entry(long id, long millis, long actor, String dimension, ChunkPos chunk, ChunkEdit edit) {}

    /** The rows with ids from {@code first} to {@code last} that may touch an area. A null stands for any. */
    record Selection(
            UUID world,
            @Nullable String dimension,
            Box area,
            @Nullable Long actor,
            long first,
            long last) {}

    interface Visitor {
        /** False to stop. */
        boolean visit(Entry entry) throws IOException;
    }

    private record Section(long id, int x, int y, int z) {}

    /** An area with more sections or rows than these is so large or busy that going back through time is quicker. */
    private static final int FEW_SECTIONS = 4096;

    private static final int FEW_ROWS = 100_000;

    /** With an actor, whose own rows are the other way in. */
    private static final int FEW_SECTIONS_OF_ACTOR = 64;

    private static final String ENTRY = "SELECT c.id, c.millis, c.actor, c.spot, c.cells, d.key, s.x, s.z, s.y FROM ";
    private static final String DIMENSION = " CROSS JOIN dimensions d ON d.id = s.dimension ";
    private static final String IN_AREA = " d.world = ?1 AND (?2 = '' OR d.key = ?2)"
            + " AND s.x BETWEEN ?3 AND ?4 AND s.z BETWEEN ?5 AND ?6 AND s.y BETWEEN ?7 AND ?8 ";

    private final Sql sql;
    private final RowCodec codec;
    private final Map<Long, Actor> actors = new HashMap<>();

    Reader(Path file) throws IOException {
        sql = Sql.reading(file);
        codec = new RowCodec(new States(sql));
        try {
            sql.run("BEGIN");
        } catch (IOException e) {
            try (sql) {
                throw e;
            }
        }
    }

    long firstIdSince(long millis) throws IOException {
        return millis <= 0 ? 0 : Schema.firstIdSince(sql, millis);
    }

    long completeSince(UUID world) throws IOException {
        return Schema.completeSince(sql, world);
    }

    Actor actor(long id) throws IOException {
        if (actors.get(id) instanceof Actor known) return known;
        Actor actor = sql.one("SELECT kind, key, name FROM actors WHERE id = ?", Schema::actor, id);
        actors.put(id, actor);
        return actor;
    }

    @Nullable
    Long idOf(UUID world, Actor actor) throws IOException {
        return sql.find(
                "SELECT id FROM actors WHERE world = ? AND kind = ? AND key = ?",
                world.toString(),
                actor.getKindValue(),
                Schema.key(actor));
    }

    /** Those with a name or UUID, in one world or in any. */
    List<Actor> actorsCalled(@Nullable UUID world, String name) throws IOException {
        String called = "SELECT kind, key, name FROM actors WHERE (key = ?1 COLLATE NOCASE OR name = ?1 COLLATE NOCASE)"
                + " AND key IS NOT NULL";
        return world == null
                ? sql.list(called, Schema::actor, name)
                : sql.list(called + " AND world = ?2", Schema::actor, name, world.toString());
    }

    /** Shows the rows of blocks, newest first. False if the visitor stopped it. */
    boolean newestFirst(Selection rows, Visitor visitor) throws IOException {
        if (!(idsByPlace(rows) instanceof List<Long> ids))
            return sql.each(
                    ENTRY + byTime(rows) + " ORDER BY c.id DESC",
                    row -> visitor.visit(entry(row)),
                    values(rows, rows.area().minY() >> 4, Math.min(rows.area().maxY() >> 4, Schema.TAGS_Y - 1)));
        ids.sort(Comparator.reverseOrder());
        for (long id : ids) {
            if (!sql.each(
                    ENTRY + "changes c" + Schema.SECTION + DIMENSION + "WHERE c.id = ?",
                    row -> (rows.actor() != null && rows.actor() != row.getLong(3)) || visitor.visit(entry(row)),
                    id)) return false;
        }
        return true;
    }

    /** The chunks that have any of the rows, at whatever height. */
    SortedSet<ChunkPos> chunks(Selection rows) throws IOException {
        return new TreeSet<>(sql.list(
                "SELECT DISTINCT s.x, s.z FROM " + byTime(rows),
                row -> new ChunkPos(row.getInt(1), row.getInt(2)),
                values(rows, Integer.MIN_VALUE, Integer.MAX_VALUE)));
    }

    /** Shows everyone's rows of one chunk from an id on, newest first. */
    void newestFirst(UUID world, String dimension, ChunkPos chunk, long first, Visitor visitor) throws IOException {
        sql.each(
                ENTRY
                        + "dimensions d CROSS JOIN sections s ON s.dimension = d.id CROSS JOIN changes c INDEXED BY by_spot"
                        + " ON c.spot BETWEEN s.id << 13 AND (s.id << 13) + " + Schema.MANY
                        + " WHERE d.world = ? AND d.key = ? AND s.x = ? AND s.z = ? AND c.id >= ? ORDER BY c.id DESC",
                row -> visitor.visit(entry(row)),
                world.toString(),
                dimension,
                chunk.x(),
                chunk.z(),
                first);
    }

    @Override
    public void close() throws IOException {
        sql.close();
    }

    /** Null if there are too many. */
    private @Nullable List<Long> idsByPlace(Selection rows) throws IOException {
        Box area = rows.area();
        int most = rows.actor() == null ? FEW_SECTIONS : FEW_SECTIONS_OF_ACTOR;
        List<Section> sections = sql.list(
                "SELECT s.id, s.x, s.y, s.z FROM dimensions d CROSS JOIN sections s ON s.dimension = d.id WHERE"
                        + IN_AREA + "LIMIT ?9",
                row -> new Section(row.getLong(1), row.getInt(2), row.getInt(3), row.getInt(4)),
                rows.world().toString(),
                rows.dimension() == null ? "" : rows.dimension(),
                area.minX() >> 4,
                area.maxX() >> 4,
                area.minZ() >> 4,
                area.maxZ() >> 4,
                area.minY() >> 4,
                Math.min(area.maxY() >> 4, Schema.TAGS_Y - 1),
                most + 1);
        if (sections.size() > most || (rows.actor() != null && area.equals(Box.EVERYWHERE))) return null;
        List<Long> ids = new ArrayList<>();
        for (Section section : sections) {
            int low = corner(section, area.minX(), area.minY(), area.minZ());
            int high = corner(section, area.maxX(), area.maxY(), area.maxZ());
            if (!addIds(ids, rows, section, low, high) || !addIds(ids, rows, section, Schema.MANY, Schema.MANY))
                return null;
        }
        return ids;
    }

    /** Adds the rows whose cell lies in the box between two corners. */
    private boolean addIds(List<Long> ids, Selection rows, Section section, int low, int high) throws IOException {
        return sql.each(
                "SELECT id FROM changes INDEXED BY by_spot WHERE spot BETWEEN ?1 AND ?2 AND id BETWEEN ?3 AND ?4"
                        + " AND (spot & 15) BETWEEN (?1 & 15) AND (?2 & 15)"
                        + " AND (spot & 240) BETWEEN (?1 & 240) AND (?2 & 240)",
                row -> ids.add(row.getLong(1)) && ids.size() <= FEW_ROWS,
                Schema.spot(section.id(), low),
                Schema.spot(section.id(), high),
                rows.first(),
                rows.last());
    }

    /** The cell of a section that is nearest to a block. */
    private static int corner(Section section, int x, int y, int z) {
        return Cells.block(
                Math.clamp(x - 16L * section.x(), 0, 15),
                Math.clamp(y - 16L * section.y(), 0, 15),
                Math.clamp(z - 16L * section.z(), 0, 15));
    }

    private static String byTime(Selection rows) {
        return (rows.actor() == null ? "changes c NOT INDEXED" : "changes c INDEXED BY by_actor") + Schema.SECTION
                + DIMENSION + "WHERE" + IN_AREA + "AND c.id BETWEEN ?9 AND ?10 AND "
                + (rows.actor() == null ? "?11 = 0" : "c.actor = ?11");
    }

    private static Object[] values(Selection rows, int minSection, int maxSection) {
        Box area = rows.area();
        return new Object[] {
            rows.world().toString(),
            rows.dimension() == null ? "" : rows.dimension(),
            area.minX() >> 4,
            area.maxX() >> 4,
            area.minZ() >> 4,
            area.maxZ() >> 4,
            minSection,
            maxSection,
            rows.first(),
            rows.last(),
            rows.actor() == null ? 0L : rows.actor()
        };
    }

    private Entry entry(ResultSet row) throws SQLException, IOException {
        return new Entry(
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getString(6),
                new ChunkPos(row.getInt(7), row.getInt(8)),
                codec.decode(new RowCodec.Row(row.getInt(9), Schema.cellOf(row.getLong(4)), row.getBytes(5))));
    }
}
