package dev.chunkyard.server;

import com.google.common.io.Closer;
import dev.chunkyard.access.PeerTls;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.catalogue.Roster;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.cluster.Node;
import dev.chunkyard.cluster.NodeFolders;
import dev.chunkyard.cluster.NodeSettings;
import dev.chunkyard.cluster.OpenWorlds;
import dev.chunkyard.cluster.Survivor;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.group.Group;
import dev.chunkyard.group.Replication;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Wires a group to a node of a cluster. A single server never loads this, nor any class of Ratis. */
public final class NodeWiring implements OpenWorlds.Host {
    /** Opens the worlds and all that serves them, registering each part to be closed. */
    interface Opener {
        Group open(Group.Environment environment, Replication replication, Closer parts) throws IOException;
    }

    private final Disk disk;
    private final ServerConfig config;
    private final MeterRegistry registry;
    private final Opener opener;
    private final Runnable endWatches;

    private NodeWiring(Disk disk, ServerConfig config, MeterRegistry registry, Opener opener, Runnable endWatches) {
        this.disk = disk;
        this.config = config;
        this.registry = registry;
        this.opener = opener;
        this.endWatches = endWatches;
    }

    static Node node(
            Disk disk,
            ServerConfig config,
            @Nullable PeerTls tls,
            MeterRegistry registry,
            Opener opener,
            Runnable endWatches)
            throws IOException {
        Settings settings = config.settings();
        NodeSettings node = new NodeSettings(
                config.self().orElseThrow(),
                config.get(Keys.CLUSTER_PEERS).orElseThrow(),
                tls,
                config.get(Keys.CLUSTER_ELECTION_TIMEOUT).orElse(Consensus.LEAST_ELECTION_TIMEOUT),
                settings.journalBytes() * 4,
                settings.dutyCycle(),
                Version.NUMBER);
        return new Node(
                node,
                folders(disk, config.data()),
                new NodeWiring(disk, config, registry, opener, endWatches),
                registry);
    }

    public static Survivor.Outcome recover(Disk disk, Path data) throws IOException {
        return Survivor.recover(folders(disk, data), log -> {
            Replication alone = new Replication(log, Divergence.TOLERATED, OtherCopies.NONE, Relight.Others.NONE);
            Group.follow(environment(disk, log), alone, data, Settings.defaults(), new SimpleMeterRegistry())
                    .close();
        });
    }

    @Override
    public void settle() throws IOException {
        try (Group group = Group.follow(
                Group.Environment.local(disk, InstantSource.system()),
                config.data(),
                config.settings(),
                new SimpleMeterRegistry())) {
            for (String name : group.catalogue().names()) {
                if (!group.catalogue().exists(name)) continue;
                try (World world = group.catalogue().open(name)) {
                    group.catalogue().register(world);
                }
            }
            group.checkpoints().drain();
            NodeFolders folders = folders(disk, config.data());
            new Roster(
                            group.volume(),
                            folders.worlds(),
                            new WorldIds(group.volume(), folders.ids()),
                            Divergence.TOLERATED)
                    .forgetMissing();
        }
    }

    @Override
    public OpenWorlds open(RatisLog log, Divergence divergence, OtherCopies copies, Relight.Others relights)
            throws IOException {
        Closer parts = Closer.create();
        // A gauge would go on showing the parts that it was first made for.
        Set<Meter> earlier = Set.copyOf(registry.getMeters());
        List<Meter> own = new ArrayList<>();
        parts.register(() -> own.forEach(registry::remove));
        Group group;
        try {
            try {
                log.showSize(registry);
                group = opener.open(environment(disk, log), new Replication(log, divergence, copies, relights), parts);
            } finally {
                registry.getMeters().stream()
                        .filter(meter -> !earlier.contains(meter))
                        .forEach(own::add);
            }
        } catch (IOException | RuntimeException e) {
            try (parts) {
                throw e;
            }
        }
        return new OpenWorlds(
                group.volume(),
                group.catalogue(),
                group.machine(),
                group.backpressure(),
                group.checkpoints(),
                group.loads(),
                group.repairs(),
                group.relight(),
                group.indexer(),
                group.leadership()::start,
                () -> {
                    endWatches.run();
                    group.leadership().stop();
                },
                parts);
    }

    private static Group.Environment environment(Disk disk, CommandLog log) {
        return new Group.Environment(disk, InstantSource.system(), UUID::randomUUID, (_, _, _) -> log);
    }

    private static NodeFolders folders(Disk disk, Path root) {
        DataFolder data = DataFolder.at(root);
        return new NodeFolders(
                disk,
                data.root(),
                data.cluster(),
                data.worlds(),
                data.ids(),
                data.root().resolve("snapshots"),
                data.journal(),
                data.image());
    }
}
