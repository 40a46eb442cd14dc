package dev.chunkyard.crash;

import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.group.Group;
import dev.chunkyard.snapshot.Rollbacks;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.transfer.Import;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The requests that import, take snapshots and roll back. A {@link Model} holds a snapshot as {@code #world/name}. */
final class Backups {
    private static final String UNDO = "before-rollback-2026-01-01T00-00-00Z";

    private Backups() {}

    /** Whether a sync site lies in the code that only this workload runs. */
    static boolean hasSync(String site) {
        return site.startsWith(Import.class.getPackageName()) || site.startsWith(Snapshot.class.getName());
    }

    static List<Step.Maker> workload() {
        return List.of(
                importing("a", "b"),
                Workload.batch("b"),
                snapshot("b", "one"),
                Workload.batch("b"),
                rollBack("b", "one", new Box(-12, 2, -12, 11, 13, 11)),
                rename("b", "c"),
                Workload.delete("c"),
                restore("c", "one", "d"),
                deleteSnapshot("c", "one"),
                Workload.lamp("d"),
                deleteSnapshot("c", UNDO));
    }

    /** Every snapshot, under its key in a model. */
    static Map<String, Model.Seen> seenIn(Group store) throws IOException {
        Snapshots snapshots = store.snapshots();
        for (String world : store.catalogue().names()) snapshots.list(world);
        Map<String, Model.Seen> seen = new TreeMap<>();
        for (String world : snapshots.worlds()) {
            for (Snapshots.Listed listed : snapshots.list(world)) {
                try (Snapshots.Reading reading = snapshots.read(listed.snapshot())) {
                    seen.put(key(world, listed.snapshot().name()), read(store.volume(), reading.folder()));
                }
            }
        }
        return seen;
    }

    private static Model.Seen read(Volume volume, Path folder) throws IOException {
        Map<ChunkPos, Decoded.Finished> chunks = new HashMap<>();
        try (StillWorld still = new StillWorld(volume, folder)) {
            ChunkSource source = still.dimension(Names.OVERWORLD);
            for (ChunkPos pos : Model.PLACES) {
                if (source.read(pos) instanceof Decoded.Finished chunk) chunks.put(pos, chunk);
            }
        }
        byte[] tags = volume.read(folder.resolve("level.dat"), 1 << 20);
        return new Model.Seen(
                chunks, MapSteps.withFiles(tags == null ? Map.of() : TagFile.decode(tags), volume, folder), false);
    }

    /** Imports unlit files that hold the chunks of {@code like}. */
    static Step.Maker importing(String like, String name) {
        return (before, _) -> {
            Model.Content content = new Model.Content(before.worlds().get(like).chunks, Map.of());
            return new Step(
                    "import " + name, before.with(name, content), false, store -> send(store, name, content, null));
        };
    }

    static void send(Group store, String name, Model.Content content, Import.Replacer replacer) throws IOException {
        SortedMap<String, byte[]> files = Workload.regionFiles(content);
        long bytes = files.values().stream().mapToLong(file -> file.length).sum();
        try (Import job = new Import(
                store.staging(),
                store.catalogue(),
                store.admin(),
                store.relight(),
                new Import.Request(name, bytes, false, Map.of(), null, replacer))) {
            for (var file : files.entrySet()) {
                job.begin("dimensions/minecraft/overworld/region/" + file.getKey());
                job.append(file.getValue());
            }
            job.finish(ProgressListener.NONE);
        }
    }

    static Step.Maker snapshot(String name, String snapshot) {
        return (before, _) -> Workload.on(
                name,
                "snapshot",
                before.with(key(name, snapshot), before.worlds().get(name)),
                false,
                (store, world) -> store.snapshots().create(world, snapshot, Snapshot.Cause.MANUAL));
    }

    /** It is several commits, but one that a crash interrupts is finished by the next start. */
    static Step.Maker rollBack(String name, String snapshot, Box area) {
        return (before, _) -> {
            Model.Content now = before.worlds().get(name);

            Map<ChunkPos, ChunkData> chunks = new HashMap<>(now.chunks);
            for (ChunkData old : new TreeMap<>(before.worlds().get(key(name, snapshot)).chunks).values()) {
                if (!area.touches(old.pos())) continue;
                chunks.compute(
                        old.pos(),
                        (pos, chunk) -> chunk.with(ChunkEdit.between(chunk, old)
                                .filter(cell -> area.contains(pos, cell), _ -> false, _ -> false)));
            }
            Model after = before.with(key(name, UNDO), now).with(name, new Model.Content(chunks, now.tags));
            return new Step("roll back " + name, after, false, store -> {
                Snapshots snapshots = store.snapshots();
                try (World world = store.catalogue().open(name)) {
                    store.rollbacks()
                            .run(
                                    new Rollbacks.Plan(
                                            world, List.of(world.dimension("")), area, snapshots.find(name, snapshot)),
                                    ProgressListener.NONE);
                }
            });
        };
    }

    static Step.Maker rename(String from, String to) {
        return (before, _) -> {
            SortedMap<String, Model.Content> after = new TreeMap<>();
            before.worlds()
                    .forEach((name, content) ->
                            after.put(name.equals(from) ? to : name.replace(key(from, ""), key(to, "")), content));
            return Workload.on(
                    from,
                    "rename",
                    new Model(after),
                    false,
                    (store, world) -> store.admin().rename(world, to));
        };
    }

    static Step.Maker restore(String world, String snapshot, String name) {
        return (before, _) -> new Step(
                "restore " + name, before.with(name, before.worlds().get(key(world, snapshot))), false, store -> {
                    Snapshots snapshots = store.snapshots();
                    snapshots.restore(snapshots.find(world, snapshot), name);
                });
    }

    static Step.Maker deleteSnapshot(String world, String snapshot) {
        return (before, _) ->
                new Step("delete snapshot " + snapshot, before.without(key(world, snapshot)), false, store -> {
                    Snapshots snapshots = store.snapshots();
                    snapshots.delete(snapshots.find(world, snapshot));
                });
    }

    static String key(String world, String snapshot) {
        return "#" + world + "/" + snapshot;
    }
}
