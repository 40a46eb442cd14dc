package dev.chunkyard.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** The worlds written by the game that lie in the folder named by {@code CHUNKYARD_TEST_WORLDS}, if it is set. */
public final class TestWorlds {
    private TestWorlds() {}

    /** A world's folder, which must only be read. */
    public static Optional<Path> find(String name) {
        return Optional.ofNullable(System.getenv("CHUNKYARD_TEST_WORLDS"))
                .filter(folder -> !folder.isEmpty())
                .map(folder -> Path.of(folder, name))
                .filter(Files::isDirectory);
    }

    /** The folder of a world's overworld region files, in either layout. */
    public static Path regionFolder(Path world) {
        Path modern = world.resolve("dimensions/minecraft/overworld/region");
        return Files.isDirectory(modern) ? modern : world.resolve("region");
    }

    /** Makes a writable copy of a folder, and returns {@code to}. */
    public static Path copy(Path from, Path to) throws IOException {
        try (Stream<Path> paths = Files.walk(from)) {
            for (Path path : paths.filter(Files::isRegularFile).toList()) {
                Path target = to.resolve(from.relativize(path).toString());
                Files.createDirectories(target.getParent());
                Files.write(target, Files.readAllBytes(path));
            }
        }
        return to;
    }
}
