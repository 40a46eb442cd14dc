package dev.chunkyard.world;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What we keep about a world, in {@code chunkyard.json} in its folder.
 *
 * @param sky for a dimension, whether it has sky light. The world has each of these, with or without chunks.
 * @param rollbacks the latest ones, oldest first
 * @param replacedAt the number of the rollback that the last replacement of its content counts as, or 0
 */
public record WorldNotes(int format, UUID id, Map<String, Boolean> sky, List<Rollback> rollbacks, int replacedAt) {
    public static final String FILE = "chunkyard.json";

    /** What a snapshot has in its place. */
    public static final String SNAPSHOT_FILE = "chunkyard-snapshot.json";

    /** The world's {@code number}th rollback. Edits made before it are refused inside its area. */
    public record Rollback(int number, String dimension, Box area) {}

    private static final int FORMAT = 1;
    private static final int KEPT_ROLLBACKS = 256;
    private static final Gson JSON = new GsonBuilder().setPrettyPrinting().create();

    /** The notes of a world that gets its own id. */
    public static WorldNotes fresh(UUID id, Map<String, Boolean> sky) {
        return new WorldNotes(FORMAT, id, sky, List.of(), 0);
    }

    public static @Nullable WorldNotes read(Volume volume, Path world) throws IOException {
        Path path = world.resolve(FILE);
        byte[] bytes = volume.read(path, 1 << 20);
        if (bytes == null) return null;
        try {
            WorldNotes notes = requireNonNull(
                    JSON.fromJson(new String(bytes, StandardCharsets.UTF_8), WorldNotes.class), "it is empty");
            if (notes.format != FORMAT)
                throw new JsonParseException("its format " + notes.format + " is unknown to this release");
            return new WorldNotes(
                    FORMAT,
                    requireNonNull(notes.id, "it has no id"),
                    Map.copyOf(notes.sky),
                    List.copyOf(notes.rollbacks),
                    notes.replacedAt);
        } catch (RuntimeException e) {
            throw Refusal.precondition(path + " cannot be read (" + e.getMessage()
                    + "); restore it from a backup, or remove it while the server is cleanly stopped");
        }
    }

    public void write(Volume volume, Path world) throws IOException {
        volume.replace(world.resolve(FILE), JSON.toJson(this).getBytes(StandardCharsets.UTF_8));
    }

    public int rollbackCount() {
        return rollbacks.isEmpty() ? 0 : rollbacks.getLast().number();
    }

    /** The areas of a dimension that were rolled back after the first {@code known} rollbacks. */
    public List<Box> rolledBackSince(int known, String dimension) {
        if (known >= rollbackCount()) return List.of();
        if (known < replacedAt || known < rollbacks.getFirst().number() - 1) return List.of(Box.EVERYWHERE);
        return rollbacks.stream()
                .filter(rollback ->
                        rollback.number() > known && rollback.dimension().equals(dimension))
                .map(Rollback::area)
                .toList();
    }

    /** These notes, if they have the rollback already. */
    public WorldNotes with(Rollback rollback) {
        if (rollback.number() <= rollbackCount()) return this;
        List<Rollback> all = new ArrayList<>(rollbacks);
        all.add(rollback);
        return new WorldNotes(
                format,
                id,
                sky,
                List.copyOf(all.subList(Math.max(0, all.size() - KEPT_ROLLBACKS), all.size())),
                replacedAt);
    }

    /** These notes, if they have the dimension already. */
    public WorldNotes withDimension(String key, boolean hasSky) {
        Map<String, Boolean> all = new TreeMap<>(sky);
        return all.putIfAbsent(key, hasSky) == null ? new WorldNotes(format, id, all, rollbacks, replacedAt) : this;
    }

    /** The notes for the content that takes the place of this. */
    public WorldNotes replaced(Map<String, Boolean> newSky) {
        int number = rollbackCount() + 1;
        return new WorldNotes(
                format,
                id,
                new TreeMap<>(newSky),
                List.of(new Rollback(number, Names.OVERWORLD, Box.EVERYWHERE)),
                number);
    }
}
