package dev.chunkyard.cluster;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.peer.Peer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Who a node's copy of a group is, in {@code cluster/node.json}. */
final class Identity {
    /**
     * What is stored.
     *
     * @param member Raft's id. It goes with the log and the votes, and is never used without them.
     * @param cluster null until the node has belonged to one
     * @param copied whether this member has its data yet
     * @param admittedAt an entry that names this member, or -1
     * @param awaited a new cluster serves once it has this many members. 0 from then on.
     * @param founders the members of a group that was split off, until its log names them
     */
    record Stored(
            int format,
            String member,
            @Nullable UUID cluster,
            boolean copied,
            long admittedAt,
            int awaited,
            @Nullable Map<String, String> founders) {}

    private static final int FORMAT = 1;
    private static final Gson JSON = new GsonBuilder().setPrettyPrinting().create();

    private final NodeFolders folders;
    private final String name;
    private volatile Stored stored;

    Identity(NodeFolders folders, String name) throws IOException {
        this.folders = folders;
        this.name = name;
        Stored found = read(folders);
        stored = found == null ? new Stored(FORMAT, newMember(name), null, false, -1, 0, null) : found;
        if (!Peer.nameOf(stored.member()).equals(name)) {
            throw new ConfigException(folders.root() + " belongs to node " + Peer.nameOf(stored.member()) + ", not "
                    + name + ". Mend cluster.node, or give this node an empty folder");
        }
    }

    static @Nullable Stored read(NodeFolders folders) throws IOException {
        byte[] bytes = new Volume(folders.disk()).read(folders.identity(), 4096);
        if (bytes == null) return null;
        try {
            Stored found = JSON.fromJson(new String(bytes, StandardCharsets.UTF_8), Stored.class);
            if (found.format() != FORMAT) throw new JsonParseException("its format is unknown to this release");
            var _ = Peer.name(Peer.nameOf(found.member()));
            return found;
        } catch (RuntimeException e) {
            throw new ConfigException(folders.identity() + " cannot be read (" + e.getMessage()
                    + "). With an empty data folder, the node copies the worlds from the others");
        }
    }

    Stored get() {
        return stored;
    }

    /** Empty before the node has belonged to one. */
    String cluster() {
        return Objects.toString(stored.cluster(), "");
    }

    /** From now on the node is a new member, which starts with a copy. */
    void renew() throws IOException {
        write(new Stored(FORMAT, newMember(name), stored.cluster(), false, -1, 0, null));
    }

    /** Says which cluster it is for, before it has any data. */
    void join(UUID cluster) throws IOException {
        write(new Stored(FORMAT, stored.member(), cluster, false, -1, 0, null));
    }

    void noteFounder(String member, UUID cluster, Map<String, String> founders) throws IOException {
        write(new Stored(FORMAT, member, cluster, true, 0, 0, founders));
    }

    /** Who a member is in a group that is split off its own. Each node works that out for itself. */
    static String heir(String member, int group) {
        return Peer.nameOf(member) + "."
                + HexFormat.of()
                        .toHexDigits(Hashes.mix(
                                HexFormat.fromHexDigitsToLong(member.substring(member.indexOf('.') + 1)), group));
    }

    void noteData(UUID cluster, int awaited) throws IOException {
        write(new Stored(FORMAT, stored.member(), cluster, true, stored.admittedAt(), awaited, null));
    }

    void noteMembers(long admittedAt, int awaited) throws IOException {
        Stored next = new Stored(FORMAT, stored.member(), stored.cluster(), true, admittedAt, awaited, null);
        if (!next.equals(stored)) write(next);
    }

    /** Stores what is in memory, so that the folder is known as a node's before anything is fetched into it. */
    void store() throws IOException {
        write(stored);
    }

    private void write(Stored next) throws IOException {
        new Volume(folders.disk()).replace(folders.identity(), JSON.toJson(next).getBytes(StandardCharsets.UTF_8));
        stored = next;
    }

    private static String newMember(String name) {
        return name + "." + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    }
}
