package dev.chunkyard.backup.restore;

import com.google.common.collect.ImmutableSortedMap;
import dev.chunkyard.backup.line.Moment;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.tree.TreeReader;
import dev.chunkyard.backup.tree.Unpacker;
import dev.chunkyard.command.BackupTerm;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Refusal;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/** Makes a data folder of a moment: unpacks each group's base, runs the state machine over its log, and merges them. */
public final class Restore {
    /** While a data folder holds this file, it is not whole, and all in it is a restore's own. */
    public static final String UNFINISHED = "restore-unfinished";

    /** Hears how far a stage has come. */
    public interface Progress {
        void at(String stage, String unit, long done, long total);
    }

    /**
     * What was restored.
     *
     * @param groups by number, the time of the last change that each holds, or of its base
     * @param notes for the operator
     */
    public record Result(SortedMap<Integer, Instant> groups, long quarantinedSaves, List<String> notes) {
        public Instant asOf() {
            return Collections.max(groups.values());
        }
    }

    private interface Filling {
        Result fill(Path data) throws IOException;
    }

    private static final String LOST_AND_FOUND = "lost+found";

    private final Disk disk;
    private final Volume volume;
    private final Replica.Opener opener;
    private final Merger merger;
    private final Progress progress;

    public Restore(Disk disk, Replica.Opener opener, Merger merger, Progress progress) {
        this.disk = disk;
        this.volume = new Volume(disk);
        this.merger = merger;
        this.opener = opener;
        this.progress = progress;
    }

    /** Everything, into a folder that is absent, empty, or left by a restore that did not end. */
    public Result all(List<Moment> groups, Path folder) throws IOException {
        return into(folder.toAbsolutePath().normalize(), data -> {
            SortedMap<Integer, Instant> times = new TreeMap<>();
            long quarantined = 0;
            for (Moment moment : groups) {
                Path part = moment.group() == 0
                        ? data
                        : data.resolve(Merger.PARTS).resolve(Integer.toString(moment.group()));
                volume.createDirectories(data, part);
                Result result =
                        group(moment, part, Selection.ALL, groups.size() == 1 ? "" : " group " + moment.group());
                times.putAll(result.groups());
                quarantined += result.quarantinedSaves();
            }
            return new Result(times, quarantined, merger.merge(data));
        });
    }

    /** As {@link #all}, with no more than it takes to have the world of this name and its snapshots. */
    public Result world(Moment moment, Path folder, String name) throws IOException {
        Selection selection = Selection.of(moment, name);
        return into(folder.toAbsolutePath().normalize(), data -> group(moment, data, selection, ""));
    }

    private Result into(Path data, Filling filling) throws IOException {
        Path marker = data.resolve(UNFINISHED);
        if (volume.stat(marker) == null && !others(data).isEmpty())
            throw new Refusal(
                    Refusal.Kind.EXISTS,
                    data + " is not empty, and a restore overwrites nothing; choose another folder");
        Path existing = data;
        while (volume.stat(existing) == null) existing = Volume.parent(existing);
        volume.createDirectories(existing, data);
        Result result;
        try (Closeable lock = disk.tryLock(marker)) {
            if (lock == null)
                throw new Refusal(Refusal.Kind.PRECONDITION, "another restore into " + data + " is running");
            volume.syncDirectory(data);
            for (String name : others(data)) volume.deleteTree(data.resolve(name));
            result = filling.fill(data);
            volume.delete(marker);
        }
        volume.syncDirectory(data);
        // Whoever made the folder before this restore need not have synced its name.
        volume.syncDirectory(Volume.parent(data));
        return result;
    }

    /** {@code label} follows the name of each stage. */
    private Result group(Moment moment, Path data, Selection selection, String label) throws IOException {
        Manifest manifest = moment.manifest();
        new Unpacker(
                        new TreeReader(moment.vault(), moment.line().id()::pack),
                        volume,
                        (done, total) -> progress.at("Fetching" + label, "MiB", done >> 20, total >> 20))
                .unpack(manifest.getRoot(), data, path -> selection.wants(data.relativize(path)));
        return replay(moment, data, StateImage.parseFrom(manifest.getImage()), selection, label);
    }

    /** Without the terms of the backup, so that the copy begins a line of its own. */
    private Result replay(Moment moment, Path data, StateImage image, Selection selection, String label)
            throws IOException {
        StateImage.Builder start = image.toBuilder().clearBackupTerms().clearUnwritten();
        image.getUnwrittenList().stream().filter(selection::wants).forEach(start::addUnwritten);
        long first = moment.base().getFirstSegment();
        long segments = moment.line().lastSegment(moment.base()) - first + 1;
        try (Replica replica = opener.open(data, start.build())) {
            Instant asOf = moment.replay((segment, firstIndex, entries) -> {
                List<Command> commands = new ArrayList<>();
                for (int i = 0; i < entries.size(); i++) {
                    Command command = Command.parseFrom(entries.get(i).getCommand());
                    if (!selection.wants(command)) continue;
                    stage(moment, replica, firstIndex + i, entries.get(i));
                    commands.add(
                            command.hasBeginBackupTerm()
                                    ? command.toBuilder()
                                            .setBeginBackupTerm(BackupTerm.getDefaultInstance())
                                            .build()
                                    : command);
                }
                replica.apply(commands);
                progress.at("Replaying" + label, "segments", segment - first + 1, segments);
            });
            return new Result(ImmutableSortedMap.of(moment.group(), asOf), replica.quarantinedSaves(), List.of());
        }
    }

    private void stage(Moment moment, Replica replica, long index, Segment.Entry entry) throws IOException {
        for (var folder : entry.getStagedMap().entrySet()) {
            TreeReader reader =
                    new TreeReader(moment.vault(), pack -> moment.line().id().stagedPack(index, pack));
            new Unpacker(reader, volume, (_, _) -> {})
                    .unpack(folder.getValue(), replica.staged(UUID.fromString(folder.getKey())), _ -> true);
        }
    }

    private List<String> others(Path data) throws IOException {
        return volume.list(data).stream()
                .filter(name -> !name.equals(UNFINISHED) && !name.equals(LOST_AND_FOUND))
                .toList();
    }
}
