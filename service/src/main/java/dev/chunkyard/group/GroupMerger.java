package dev.chunkyard.group;

import com.google.common.collect.Maps;
import dev.chunkyard.backup.restore.Merger;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.ConnectionAnswers;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.history.HistoryCopy;
import dev.chunkyard.history.Indexer;
import dev.chunkyard.state.SplitFolders;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Moves all groups' worlds, ids, snapshots, history and tables into one data folder, and leaves nothing of their cluster.
 * Writing the image, which then has no placement, ends the merge. Until then each step can be taken again.
 */
public final class GroupMerger implements Merger {
    private record Part(DataFolder data, StateImage image, Set<UUID> ids) {
        int number() {
            return image.getPlacement().getFirstSlot();
        }

        int endSlot() {
            return image.getPlacement().getEndSlot();
        }
    }

    private final Volume volume;

    public GroupMerger(Disk disk) {
        volume = new Volume(disk);
    }

    @Override
    public List<String> merge(Path folder) throws IOException {
        DataFolder data = DataFolder.at(folder);
        List<String> notes = new ArrayList<>();
        Part first = read(data);
        if (first.image().hasPlacement()) {
            List<Part> parts = from(first);
            StateImage image = parts.size() == 1 ? first.image() : join(data, parts, notes);
            volume.delete(data.roster());
            new ImageFile(volume, data.image())
                    .write(image.toBuilder().clearPlacement().build());
        }

        discard(data, data.root().resolve(SplitFolders.OFFSPRING));
        discard(data, data.root().resolve(PARTS));
        return notes;
    }

    /** In the order of their slots. */
    private List<Part> from(Part first) throws IOException {
        List<Part> parts = new ArrayList<>(List.of(first));
        for (int slot = first.endSlot();
                slot < Slots.COUNT;
                slot = parts.getLast().endSlot()) {
            parts.add(read(DataFolder.at(first.data().root().resolve(PARTS).resolve(Integer.toString(slot)))));
            if (parts.getLast().number() != slot) throw new IOException("group " + slot + " is missing");
        }

        // What a group still knows of a world that it has given to a later one does not count.
        Set<UUID> later = new HashSet<>();
        for (Part part : parts.reversed()) {
            part.ids().addAll(new WorldIds(volume, part.data().ids()).all());
            part.ids().removeIf(id -> !later.add(id));
        }
        return parts;
    }

    private Part read(DataFolder data) throws IOException {
        return new Part(data, new ImageFile(volume, data.image()).read(), new HashSet<>());
    }

    private StateImage join(DataFolder data, List<Part> parts, List<String> notes) throws IOException {
        List<Path> filled = List.of(data.worlds(), data.ids(), data.snapshots());
        for (Path folder : filled) volume.createDirectories(data.root(), folder);
        joinHistories(data, parts, notes);

        SnapshotTable own = new SnapshotTable(volume, data.root());
        for (UUID owner : own.worlds().keySet()) {
            if (own.isSeed(owner)) discard(data, data.snapshots().resolve(owner.toString()));
        }
        for (Part part : parts.subList(1, parts.size())) {
            // Linked, so that a second run still finds which group had a world.
            for (UUID id : part.ids()) {
                volume.delete(data.ids().resolve(id.toString()));
                volume.link(part.data().ids().resolve(id.toString()), data.ids().resolve(id.toString()));
            }
            for (String name : volume.list(part.data().worlds())) {
                if (Names.isWorld(name)) moveWorld(data, parts, part, name, notes);
            }
            moveSnapshots(part.data(), data);
            moveQuarantine(part, data);
        }
        for (Path folder : filled) volume.syncDirectory(folder);
        return joinTables(parts);
    }

    /** Two groups may have a name if their states are of slightly different times. The one that got it last keeps it. */
    private void moveWorld(DataFolder data, List<Part> parts, Part part, String name, List<String> notes)
            throws IOException {
        Path source = part.data().worlds().resolve(name);
        Path target = data.worlds().resolve(name);
        if (volume.stat(target) != null) {
            String other = freeName(data, parts, name);
            notes.add("Two groups had a world " + Names.quote(name) + ". The earlier one is now " + Names.quote(other)
                    + ".");
            int slot = parts.stream()
                    .flatMap(each -> each.image().getPlacement().getNamesList().stream())
                    .filter(place -> place.getName().equals(name))
                    .max(Comparator.comparingLong(NamePlace::getGeneration))
                    .map(NamePlace::getSlot)
                    .orElse(Slots.of(name));
            if (part.number() <= slot && slot < part.endSlot()) volume.rename(target, target.resolveSibling(other));
            else target = target.resolveSibling(other);
        }
        volume.move(source, target);
    }

