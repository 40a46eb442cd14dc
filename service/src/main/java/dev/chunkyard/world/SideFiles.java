package dev.chunkyard.world;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Limits;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files beside a map: those in a world's folder that are neither the game's nor the server's own. */
public final class SideFiles {
    /** The sizes of the files that are within the limits, by name, and the names of the others. */
    public record Listing(NavigableMap<String, Long> sizes, List<String> pastLimits) {}

    public static final String LIMITS = "a map may have " + Limits.FILES + " files, of " + (Limits.FILE_BYTES >> 20)
            + " MiB each and " + (Limits.ALL_FILES_BYTES >> 20) + " MiB together";

    private static final int MAX_DEPTH = 8;
    private static final int MAX_NAME_CHARS = 255;

    /** Players' data is among these, which a token that may read a map has no business with. */
    private static final Pattern RESERVED = Pattern.compile(
            "(region|entities|poi|dim-?\\d+|dimensions|data|datapacks|generated|players|playerdata|stats|advancements"
                    + "|session\\.lock|uid\\.dat|level\\.dat[^/]*|chunkyard[^/]*)(/.*)?"
                    + "|.*\\.(mca|mcc|void|chunkyard-partial)(/.*)?",
            Pattern.CASE_INSENSITIVE);

    private SideFiles() {}

    public static boolean isName(String name) {
        return isWellFormed(name) && !RESERVED.matcher(name).matches();
    }

    /** Where a file lies. Refuses a name that would lead elsewhere, or to a file of the game or the server. */
    public static Path path(Path world, String name) {
        if (!isWellFormed(name)) {
            throw invalid(
                    name,
                    "use up to " + MAX_NAME_CHARS + " characters with / between at most " + MAX_DEPTH
                            + " parts, none of \\ : * ? \" < > | or control characters, and no dot or space at either end of a part");
        }
        if (!isName(name)) throw invalid(name, "the game or the server keeps that name for itself");
        try {
            return world.resolve(name);
        } catch (InvalidPathException _) {
            throw invalid(name, "start the server in a UTF-8 locale");
        }
    }

    /** An imported world may hold more than the limits allow. Then the first by name count. */
    public static Listing list(Volume volume, Path world) throws IOException {
        NavigableMap<String, Long> sizes = new TreeMap<>();
        collect(volume, world, "", sizes);
        List<String> past = new ArrayList<>();
        long bytes = 0;
        int count = 0;
        for (var file : sizes.entrySet()) {
            long size = file.getValue();
            if (fits(count + 1, size, bytes + size)) {
                count++;
                bytes += size;
            } else {
                past.add(file.getKey());
            }
        }
        past.forEach(sizes::remove);
        return new Listing(sizes, past);
    }

    /** Null if there is no such file. */
    public static byte @Nullable [] read(Volume volume, Path world, String name) throws IOException {
        if (!(find(volume, world, name) instanceof Disk.Entry entry)) return null;
        if (entry.size() > Limits.FILE_BYTES)
            throw Refusal.tooLarge("the file " + Names.quote(name) + " is only in exports: " + LIMITS);
        return volume.read(path(world, name), Limits.FILE_BYTES);
    }

    /** Null if there is no such file. */
    public static Disk.@Nullable Entry find(Volume volume, Path world, String name) throws IOException {
        Path file = path(world, name);
        // From the top, since asking below a file is an error.
        Path folder = world;
        for (Path part : world.relativize(file)) {
            if (!volume.isDirectory(folder)) return null;
            folder = folder.resolve(part);
        }
        return volume.stat(file) instanceof Disk.Entry entry && !entry.directory() ? entry : null;
    }

    /** Refuses a file that would pass a limit, or that some file system could not keep beside the others. */
    public static void checkRoom(Volume volume, Path world, String name, int size) throws IOException {
        var _ = path(world, name);
        NavigableMap<String, Long> others = new TreeMap<>();
        collect(volume, world, "", others);
        others.remove(name);
        long bytes = others.values().stream().mapToLong(Long::longValue).sum();
        if (!fits(others.size() + 1, size, bytes + size))
            throw Refusal.tooLarge("the file " + Names.quote(name) + " was not stored: " + LIMITS);
        String folded = name.toLowerCase(Locale.ROOT) + "/";
        for (String other : others.keySet()) {
            String theirs = other.toLowerCase(Locale.ROOT) + "/";
            if (folded.startsWith(theirs) || theirs.startsWith(folded))
                throw new Refusal(
                        Refusal.Kind.EXISTS,
                        "the file " + Names.quote(other) + " is in the way of " + Names.quote(name));
        }
    }

    /** Durable, and atomic. */
    @ChangesState
    public static void put(Volume volume, Path world, String name, byte[] content) throws IOException {
        Path file = path(world, name);
        volume.createDirectories(world, Volume.parent(file));
        // Deleting files leaves their folder, and the leader has seen that this one holds none.
        if (volume.isDirectory(file)) volume.deleteTree(file);
        volume.replace(file, content);
    }

    /** Durable. False if there is no such file. */
    @ChangesState
    public static boolean delete(Volume volume, Path world, String name) throws IOException {
        Path file = path(world, name);
        boolean there = find(volume, world, name) != null;

        if (!volume.isDirectory(Volume.parent(file)) || volume.isDirectory(file)) return false;
        if (there) volume.delete(file);
        // Also if it is gone: a killed process may have left that unsynced.
        volume.syncDirectory(Volume.parent(file));
        return there;
    }

    private static boolean fits(int count, long size, long total) {
        return count <= Limits.FILES && size <= Limits.FILE_BYTES && total <= Limits.ALL_FILES_BYTES;
    }

    private static void collect(Volume volume, Path folder, String prefix, Map<String, Long> sizes) throws IOException {
        for (String part : volume.list(folder)) {
            if (!isName(prefix + part) || !(volume.stat(folder.resolve(part)) instanceof Disk.Entry entry)) continue;
            if (entry.directory()) collect(volume, folder.resolve(part), prefix + part + "/", sizes);
            else sizes.put(prefix + part, entry.size());
        }
    }

    private static boolean isWellFormed(String name) {
        if (name.length() > MAX_NAME_CHARS) return false;
        String[] parts = name.split("/", -1);
        return parts.length <= MAX_DEPTH && Stream.of(parts).allMatch(Names::isWorld);
    }

    private static Refusal invalid(String name, String advice) {
        return Refusal.invalid(Names.quote(name) + " cannot name a file beside a map: " + advice);
    }
}
