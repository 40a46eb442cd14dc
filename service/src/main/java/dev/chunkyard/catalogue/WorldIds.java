package dev.chunkyard.catalogue;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which folder has a world's id, in a file for each id. Commands name worlds by id, and an id inside a folder proves
 * nothing, since the folder may be a copy.
 */
public final class WorldIds {
    private static final String FORMAT = "1";
    private static final Pattern ID = Pattern.compile("[0-9a-f-]{36}");

    private final Volume volume;
    private final Path folder;

    public WorldIds(Volume volume, Path folder) {
        this.volume = volume;
        this.folder = folder;
    }

    /** The world's name, and while it is renamed the old one after it. None for a deleted world, and null for an unknown one. */
    public @Nullable List<String> names(UUID id) throws IOException {
        byte[] bytes = volume.read(file(id), 4096);
        if (bytes == null) return null;
        List<String> lines = new String(bytes, StandardCharsets.UTF_8).lines().toList();
        return lines.indexOf(FORMAT) == 0
                ? lines.stream().skip(1).filter(Names::isWorld).toList()
                : null;
    }

    public List<UUID> all() throws IOException {
        return volume.list(folder).stream()
                .filter(ID.asMatchPredicate())
                .map(UUID::fromString)
                .toList();
    }

    public void put(UUID id, List<String> names) throws IOException {
        volume.replace(file(id), (FORMAT + "\n" + String.join("\n", names)).getBytes(StandardCharsets.UTF_8));
    }

    /** It does no harm if a crash brings the file back. */
    void remove(UUID id) throws IOException {
        volume.delete(file(id));
    }

    /** Not durable until {@link #makeDurable}. */
    void copyFrom(WorldIds other, UUID id) throws IOException {
        if (volume.stat(file(id)) == null) volume.link(other.file(id), file(id));
    }

    void makeDurable() throws IOException {
        volume.syncDirectory(folder);
    }

    private Path file(UUID id) {
        return folder.resolve(id.toString());
    }
}