    private String freeName(DataFolder data, List<Part> parts, String name) throws IOException {
        String stem =
                name.substring(0, name.offsetByCodePoints(0, Math.min(40, name.codePointCount(0, name.length()))));
        for (int number = 1; ; number++) {
            String other = stem + "-earlier-" + number;
            boolean taken = volume.stat(data.worlds().resolve(other)) != null;
            for (Part part : parts) taken |= volume.stat(part.data().worlds().resolve(other)) != null;
            if (!taken) return other;
        }
    }

    private void moveSnapshots(DataFolder from, DataFolder to) throws IOException {
        SnapshotTable table = new SnapshotTable(volume, from.root());
        Map<String, UUID> owners = Maps.uniqueIndex(table.worlds().keySet(), UUID::toString);
        for (String name : volume.list(from.snapshots())) {
            Path target = to.snapshots().resolve(name);
            if (owners.get(name) instanceof UUID owner) {
                if (table.isSeed(owner)) continue;
                // An empty place that the world left in an earlier group.
                discard(to, target);
            }
            if (volume.stat(target) == null) volume.move(from.snapshots().resolve(name), target);
        }
    }

    private void moveQuarantine(Part part, DataFolder data) throws IOException {
        Path source = part.data().root().resolve("quarantine");
        if (volume.stat(source) == null) return;

        Path kept = data.root().resolve("quarantine");
        volume.createDirectories(data.root(), kept);
        volume.rename(source, kept.resolve("group-" + part.number() + "-" + System.currentTimeMillis()));
    }

    private void joinHistories(DataFolder data, List<Part> parts, List<String> notes) throws IOException {
        List<HistoryCopy.Source> sources = new ArrayList<>();
        for (Part part : parts) {
            if (volume.stat(part.data().history()) == null) continue;
            if (HistoryCopy.isSound(part.data().history()))
                sources.add(new HistoryCopy.Source(part.data().history(), part.ids()));
            else notes.add("The history of group " + part.number() + " is damaged, and was left out.");
        }
        if (sources.isEmpty()) return;

        String next = Indexer.FILE + Volume.PARTIAL;
        deleteJournalFiles(data, next);
        HistoryCopy.merge(
                sources, data.journal().resolve(next), parts.getFirst().image().getIndex(), System.currentTimeMillis());
        deleteJournalFiles(data, Indexer.FILE + "-");
        volume.rename(data.journal().resolve(next), data.history());
    }

    /** SQLite keeps files beside a database, and would apply them to another of that name. */
    private void deleteJournalFiles(DataFolder data, String prefix) throws IOException {
        for (String name : volume.list(data.journal())) {
            if (name.startsWith(prefix)) volume.delete(data.journal().resolve(name));
        }
    }

    /**
     * Without the backup's terms, since the first group's line is of a part. Without claims too: their tokens lie in the
     * ranges that a later split hands out again.
     */
    private static StateImage joinTables(List<Part> parts) {
        StateImage first = parts.getFirst().image();
        StateImage.Builder whole =
                StateImage.newBuilder().setIndex(first.getIndex()).setLastClaimToken(first.getLastClaimToken());
        for (Part part : parts) {
            StateImage image = part.image();
            whole.addAllUnwritten(image.getUnwrittenList())
                    .setAnswersForgottenUntilMillis(
                            Math.max(whole.getAnswersForgottenUntilMillis(), image.getAnswersForgottenUntilMillis()));
            image.getRollbacksList().stream()
                    .filter(plan -> part.ids().contains(Fields.id(plan.getWorld())))
                    .forEach(whole::addRollbacks);
        }
        parts.stream()
                .flatMap(part -> part.image().getAnswersList().stream())
                .sorted(Comparator.comparingLong(ConnectionAnswers::getAtMillis))
                .forEach(whole::addAnswers);
        return whole.build();
    }

    /** Durably, and whole or not at all. A start empties the staging folder. */
    private void discard(DataFolder data, Path folder) throws IOException {
        if (volume.stat(folder) == null) return;

        Path trash = data.staging().resolve("merged");
        volume.createDirectories(data.root(), data.staging());
        volume.deleteTree(trash);
        volume.rename(folder, trash);
        volume.deleteTree(trash);
    }
}
