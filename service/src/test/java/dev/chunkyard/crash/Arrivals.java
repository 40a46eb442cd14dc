package dev.chunkyard.crash;

import dev.chunkyard.backup.restore.Arrival;
import dev.chunkyard.command.StagedSnapshot;
import dev.chunkyard.command.TakeSnapshot;
import dev.chunkyard.group.Group;
import dev.chunkyard.state.WorldFolders;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/** The request that brings a restored world and its snapshot into a running server. */
final class Arrivals {
    private static final String REGIONS = "dimensions/minecraft/overworld/region/";
    private static final StagedSnapshot SNAPSHOT = StagedSnapshot.newBuilder()
            .setName("one")
            .setCause(TakeSnapshot.Cause.MANUAL)
            .build();

    private Arrivals() {}

    /** Whether a sync site lies in the code that only this workload runs. */
    static boolean hasSync(String site) {
        return site.startsWith(Arrival.class.getName()) || site.startsWith(WorldFolders.class.getName());
    }

    static List<Step.Maker> workload() {
        return List.of((before, _) -> {
            Model.Content content = before.worlds().get("a");
            Model after = before.with("b", content).with(Backups.key("b", SNAPSHOT.getName()), content);
            return new Step("receive b", after, false, store -> send(store, "b", content));
        });
    }

    private static void send(Group store, String name, Model.Content content) throws IOException {
        SortedMap<String, byte[]> files = Workload.regionFiles(content);
        long bytes = files.values().stream().mapToLong(file -> file.length).sum();
        try (Arrival arrival = new Arrival(
                store.staging(),
                store.catalogue(),
                store.admin(),
                new Arrival.Request(name, bytes, Map.of(), List.of(SNAPSHOT)))) {
            for (var file : files.entrySet()) {
                String path = REGIONS + file.getKey();
                arrival.begin(path);
                arrival.append(file.getValue());
                arrival.link(WorldFolders.stagedSnapshot(0) + "/" + path, path);
            }
            arrival.finish();
        }
    }
}
