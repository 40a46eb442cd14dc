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
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What we keep about a world, in {@code chunkyard.json} in its folder.
 *
 * @param sky for a dimension, whether it has sky light. The world has each of these, with or without chunks.
 * @param rollbacks the latest ones, oldest first
 * @param running the areas that are being rolled back, which count once that has ended
 */
public record WorldNotes(
        int format, UUID id, Map<String, Boolean> sky, List<Rollback> rollbacks, List<Rollback> running) {
    public static final String FILE = "chunkyard.json";

    /** What a snapshot has in its place. */
    public static final String SNAPSHOT_FILE = "chunkyard-snapshot.json";

    /** The world's {@code number}th rollback. Edits made before it are refused inside its area. */
    public record Rollback(int number, String dimension, Box area) {}

    private static final int FORMAT = 1;
    private static final int KEPT_ROLLBACKS = 256;
    private static final Gson JSON = new GsonBuilder().setPrettyPrinting().create();

    /** The notes of a world that gets its own id. */
    public static WorldNotes fresh(Map<String, Boolean> sky) {
        return new WorldNotes(FORMAT, UUID.randomUUID(), sky, List.of(), List.of());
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
                    List.copyOf(Objects.requireNonNullElse(notes.running, List.of())));
        } catch (RuntimeException e) {
            throw new Refusal(
                    Refusal.Kind.PRECONDITION,
                    path + " cannot be read (" + e.getMessage()
                            + "); restore it from a backup, or remove it while the server is cleanly stopped");
        }
    }

    public void write(Volume volume, Path world) throws IOException {
        volume.replace(world.resolve(FILE), JSON.toJson(this).getBytes(StandardCharsets.UTF_8));
    }

    int rollbackCount() {
        return rollbacks.isEmpty() ? 0 : rollbacks.getLast().number();
    }

    /** Where changes are refused that a shard made when it had caught up with {@code known} rollbacks. */
    List<Box> barred(int known, String dimension) {
        if (known >= rollbackCount() && running.isEmpty()) return List.of();
        if (known < rollbackCount() && known < rollbacks.getFirst().number() - 1) return List.of(Box.EVERYWHERE);
        return Stream.concat(rollbacks.stream().filter(rollback -> rollback.number() > known), running.stream())
                .filter(rollback -> rollback.dimension().equals(dimension))
                .map(Rollback::area)
                .toList();
    }

    WorldNotes rollingBack(List<String> dimensions, Box area) {
        List<Rollback> all = new ArrayList<>(running);
        for (String dimension : dimensions) all.add(new Rollback(rollbackCount() + all.size() + 1, dimension, area));
        return new WorldNotes(format, id, sky, rollbacks, all);
    }

    WorldNotes rolledBack() {
        List<Rollback> all = new ArrayList<>(rollbacks);
        all.addAll(running);
        return new WorldNotes(
                format, id, sky, all.subList(Math.max(0, all.size() - KEPT_ROLLBACKS), all.size()), List.of());
    }

    WorldNotes withDimension(String key, boolean hasSky) {
        Map<String, Boolean> all = new TreeMap<>(sky);
        all.put(key, hasSky);
        return new WorldNotes(format, id, all, rollbacks, running);
    }
}
