package dev.chunkyard.cluster;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.Peer;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;

/** Makes the folders that a split has left this node's copies of the new groups. Each step can be run again. */
final class Offspring {
    private Offspring() {}

    /** Those from a slot on, whose splits must have ended, so that no replay makes one again. */
    static void adoptAll(
            NodeFolders parent, Identity.Stored self, OpenWorlds.Host host, Arrivals arrivals, int fromSlot)
            throws IOException {
        Volume volume = new Volume(parent.disk());
        for (String name : volume.list(parent.offspring())) {
            if (!(Ints.tryParse(name) instanceof Integer group) || group < fromSlot) continue;
            NodeFolders folders = host.folders(group, parent.offspring().resolve(name));
            Map<String, String> founders =
                    new ImageFile(volume, folders.image()).read().getPlacement().getFoundersMap();
            String member = Identity.heir(self.member(), group);
            // A node that has become a member since was not counted in, and has no vote there.
            if (founders.containsKey(member)) {
                UUID cluster = requireNonNull(self.cluster());
                volume.createDirectories(folders.root(), folders.cluster());
                folders.raft(volume, cluster).format();
                new Identity(folders, Peer.nameOf(member)).noteFounder(member, cluster, founders);
                arrivals.arrive(group, folders.root());
            }
            volume.deleteTree(folders.root());
        }
    }
}
