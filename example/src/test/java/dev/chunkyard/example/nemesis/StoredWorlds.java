package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.v1.GroupInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The worlds in a stopped cluster's folders, each with the region folder of one of its copies. */
record StoredWorlds(Map<String, Path> regions) {
    /** Fails unless all copies of a group hold the same, and no name is in two groups. */
    static StoredWorlds read(ClusterProcesses cluster, List<GroupInfo> groups) throws IOException {
        Map<String, Path> regions = new TreeMap<>();
        for (GroupInfo group : groups) {
            assertThat(group.getMembersList()).hasSize(ClusterProcesses.COPIES);
            Path first = folder(cluster, group.getMembers(0), group);
            Map<String, List<Object>> contents = contents(first);
            for (String node : group.getMembersList())
                assertThat(contents(folder(cluster, node, group)))
                        .as("group %d on %s", group.getFirstSlot(), node)
                        .isEqualTo(contents);
            for (String name : contents.keySet())
                assertThat(regions.put(name, TestWorlds.regionFolder(first.resolve(name))))
                        .as("another " + name)
                        .isNull();
        }
        return new StoredWorlds(regions);
    }

    static Path folder(ClusterProcesses cluster, String node, GroupInfo group) {
        return DataFolder.at(cluster.data(ClusterProcesses.number(node)))
                .ofGroup(group.getFirstSlot())
                .worlds();
    }

    /** As {@link WorldKeeper} has it. */
    String content(String name) throws IOException {
        if (!regions.containsKey(name)) return WorldKeeper.ABSENT;
        return chunks(regions.get(name)).isEmpty()
                ? WorldKeeper.EMPTY
                : value(name).text();
    }

    History.Value value(String name) throws IOException {
        return RawClient.valueOf(PlainAnvil.read(regions.get(name)).get(new ChunkPos(0, 0)));
    }

    static Map<ChunkPos, Decoded.Finished> chunks(Path regions) throws IOException {
        return Files.exists(regions) ? PlainAnvil.finished(regions, true) : Map.of();
    }

    /** Each world's notes, and a hash of each chunk without its light, which a node computes when it needs it. */
    private static Map<String, List<Object>> contents(Path worlds) throws IOException {
        Map<String, List<Object>> all = new TreeMap<>();
        for (String name : new LocalDisk().list(worlds)) {
            Path world = worlds.resolve(name);
            List<Object> content = new ArrayList<>(List.of(Files.readString(world.resolve("chunkyard.json"))));
            for (Decoded.Finished chunk : chunks(TestWorlds.regionFolder(world)).values())
                content.add(PlainAnvil.tree(ChunkEncoder.encode(chunk.chunk(), null))
                        .hashCode());
            all.put(name, content);
        }
        return all;
    }
}
