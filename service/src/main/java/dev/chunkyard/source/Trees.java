package dev.chunkyard.source;

import dev.chunkyard.transfer.NotImported;
import dev.chunkyard.transfer.WorldPaths;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** Lists folders and zips alike: as files by their path, without the litter that operating systems add. */
final class Trees {
    /** Region files of nothing but void, the best case, shrink to about a fiftieth. */
    private static final int MAX_INFLATION = 250;

    private static final int MAX_PATH_CHARACTERS = 2048;
    private static final long ALWAYS_ALLOWED_BYTES = 64 << 20;
    private static final Set<String> LITTER =
            Set.of("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "lost+found");

    private Trees() {}

    /** Adds the files under a folder. A link that leads out of it counts only for chunks; other such are noted. */
    static void addFolder(Path folder, String prefix, SortedMap<String, SourceFile> tree, List<String> notes)
            throws IOException {
        Path real = folder.toRealPath();
        Files.walkFileTree(real, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            private int outside;

            @Override
            public FileVisitResult preVisitDirectory(Path inner, BasicFileAttributes attributes) {
                return isLitter(String.valueOf(inner.getFileName()))
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            // What a link back to a folder above it leads to is being listed already.
            @Override
            public FileVisitResult visitFileFailed(Path file, IOException cause) throws IOException {
                if (cause instanceof FileSystemLoopException || isLitter(String.valueOf(file.getFileName())))
                    return FileVisitResult.CONTINUE;
                throw cause;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                String path = prefix + real.relativize(file);
                boolean chunks = path.endsWith(".mca") || path.endsWith(".mcc");
                if (attributes.isSymbolicLink())
                    throw NotImported.because("the link " + Names.quote(file.toString()) + " leads nowhere");
                if (!attributes.isRegularFile()) return FileVisitResult.CONTINUE;
                if (chunks || file.toRealPath().startsWith(real)) {
                    add(tree, path, new SourceFile(attributes.size(), () -> Files.newInputStream(file)));
                } else if (outside++ == 0) {
                    notes.add("Links that lead out of the folder were left out, but for region files: first "
                            + Names.quote(path) + ".");
                }
                return FileVisitResult.CONTINUE;
            }
        });
    }

    static boolean isLitter(String name) {
        return LITTER.contains(name) || name.startsWith("._");
    }

    static ZipFile openZip(Path file) throws IOException {
        try {
            return new ZipFile(file.toFile(), StandardCharsets.UTF_8);
        } catch (ZipException _) {
            // Windows writes names in its own code page, and does not say which. In this one any bytes are a name.
            return new ZipFile(file.toFile(), Charset.forName("IBM437"));
        }
    }

    static void addZip(ZipFile zip, long zipBytes, SortedMap<String, SourceFile> tree) {
        long left = ALWAYS_ALLOWED_BYTES + zipBytes * MAX_INFLATION;
        for (ZipEntry entry : Collections.list(zip.entries())) {
            if (entry.isDirectory() || entry.getName().endsWith("\\")) continue;
            if (entry.getSize() < 0 || entry.getSize() > left) {
                throw NotImported.because("the zip would inflate to over " + MAX_INFLATION
                        + " times its size; if you trust it, unpack it and import the folder");
            }
            left -= entry.getSize();
            add(tree, entry.getName(), new SourceFile(entry.getSize(), () -> checked(zip, entry)));
        }
    }

    /** {@link ZipFile} never compares an entry with its checksum. */
    private static InputStream checked(ZipFile zip, ZipEntry entry) throws IOException {
        return new CheckedInputStream(zip.getInputStream(entry), new CRC32()) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                int read = super.read(into, offset, length);
                if (read < 0 && getChecksum().getValue() != entry.getCrc())
                    throw new ZipException("its checksum is wrong");
                return read;
            }
        };
    }

    private static void add(SortedMap<String, SourceFile> tree, String given, SourceFile file) {
        if (given.length() > MAX_PATH_CHARACTERS)
            throw NotImported.because("the path " + Names.quote(given) + " is too long");
        List<String> names = Stream.of(given.split("[/\\\\]", -1))
                .filter(name -> !name.isEmpty() && !name.equals("."))
                .toList();
        if (names.contains(".."))
            throw NotImported.because("the file " + Names.quote(given) + " would lie outside the world's folder");
        if (names.isEmpty() || names.stream().anyMatch(Trees::isLitter)) return;
        if (tree.put(String.join("/", names), file) != null)
            throw NotImported.because("the file " + Names.quote(given) + " occurs twice");
        if (tree.size() > WorldPaths.MAX_FILES)
            throw NotImported.because("there are more than the limit of " + WorldPaths.MAX_FILES + " files");
    }
}
