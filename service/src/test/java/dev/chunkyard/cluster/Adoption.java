package dev.chunkyard.cluster;

import com.google.common.reflect.Reflection;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.group.DataFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/** Takes the groups that were split off a data folder as a node does, without running one. */
public final class Adoption {
    private static final String MEMBER = "one.0123456789abcdef";
    private static final UUID CLUSTER = new UUID(0, 1);

    private Adoption() {}

    public static String heir(int group) {
        return Identity.heir(MEMBER, group);
    }

    /** Makes the folder a node's, unless it is. */
    public static void join(Disk disk, Path data) throws IOException {
        NodeFolders folders = folders(disk, 0, data);
        if (Identity.read(folders) != null) return;

        new Volume(disk).createDirectories(data, folders.cluster());
        new Identity(folders, "one").noteFounder(MEMBER, CLUSTER, Map.of());
    }

    public static void run(Disk disk, Path data) throws IOException {
        join(disk, data);
        Volume volume = new Volume(disk);
        NodeFolders parent = folders(disk, 0, data);
        Offspring.adoptAll(
                parent,
                Identity.read(parent),
                Reflection.newProxy(
                        OpenWorlds.Host.class, (_, _, args) -> folders(disk, (int) args[0], (Path) args[1])),
                (group, folder) -> {
                    Path place = DataFolder.at(data).ofGroup(group).root();
                    volume.createDirectories(data, place.getParent());
                    volume.rename(folder, place);
                },
                1);
    }

    public static boolean canVote(Disk disk, Path root, int group) throws IOException {
        NodeFolders folders = folders(disk, group, root);
        return Identity.read(folders) instanceof Identity.Stored self
                && self.member().equals(heir(group))
                && folders.raft(new Volume(disk), CLUSTER).exists();
    }

    public static NodeFolders folders(Disk disk, int group, Path root) {
        DataFolder data = DataFolder.at(root);
        return new NodeFolders(
                disk,
                group,
                root,
                data.cluster(),
                data.worlds(),
                data.ids(),
                data.snapshots(),
                data.journal(),
                data.image());
    }
}
