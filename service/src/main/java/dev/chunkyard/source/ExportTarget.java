package dev.chunkyard.source;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.transfer.FileSink;
import dev.chunkyard.transfer.PolarExport;
import dev.chunkyard.transfer.WorldPaths;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The folder, zip or Polar file that an export goes to. It is built under another name and synced first, so that what has the real
 * name is whole. Nothing is ever overwritten.
 */
public final class ExportTarget implements FileSink, Closeable {
    private static final String ZIP = ".zip";

    private final Volume volume = new Volume(new LocalDisk());
    private final Path target;
    private final String world;

    /** Whether the target is a folder that is there already, which may be a mount point and so is filled in place. */
    private final boolean inPlace;

    private final Path partial;
    private final boolean polar;
    private final Set<Path> folders = new HashSet<>();
    private @Nullable ZipOutputStream zip;
    private @Nullable FileOutputStream file;

    /** A name that ends in {@code .zip} makes a zip, with one folder named after the world. */
    public ExportTarget(Path given, String world) throws IOException {
        this.target = given.toAbsolutePath().normalize();
        this.world = Names.world(world);
        inPlace = Files.isDirectory(target);
        if (inPlace
                ? !volume.list(target).stream().allMatch(Trees::isLitter)
                : Files.exists(target, LinkOption.NOFOLLOW_LINKS)) {
            throw new Refusal(
                    Refusal.Kind.EXISTS,
                    Names.quote(target.toString()) + " is in the way; export to a new name"
                            + (inPlace ? " or an empty folder" : ""));
        }
        Path parent = inPlace ? target : Volume.parent(target);
        Files.createDirectories(parent);
        partial = parent.resolve("export-" + UUID.randomUUID() + Volume.PARTIAL);
        polar = !inPlace && WorldFinder.isPolar(target.toString());
        if (polar) {
            file = new FileOutputStream(partial.toFile());
        } else if (!inPlace && target.toString().toLowerCase(Locale.ROOT).endsWith(ZIP)) {
            file = new FileOutputStream(partial.toFile());
            zip = new ZipOutputStream(new BufferedOutputStream(file, WorldPaths.PIECE_BYTES));
            // Chunks are compressed already, so only their padding is to be won.
            zip.setLevel(Deflater.BEST_SPEED);
        } else {
            folders.add(Files.createDirectory(partial));
        }
    }

    /** Whether it is one Polar file. */
    public boolean isPolar() {
        return polar;
    }

    @Override
    public void piece(String path, byte[] data) throws IOException {
        if (polar && !path.isEmpty() && !path.equals(PolarExport.PATH))
            throw Refusal.precondition("the server is too old to export Polar maps");
        if (zip != null) {
            if (!path.isEmpty()) {
                WorldPaths.resolve(partial, path);
                zip.putNextEntry(new ZipEntry(world + "/" + path));
            }
            zip.write(data);
            return;
        }
        if (!polar && !path.isEmpty()) {
            endFile();
            Path next = WorldPaths.resolve(partial, path);
            Files.createDirectories(Volume.parent(next));
            for (Path folder = Volume.parent(next); folders.add(folder); ) folder = Volume.parent(folder);
            file = new FileOutputStream(Files.createFile(next).toFile());
        }
        requireNonNull(file, "the first piece has no path").write(data);
    }

    /** Gives the export its real name, durably. */
    public void finish() throws IOException {
        if (zip != null) {
            zip.finish();
            zip.flush();
        }
        endFile();
        for (Path folder : folders) volume.syncDirectory(folder);
        if (inPlace) {
            for (String name : volume.list(partial)) Files.move(partial.resolve(name), target.resolve(name));
        } else {
            Files.move(partial, target);
        }
        volume.syncDirectory(Volume.parent(partial));
    }

    private void endFile() throws IOException {
        try (FileOutputStream ended = file) {
            file = null;
            if (ended != null) ended.getFD().sync();
        }
    }

    /** Removes whatever was not finished. */
    @Override
    public void close() throws IOException {
        try {
            if (file != null) file.close();
        } finally {
            volume.deleteTree(partial);
        }
    }
}
