package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.FormatException;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies of maps on the shard's disk, one to a file. Several shards may share the folder. Whatever goes wrong with it
 * costs a download, and is only logged.
 */
final class MapFolder {
    /** Beyond this, the files that were used longest ago go. */
    private static final long BYTES = 4L << 30;

    private static final String SUFFIX = ".chunkyard-map";
    private static final Logger LOG = LoggerFactory.getLogger(MapFolder.class);

    private final Path folder;

    MapFolder(Path folder) {
        this.folder = folder;
    }

    boolean has(String world) {
        return !filesOf(world).isEmpty();
    }

    boolean has(Target name) {
        return Files.exists(fileOf(name));
    }

    @Nullable
    MapCopy read(Target name) {
        return has(name) ? read(fileOf(name)) : null;
    }

    /** Of any dimension and snapshot, the last used first. */
    Stream<MapCopy> readAll(String world) {
        return filesOf(world).stream().map(this::read).filter(Objects::nonNull);
    }

    void write(Target name, MapCopy copy) {
        Path draft = folder.resolve(UUID.randomUUID() + ".partial" + SUFFIX);
        try {
            Files.createDirectories(folder);
            Files.write(draft, MapCopyCodec.encode(copy));
            Files.move(draft, fileOf(name), StandardCopyOption.ATOMIC_MOVE);
            long bytes = 0;
            for (Path file : files("")) {
                bytes += file.toFile().length();
                if (bytes > BYTES) Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            LOG.warn("Could not keep {} in {}: {}", name, folder, e.toString());
            var _ = draft.toFile().delete();
        }
    }

    void delete(String world) {
        filesOf(world).forEach(file -> {
            var _ = file.toFile().delete();
        });
    }

    private @Nullable MapCopy read(Path file) {
        try {
            MapCopy copy = MapCopyCodec.decode(Files.readAllBytes(file));
            var _ = file.toFile().setLastModified(System.currentTimeMillis());
            return copy;
        } catch (IOException | FormatException e) {
            LOG.warn("The kept map {} is of no use, and will be fetched again: {}", file, e.getMessage());
            return null;
        }
    }

    private List<Path> filesOf(String world) {
        return files(hash(world));
    }

    /** The last used first. */
    private List<Path> files(String prefix) {
        File[] found = folder.toFile().listFiles((_, name) -> name.startsWith(prefix) && name.endsWith(SUFFIX));
        Map<File, Long> used = Maps.toMap(Arrays.asList(requireNonNullElse(found, new File[0])), File::lastModified);
        return used.keySet().stream()
                .sorted(Comparator.comparing(used::get).reversed())
                .map(File::toPath)
                .toList();
    }

    private Path fileOf(Target name) {
        return folder.resolve(
                hash(name.world()) + "-" + hash(name.id() + "/" + name.snapshot() + "/" + name.dimension()) + SUFFIX);
    }

    private static String hash(String text) {
        return HexFormat.of().formatHex(ContentHash.of(text.getBytes(StandardCharsets.UTF_8)));
    }
}
