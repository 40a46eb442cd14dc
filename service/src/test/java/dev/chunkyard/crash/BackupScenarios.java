package dev.chunkyard.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.backup.line.Moment;
import dev.chunkyard.backup.store.ObjectStore;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.server.Restores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a backup in a folder and a restore promise. */
final class BackupScenarios {
    private record BackedUp(List<Moment> moment, Model model) {}

    private record Put(String name, String content, boolean replace) {}

    private static final Path STORE = Path.of("/mnt/backup").toAbsolutePath();

    private static @Nullable BackedUp backedUp;

    private BackupScenarios() {}

    /** An object is old or new while it is written, and stays once the store has answered. */
    static PowerCuts store(SimulatedDisk disk) throws IOException {
        mount(disk);
        // A writer was killed just before its syncs of folders.
        disk.createDirectory(STORE.resolve("killed/log"));
        try (DiskFile file = disk.open(STORE.resolve("killed/log/1"), Disk.Mode.CREATE)) {
            file.writeFully("tried before".getBytes(UTF_8), 0);
            file.sync();
        }
        PowerCuts cuts = new PowerCuts(disk, _ -> {});
        ObjectStore store = vault(disk).store();
        Map<String, String> stored = new HashMap<>();
        for (Put put : List.of(
                new Put("killed/log/1", "tried before", false),
                new Put("line/log/1", "a segment", false),
                new Put("line/head", "the first head", true),
                new Put("line/head", "the second head", true))) {
            Map<String, String> before = Map.copyOf(stored);
            stored.put(put.name(), put.content());
            Map<String, String> after = Map.copyOf(stored);
            cuts.promise(
                    "the start of " + put, lost -> assertThat(read(lost, after)).isIn(before, after));
            if (put.replace()) store.put(put.name(), put.content().getBytes(UTF_8));
            else
                assertThat(store.putIfAbsent(put.name(), put.content().getBytes(UTF_8)))
                        .isEqualTo(put.name().startsWith("line/"));
            cuts.promise(put.toString(), lost -> assertThat(read(lost, after)).isEqualTo(after));
        }
        return cuts;
    }

    static PowerCuts restoreIntoAFolderJustMade(SimulatedDisk disk) throws IOException {
        disk.put(Workload.DATA.resolveSibling("other"), new byte[0]);
        disk.createDirectory(Workload.DATA);
        return restore(disk);
    }

    /** A server refuses the folder, or finds it empty or whole. Once the restore has ended, it finds it whole. */
    static PowerCuts restore(SimulatedDisk disk) throws IOException {
        BackedUp source = backedUp();
        PowerCuts cuts = new PowerCuts(disk, lost -> {
            if (!isRefused(lost) && !lost.list(Workload.DATA).isEmpty()) Life.checkHolds(lost, source.model());
        });
        Restores.of(disk, Life.SETTINGS, (_, _, _, _) -> {}).all(source.moment(), Workload.DATA);
        cuts.promise("the restore", lost -> {
            Restores.checkFinished(lost, Workload.DATA);
            Life.checkHolds(lost, source.model());
        });
        return cuts;
    }

    private static boolean isRefused(SimulatedDisk disk) {
        try {
            Restores.checkFinished(disk, Workload.DATA);
            return false;
        } catch (IOException _) {
            return true;
        }
    }

    /** A base with a world and its clone, and a log with an import and a save. */
    private static synchronized BackedUp backedUp() throws IOException {
        if (backedUp != null) return backedUp;
        SimulatedDisk disk = new SimulatedDisk();
        mount(disk);
        Vault vault = vault(disk);
        Path folder = Files.createTempDirectory("backed-up");
        try {
            Protected server = new Protected(folder.resolve("data"), vault);
            try (server) {
                server.start(Protected.QUICK);
                server.awaitSafe();
                server.run(Workload.create("a"), Workload.batch("a"), Workload.copy("a", "b"), Workload.checkpoint());
                server.takeBase();
                server.run(Backups.importing("a", "c"), Workload.batch("c"));
                server.awaitSafe();
            }
            backedUp = new BackedUp(Protected.find(vault, null, null), server.model);
            return backedUp;
        } finally {
            new Volume(new LocalDisk()).deleteTree(folder);
        }
    }

    /** Those of the names in {@code wanted} that the store has. */
    private static Map<String, String> read(SimulatedDisk disk, Map<String, String> wanted) throws IOException {
        ObjectStore store = vault(disk).store();
        Map<String, String> found = new HashMap<>();
        for (String name : wanted.keySet()) {
            if (store.get(name) instanceof byte[] content) found.put(name, new String(content, UTF_8));
        }
        return found;
    }

    private static void mount(SimulatedDisk disk) throws IOException {
        new Volume(disk).createDirectories(STORE.getRoot(), STORE);
    }

    private static Vault vault(SimulatedDisk disk) throws IOException {
        return new Target(STORE.toString(), null, null).open(disk);
    }
}
