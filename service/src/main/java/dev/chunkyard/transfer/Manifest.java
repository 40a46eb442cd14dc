package dev.chunkyard.transfer;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What an export says of its world that Anvil cannot.
 *
 * @param sky for every dimension, empty ones too, whether it has sky light
 */
record Manifest(int format, @Nullable Map<String, @Nullable Boolean> sky) {
    private static final int FORMAT = 1;
    private static final int MAX_BYTES = 1 << 20;
    private static final Gson JSON = new GsonBuilder().setPrettyPrinting().create();

    static byte[] encode(Map<String, Boolean> sky) {
        return JSON.toJson(new Manifest(FORMAT, new TreeMap<>(sky))).getBytes(StandardCharsets.UTF_8);
    }

    /** The skies that a folder's manifest gives, or none if it is no export. */
    static Map<String, Boolean> skyOf(Volume volume, Path folder) throws IOException {
        Path file = folder.resolve(WorldPaths.MANIFEST);
        if (!(volume.stat(file) instanceof Disk.Entry entry)) return Map.of();
        byte[] bytes = entry.directory() || entry.size() > MAX_BYTES ? null : volume.read(file, MAX_BYTES);
        try {
            Manifest manifest =
                    bytes == null ? null : JSON.fromJson(new String(bytes, StandardCharsets.UTF_8), Manifest.class);
            if (manifest == null || manifest.format != FORMAT || manifest.sky == null)
                throw new JsonParseException("it has another form");
            Map<String, Boolean> sky = new TreeMap<>();
            manifest.sky.forEach((key, value) -> {
                if (value == null || !Names.dimension(key).equals(key))
                    throw new JsonParseException("a sky is malformed");
                sky.put(key, value);
            });
            return sky;
        } catch (JsonParseException | Refusal _) {
            throw NotImported.because(
                    "its "
                            + WorldPaths.MANIFEST
                            + " is damaged or from a newer Chunkyard; upgrade this server, or remove it in a copy and give --sky");
        }
    }
}
