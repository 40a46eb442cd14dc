package dev.chunkyard.crash;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.snapshot.Rollbacks;
import dev.chunkyard.snapshot.Snapshot;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.transfer.Import;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Store;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The requests that import, take snapshots and roll back. A {@link Model} holds a snapshot as {@code #world/name}. */
final class Backups {
    private static final String UNDO = "before-rollback-2026-01-01T00-00-00Z";

    private static Map.Entry<Store, Snapshots> last;

    private Backups() {}

    /** Whether a sync site lies in the code that only this workload runs. */
    static boolean hasSync(String site) {
        return site.startsWith(Import.class.getPackageName()) || site.startsWith(Snapshots.class.getPackageName());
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
    static Map<String, Model.Seen> seenIn(Store store) throws IOException {
        Snapshots snapshots = snapshots(store);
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
        return new Model.Seen(chunks, tags == null ? Map.of() : TagFile.decode(tags), false);
    }

    /** Imports unlit files that hold the chunks of {@code like}. */
    private static Step.Maker importing(String like, String name) {
        return (before, _) -> {
            Model.Content content = new Model.Content(before.worlds().get(like).chunks, Map.of());
            SortedMap<String, byte[]> files = Workload.regionFiles(content);
            long bytes = files.values().stream().mapToLong(file -> file.length).sum();
            return new Step("import " + name, before.with(name, content), false, store -> {
                try (Import job = new Import(store, new Import.Request(name, bytes, false, Map.of()))) {
                    for (var file : files.entrySet()) {
                        job.begin("dimensions/minecraft/overworld/region/" + file.getKey());
                        job.append(file.getValue());
                    }
                    job.finish(ProgressListener.NONE);
                }
            });
        };
    }

    private static Step.Maker snapshot(String name, String snapshot) {
        return (before, _) -> Workload.on(
                name,
                "snapshot",
                before.with(key(name, snapshot), before.worlds().get(name)),
                false,
                (store, world) -> snapshots(store).create(world, snapshot, Snapshot.Cause.MANUAL));
    }

    /** First comes the snapshot that undoes it, and then one commit for each region. */
    private static Step.Maker rollBack(String name, String snapshot, Box area) {
        return (before, _) -> {
            Model.Content now = before.worlds().get(name);
            List<Model> states = new ArrayList<>(List.of(before.with(key(name, UNDO), now)));
            Map<ChunkPos, ChunkData> chunks = new HashMap<>(now.chunks);
            for (ChunkData old : new TreeMap<>(before.worlds().get(key(name, snapshot)).chunks).values()) {
                if (!area.touches(old.pos())) continue;
                chunks.compute(
                        old.pos(),
                        (pos, chunk) -> chunk.with(ChunkEdit.between(chunk, old)
                                .filter(cell -> area.contains(pos, cell), _ -> false, _ -> false)));
                states.add(states.getLast().with(name, new Model.Content(Map.copyOf(chunks), now.tags)));
            }
            Model after = states.removeLast();
            return new Step("roll back " + name, states, after, false, store -> {
                Snapshots snapshots = snapshots(store);
                try (World world = store.catalogue().open(name)) {
                    new Rollbacks(store, snapshots, new CompositeMeterRegistry())
                            .run(
                                    new Rollbacks.Plan(
                                            world, List.of(world.dimension("")), area, snapshots.find(name, snapshot)),
                                    ProgressListener.NONE);
                }
            });
        };
    }

    private static Step.Maker rename(String from, String to) {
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
                    (store, world) -> store.lifecycle().rename(world, to));
        };
    }

    private static Step.Maker restore(String world, String snapshot, String name) {
        return (before, _) -> new Step(
                "restore " + name, before.with(name, before.worlds().get(key(world, snapshot))), false, store -> {
                    Snapshots snapshots = snapshots(store);
                    snapshots.restore(snapshots.find(world, snapshot), name);
                });
    }

    private static Step.Maker deleteSnapshot(String world, String snapshot) {
        return (before, _) ->
                new Step("delete snapshot " + snapshot, before.without(key(world, snapshot)), false, store -> {
                    Snapshots snapshots = snapshots(store);
                    snapshots.delete(snapshots.find(world, snapshot));
                });
    }

    /** The store's snapshots, read once as a server does, since reading them syncs. */
    private static Snapshots snapshots(Store store) throws IOException {
        if (last == null || last.getKey() != store)
            last = Map.entry(store, new Snapshots(store, Life.CLOCK, new CompositeMeterRegistry()));
        return last.getValue();
    }

    private static String key(String world, String snapshot) {
        return "#" + world + "/" + snapshot;
    }
}
