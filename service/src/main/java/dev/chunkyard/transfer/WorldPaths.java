package dev.chunkyard.transfer;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.WorldNotes;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** The paths by which a world's files travel: relative to its folder, with {@code /} between names. */
public final class WorldPaths {
    /** The most files in one world. */
    public static final int MAX_FILES = 1_000_000;

    /** The most of a file that travels in one message. */
    public static final int PIECE_BYTES = 256 << 10;

    /** The folders of a dimension that are the same in both layouts but for where they lie. */
    public static final List<String> CHUNK_FOLDERS = List.of("region/", "entities/", "poi/");

    /** The file of a world's tags, and of the game's settings. */
    public static final String LEVEL = "level.dat";

    /** The file that an export has beside its {@code level.dat}: see {@link Manifest}. */
    public static final String MANIFEST = "chunkyard-export.json";

    private static final int MAX_DEPTH = 32;
    private static final int MAX_NAME_BYTES = 255;
    private static final int MAX_CHARACTERS = 1024;
    private static final Set<String> LOCAL = Set.of(WorldNotes.FILE, WorldNotes.SNAPSHOT_FILE, "session.lock");

    private WorldPaths() {}

    /** Whether a file speaks of one copy of a world and not of its content, and so never travels. */
    public static boolean isLocal(String path) {
        return LOCAL.contains(path) || path.endsWith(Volume.PARTIAL);
    }

    /** What the paths of a vanilla dimension start with before 26.1. */
    public static String classicPrefix(String dimension) {
        String folder = requireNonNull(Layout.CLASSIC.get(dimension));
        return folder.isEmpty() ? "" : folder + "/";
    }

    /** What the paths of a dimension start with since 26.1. */
    public static String modernPrefix(String dimension) {
        return "dimensions/" + dimension.replace(':', '/') + "/";
    }

    /** Where {@code path} lies under {@code folder}. Refuses one that would lie elsewhere. */
    public static Path resolve(Path folder, String path) {
        if (path.length() > MAX_CHARACTERS)
            throw refused(path, "is longer than the limit of " + MAX_CHARACTERS + " characters");
        String[] names = path.split("/", -1);
        if (names.length > MAX_DEPTH) throw refused(path, "lies deeper than the limit of " + MAX_DEPTH + " folders");
        Path file = folder;
        for (String name : names) {
            if (name.getBytes(StandardCharsets.UTF_8).length > MAX_NAME_BYTES)
                throw refused(path, "has a name that is too long");
            Path child;
            try {
                child = file.resolve(name);
            } catch (InvalidPathException _) {
                throw refused(path, "cannot be a file name here; rename it, or use a UTF-8 locale");
            }
            if (name.isEmpty() || name.equals(".") || name.equals("..") || !file.equals(child.getParent())) {
                throw refused(path, "would not lie inside the world's folder");
            }
            file = child;
        }
        return file;
    }

    private static Refusal refused(String path, String why) {
        return Refusal.invalid("the file " + Names.quote(path) + " " + why);
    }
}
