package dev.chunkyard.server;

import com.google.common.io.Closer;
import dev.chunkyard.access.PeerTls;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.catalogue.Roster;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.cluster.NodeFolders;
import dev.chunkyard.cluster.OpenWorlds;
import dev.chunkyard.cluster.Survivor;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Command;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.group.Group;
import dev.chunkyard.group.GroupMerger;
import dev.chunkyard.group.Replication;
import dev.chunkyard.http.StatusPage;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.node.Node;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.rpc.GroupCalls;
import dev.chunkyard.rpc.Shards;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.spread.Leaders;
import dev.chunkyard.spread.NameCustody;
import dev.chunkyard.spread.Neighbours;
import dev.chunkyard.spread.Seeds;
import dev.chunkyard.spread.Templates;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.SortedSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Wires groups to a node of a cluster. A single server never loads this, nor any class of Ratis. */
public final class NodeWiring implements OpenWorlds.Host {
    /** Opens a group with its duties and its part of the status page, registering each part to be closed. */
    interface Opener {
        Group open(
                Group.Environment environment, Replication replication, Path data, MeterRegistry registry, Closer parts)
                throws IOException;
    }

    private final Disk disk;
    private final ServerConfig config;
    private final MeterRegistry registry;
    private final Shards shards;
    private final StatusPage page;
    private final Opener opener;
    private final Workers workers;
    private final Leaders leaders;
    private final Node node;
    private final GroupCalls calls;

    /** Registers the node with {@code parts}, and does not start it. */
    NodeWiring(
            Disk disk,
            ServerConfig config,
            @Nullable PeerTls tls,
            MeterRegistry registry,
            Shards shards,
            StatusPage page,
            Opener opener,
            Closer parts)
            throws IOException {
        this.disk = disk;
        this.config = config;
        this.registry = registry;
        this.shards = shards;
        this.page = page;
        this.opener = opener;
        Settings settings = config.settings();
        NodeSettings own = new NodeSettings(
                config.self().orElseThrow(),
                config.get(Keys.CLUSTER_PEERS).orElseThrow(),
                tls,
                config.get(Keys.CLUSTER_ELECTION_TIMEOUT).orElse(Consensus.LEAST_ELECTION_TIMEOUT),
                settings.journalBytes() * 4,
                settings.dutyCycle(),
                Version.NUMBER,
                config.get(Keys.CLUSTER_ZONE).orElse(""),
                config.get(Keys.CLUSTER_GROUPS).orElse(0));
        workers = new Workers(settings.workers(), registry);
        parts.register(workers::close);
        leaders = new Leaders(new Peers(own));
        node = parts.register(new Node(own, leaders.peers(), this, registry));
        calls = new GroupCalls(node, registry);
    }

    /** Without any {@code groups}, makes a stopped node's folder a single server's. Otherwise it founds those anew. */
    public static Survivor.Outcome recover(Disk disk, Settings settings, Path data, SortedSet<Integer> groups)
            throws IOException {
        Survivor survivor = new Survivor(
                group -> folders(disk, group, DataFolder.at(data).ofGroup(group).root()), (folders, log) -> {
                    Replication alone = new Replication(
                            log, Divergence.TOLERATED, OtherCopies.NONE, Relight.Others.NONE, null, () -> 1);
                    Group.follow(environment(disk, log), alone, folders.root(), settings, new SimpleMeterRegistry())
                            .close();
                });
        return groups.isEmpty()
                ? survivor.becomeSingle(new GroupMerger(disk))
                : survivor.refound(groups, Instant.now());
    }

    Node node() {
        return node;
    }

    Peers peers() {
        return leaders.peers();
    }

    GroupCalls calls() {
        return calls;
    }

    @Override
    public NodeFolders folders(int group) {
        return folders(group, DataFolder.at(config.data()).ofGroup(group).root());
    }

    @Override
    public NodeFolders folders(int group, Path root) {
        return folders(disk, group, root);
    }

    @Override
    public void settle(ClusterNodes nodes) throws IOException {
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
            if (nodes.getVersion() > 0) {
                group.proposer().start();
                group.proposer()
                        .commit(Command.newBuilder()
                                .setSetNodes(nodes.toBuilder()
                                        .setVersion(group.placement().nodes().getVersion() + 1)));
            }
            group.checkpoints().drain();
            DataFolder data = DataFolder.at(config.data());
            new Roster(
                            group.volume(),
                            data.worlds(),
                            new WorldIds(group.volume(), data.ids()),
                            data.roster(),
                            Divergence.TOLERATED)
                    .forgetMissing();
        }
    }

    @Override
    public OpenWorlds open(
            NodeFolders folders, RatisLog log, Divergence divergence, OtherCopies copies, Relight.Others relights)
            throws IOException {
        Closer parts = Closer.create();
        try {
            MeterRegistry meters = parts.register(new GroupRegistry(registry, folders.number()))
                    .meters();
            log.showSize(meters);
            Replication replication = new Replication(log, divergence, copies, relights, workers, node::copyCount);
            Group group = opener.open(environment(disk, log), replication, folders.root(), meters, parts);
            Neighbours neighbours = new Neighbours(
                    leaders,
                    group.placement(),
                    group.catalogue(),
                    new NameCustody(
                            leaders,
                            group.placement(),
                            group.catalogue(),
                            group.snapshotTable(),
                            group.proposer(),
                            meters),
                    new Templates(
                            group.staging(),
                            group.placement(),
                            group.catalogue(),
                            group.snapshots(),
                            group.checkpoints()),
                    new Seeds(
                            leaders,
                            group.staging(),
                            group.snapshotTable(),
                            group.proposer(),
                            InstantSource.system(),
                            meters),
                    question -> page.answer(folders.number(), question));
            GroupServices services = GroupServices.of(group, neighbours, shards, meters);
            parts.register(calls.serve(group.placement(), neighbours, services.chunks(), services.others()));
            return new OpenWorlds(
                    group.volume(),
                    group.catalogue(),
                    group.machine(),
                    group.placement(),
                    group.proposer(),
                    neighbours,
                    group.backpressure(),
                    group.checkpoints(),
                    group.loads(),
                    group.repairs(),
                    group.relight(),
                    group.indexer(),
                    () -> calls.hasJobs(folders.number()),
                    group.leadership()::start,
                    () -> {
                        services.chunks().endWatches("this node has stopped leading the world's group");
                        group.leadership().stop();
                    },
                    parts);
        } catch (IOException | RuntimeException e) {
            try (parts) {
                throw e;
            }
        }
    }

    private static Group.Environment environment(Disk disk, CommandLog log) {
        return new Group.Environment(disk, InstantSource.system(), UUID::randomUUID, (_, _, _) -> log);
    }

    private static NodeFolders folders(Disk disk, int group, Path root) {
        DataFolder data = DataFolder.at(root);
        return new NodeFolders(
                disk,
                group,
                data.root(),
                data.cluster(),
                data.worlds(),
                data.ids(),
                data.snapshots(),
                data.journal(),
                data.image());
    }
}
