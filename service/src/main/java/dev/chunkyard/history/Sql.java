package dev.chunkyard.history;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;

/** One connection to the database, for one thread at a time. */
final class Sql implements Closeable {
    interface Mapper<T> {
        T of(ResultSet row) throws SQLException, IOException;
    }

    private final Path file;
    private final Connection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    private Sql(Path file, SQLiteConfig config) throws IOException {
        this.file = file;
        config.setGetGeneratedKeys(false);
        config.setBusyTimeout(5000);
        try {
            // As a URI, so that a question mark in a folder's name is no parameter.
            connection = config.createConnection("jdbc:sqlite:" + file.toUri());
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    static Sql writing(Path file) throws IOException {
        return new Sql(file, new SQLiteConfig());
    }

    static Sql reading(Path file) throws IOException {
        SQLiteConfig config = new SQLiteConfig();
        config.setReadOnly(true);
        return new Sql(file, config);
    }

    void run(String sql, Object... values) throws IOException {
        try {
            PreparedStatement statement = bind(sql, values);
            if (!statement.execute()) return;
            try (ResultSet rows = statement.getResultSet()) {
                while (rows.next()) {}
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** For a command that is no query, or that SQLite carries out one step at a time. */
    void script(String sql) throws IOException {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(sql);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Copies the database page by page, so that two copies differ only where it has changed. */
    void copyTo(Path copy) throws IOException {
        try {
            int result = connection
                    .unwrap(SQLiteConnection.class)
                    .getDatabase()
                    .backup("main", copy.toString(), null, 100, 50, -1);
            if (result != 0)
                throw new IOException("could not copy the history to " + copy + ": SQLite's error " + result);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Shows each row to {@code visitor} until that returns false. True if it never did. */
    @CanIgnoreReturnValue
    boolean each(String sql, Mapper<Boolean> visitor, Object... values) throws IOException {
        try (ResultSet rows = bind(sql, values).executeQuery()) {
            while (rows.next()) if (!visitor.of(rows)) return false;
            return true;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    <T> List<T> list(String sql, Mapper<T> mapper, Object... values) throws IOException {
        List<T> all = new ArrayList<>();
        each(sql, row -> all.add(mapper.of(row)), values);
        return all;
    }

    /** The first column of the first row, if there is a row. */
    @Nullable
    Long find(String sql, Object... values) throws IOException {
        List<Long> found = list(sql, row -> row.getLong(1), values);
        return found.isEmpty() ? null : found.getFirst();
    }

    long number(String sql, Object... values) throws IOException {
        return one(sql, row -> row.getLong(1), values);
    }

    <T> T one(String sql, Mapper<T> mapper, Object... values) throws IOException {
        List<T> found = list(sql, mapper, values);
        if (found.isEmpty()) throw new IOException(file + " lacks a row for " + sql);
        return found.getFirst();
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private PreparedStatement bind(String sql, Object... values) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        return statement;
    }

    private IOException failure(SQLException cause) {
        return new IOException("the history in " + file + " failed: " + cause.getMessage(), cause);
    }
}
