package dev.chunkyard.backup;

import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;

/** Holds files still by giving them second names. Nothing is synced, since a restart discards them. */
final class Links {
    private Links() {}

    static void tree(Volume volume, Path from, Path to, Predicate<Path> wanted) throws IOException {
        volume.createDirectory(to);
        for (String name : volume.list(from)) {
            if (name.endsWith(Volume.PARTIAL) || !wanted.test(from.resolve(name))) continue;
            if (volume.isDirectory(from.resolve(name))) tree(volume, from.resolve(name), to.resolve(name), wanted);
            else volume.link(from.resolve(name), to.resolve(name));
        }
    }
}
