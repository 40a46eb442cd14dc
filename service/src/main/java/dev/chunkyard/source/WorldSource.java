package dev.chunkyard.source;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.transfer.FileSink;
import dev.chunkyard.transfer.NotImported;
import dev.chunkyard.transfer.PolarImport;
import dev.chunkyard.transfer.WorldPaths;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** The world in a folder, a zip or a Polar file, as the files that the server should get. It only reads. */
public final class WorldSource implements Closeable {
    private final SortedMap<String, SourceFile> files;
    private final List<String> notes;
    private final @Nullable ZipFile zip;

    private final @Nullable PolarImport polar;

    private WorldSource(
            SortedMap<String, SourceFile> tree, SourceOptions options, List<String> notes, @Nullable ZipFile zip) {
        WorldFinder finder = new WorldFinder(tree, options, notes);
        files = finder.find();
        polar = finder.polar() instanceof String path
                ? new PolarImport(
                        path, options.dimension() instanceof String key ? WorldFinder.key(key) : Names.OVERWORLD)
                : null;
        this.notes = notes;
        this.zip = zip;
    }

    public static WorldSource open(Path given, SourceOptions options) throws IOException {
        Path path = given.toAbsolutePath().normalize();
        if (!Files.exists(path)) throw Refusal.notFound("there is no file or folder " + Names.quote(path.toString()));
        if (path.endsWith("level.dat")) path = Volume.parent(path);
        if (Files.isDirectory(path)) return ofFolder(path, options);
        return WorldFinder.isPolar(path.toString()) ? ofPolar(path, options) : ofZip(path, options);
    }

    private static WorldSource ofPolar(Path file, SourceOptions options) throws IOException {
        var only = new SourceFile(Files.size(file), () -> Files.newInputStream(file));
        return new WorldSource(
                new TreeMap<>(Map.of(String.valueOf(file.getFileName()), only)), options, new ArrayList<>(), null);
    }

    /** The file that is a Polar map, if the world is one. */
    public @Nullable PolarImport polar() {
        return polar;
    }

    private static WorldSource ofFolder(Path folder, SourceOptions options) throws IOException {
        String name = folder.getFileName() instanceof Path last ? last.toString() : "world";
        SortedMap<String, SourceFile> tree = new TreeMap<>();
        List<String> notes = new ArrayList<>();
        Trees.addFolder(folder, name + "/", tree, notes);
        for (String suffix : WorldFinder.BUKKIT.keySet()) {
            Path beside = folder.resolveSibling(name + suffix);
            if (!options.alone() && Files.isDirectory(beside))
                Trees.addFolder(beside, name + suffix + "/", tree, notes);
        }
        return new WorldSource(tree, options, notes, null);
    }

    private static WorldSource ofZip(Path file, SourceOptions options) throws IOException {
        ZipFile zip;
        try {
            zip = Trees.openZip(file);
        } catch (ZipException e) {
            throw NotImported.because(whyNoZip(file.toString().toLowerCase(Locale.ROOT), e));
        }
        try {
            SortedMap<String, SourceFile> tree = new TreeMap<>();
            List<String> notes = new ArrayList<>();
            Trees.addZip(zip, Files.size(file), tree);
            return new WorldSource(tree, options, notes, zip);
        } catch (IOException | RuntimeException e) {
            zip.close();
            throw e;
        }
    }

    private static String whyNoZip(String name, ZipException cause) {
        if (name.endsWith(".slime")) return WorldFinder.OTHER_LOADER;
        if (name.endsWith(".mca")) return "this is one region file; import the folder that holds it";
        if (name.endsWith(".zip")) return "the zip is cut short, damaged or encrypted (" + cause.getMessage() + ")";
        return "it is neither a folder nor a zip; if it is another kind of archive, unpack it first";
    }

    /** The size of all the files. */
    public long bytes() {
        return files.values().stream().mapToLong(SourceFile::size).sum();
    }

    /** What was taken or left out that the user may not expect, as sentences. */
    public List<String> notes() {
        return List.copyOf(notes);
    }

    public void send(FileSink sink) throws IOException {
        for (var file : files.entrySet()) {
            try (InputStream in = file.getValue().opener().open()) {
                send(file.getKey(), file.getValue().size(), in, sink);
            } catch (ZipException | EOFException e) {
                throw NotImported.because(
                        "the zip is damaged at " + Names.quote(file.getKey()) + ": " + e.getMessage());
            }
        }
    }

    private void send(String path, long size, InputStream in, FileSink sink) throws IOException {
        for (long at = 0; at == 0 || at < size; at += WorldPaths.PIECE_BYTES) {
            int length = (int) Math.min(WorldPaths.PIECE_BYTES, size - at);
            byte[] data = in.readNBytes(length);
            if (data.length < length) throw wrongSize(path);
            sink.piece(at == 0 ? path : "", data);
        }
        if (in.read(new byte[1], 0, 1) >= 0) throw wrongSize(path);
    }

    private Refusal wrongSize(String path) {
        return NotImported.because(
                zip != null
                        ? "the zip is damaged: " + Names.quote(path) + " has not the size that it states"
                        : Names.quote(path) + " changed while it was read; stop the game that has the world open");
    }

    @Override
    public void close() throws IOException {
        if (zip != null) zip.close();
    }
}
