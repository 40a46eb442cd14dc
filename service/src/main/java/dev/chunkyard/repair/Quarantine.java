package dev.chunkyard.repair;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Keeps damaged files under a name made from their content, so that a repair that is repeated adds no copy. */
final class Quarantine {
    private static final int READ_BYTES = 1 << 20;

    private Quarantine() {}

    /** Durably copies the region's files, and those of its damaged oversized chunks. Returns their folder. */
    static Path keep(Volume volume, Path data, Dimension dimension, RegionFile region, List<Damage> damage)
            throws IOException {
        List<Path> files = new ArrayList<>();
        for (Path file : List.of(region.path(), region.voidPath())) {
            if (volume.stat(file) != null) files.add(file);
        }
        for (Damage each : damage) {
            if (each.chunk() == null) continue;
            Path external = region.path().resolveSibling(RegionPos.externalName(each.chunk()));
            if (volume.stat(external) != null) files.add(external);
        }
        Path folder = Layout.modern(
                        data.resolve("quarantine/worlds")
                                .resolve(dimension.world().name()),
                        dimension.key())
                .resolve(hash(volume, files));
        volume.createDirectories(data, folder);
        for (Path file : files) {
            Path copy = folder.resolve(file.getFileName());
            volume.rename(volume.prepareCopy(file, copy), copy);
        }
        return folder;
    }

    private static String hash(Volume volume, List<Path> files) throws IOException {
        Hasher hasher = Hashing.sha256().newHasher();
        for (Path path : files) {
            try (DiskFile file = volume.open(path, Disk.Mode.READ)) {
                for (long at = 0, size = file.size(); at < size; at += READ_BYTES)
                    hasher.putBytes(file.readUpTo(at, (int) Math.min(READ_BYTES, size - at)));
            }
        }
        return hasher.hash().toString().substring(0, 12);
    }
}
