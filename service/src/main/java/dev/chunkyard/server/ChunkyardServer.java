package dev.chunkyard.server;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.backup.Backup;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.config.Reloader;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.group.Group;
import dev.chunkyard.group.Replication;
import dev.chunkyard.http.BackupWatch;
import dev.chunkyard.http.HttpListener;
import dev.chunkyard.http.StatusApi;
import dev.chunkyard.http.StatusPage;
import dev.chunkyard.map.Atlas;
import dev.chunkyard.map.MapReader;
import dev.chunkyard.node.Node;
import dev.chunkyard.rpc.ClusterRpc;
import dev.chunkyard.rpc.RpcServer;
import dev.chunkyard.rpc.Shards;
import dev.chunkyard.rpc.TokenCheck;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.snapshot.SnapshotSchedule;
import dev.chunkyard.world.Settings;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** Groups of worlds, served: the one place where they are wired to the network. */
public final class ChunkyardServer implements Closeable {

    private interface Listening {
        RpcServer listen() throws IOException;
    }

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    /** Closes the parts, last opened first. */
    private final Closer parts;

    private final ServerConfig config;
    private final Settings settings;
    private final Credentials credentials;
    private final @Nullable HttpListener http;
    private final Shards shards = new Shards(registry);
    private final StatusPage page = new StatusPage(() -> this.ready);
    private final BackupWatch backupWatch = new BackupWatch(registry, InstantSource.system());
    private final RpcServer rpc;

    private final Backup.@Nullable Plan backup;

    /** Null for a single server. */
    private final @Nullable Node node;

    /** Those that are open, by number. */
    private final Map<Integer, Group> groups = new ConcurrentSkipListMap<>();

    private final Set<Atlas> atlases = ConcurrentHashMap.newKeySet();
    private volatile boolean ready;

    /** A server on loopback without tokens or HTTP, for embedding. Port 0 picks a free one. */
    public static ChunkyardServer local(Disk disk, Path data, int port, Settings settings) throws IOException {
        Map<String, String> flags = Map.of("data", data.toString(), "port", String.valueOf(port), "http-port", "0");
        return open(disk, new ServerConfig(null, Map.of(), flags), settings, false);
    }

    /** The whole server. Returns once the journal is replayed and calls are taken, or for a node of a cluster at once. */
    public static ChunkyardServer start(Disk disk, ServerConfig config) throws IOException {
        return open(disk, config, config.settings(), true);
    }

    private static ChunkyardServer open(Disk disk, ServerConfig config, Settings settings, boolean withHttp)
            throws IOException {
        Closer parts = Closer.create();
        try {
            return new ChunkyardServer(disk, config, settings, withHttp, parts);
        } catch (IOException | RuntimeException e) {
            try (parts) {
                throw e;
            }
        }
    }

    private ChunkyardServer(Disk disk, ServerConfig config, Settings settings, boolean withHttp, Closer parts)
            throws IOException {
        this.parts = parts;
        this.config = config;
        this.settings = settings;
        Gauge.builder("chunkyard.ready", () -> isReady() ? 1 : 0)
                .description("0 while the journal is replayed and while the server stops")
                .register(registry);
        Reloader reloader = new Reloader(registry);
        parts.register(reloader::close);
        credentials = new Credentials(config, reloader, registry);
        http = withHttp ? listenForHttp(page) : null;
        Restores.checkFinished(disk, config.data().toAbsolutePath().normalize());
        backup = openBackup();
        if (backup != null) page.showBackup(backupWatch);

        if (config.self().isEmpty()) {
            node = null;
            Group group = openWorlds(
                    Group.Environment.local(disk, InstantSource.system()), null, config.data(), registry, parts);
            GroupServices services = GroupServices.of(group, OtherGroups.NONE, shards, registry);
            group.leadership().start();
            rpc = listenForCalls(() -> new RpcServer(
                    config.address(), credentials.forCalls(), services.chunks(), services.others(), guards()));
        } else {
            NodeWiring wiring = new NodeWiring(
                    disk, config, credentials.forPeers(), registry, shards, page, this::openWorlds, parts);
            node = wiring.node();
            ClusterRpc cluster = new ClusterRpc(node);

            rpc = listenForCalls(
                    () -> new RpcServer(config.address(), credentials.forCalls(), cluster, wiring.calls(), guards()));
            parts.register(node::resign);
            page.showCluster(config.self().orElseThrow().name(), pageUrl(), node, wiring.peers());
            node.start(config.advertised(port()), cluster::announce);
        }
        credentials.onNewTokens(rpc::checkWatchRights);
        ready = true;
    }

    /** Opens a group with its duties. A node of a cluster does so again after it has mended itself. */
    private Group openWorlds(
            Group.Environment environment,
            @Nullable Replication cluster,
            Path data,
            MeterRegistry registry,
            Closer parts)
            throws IOException {
        InstantSource clock = environment.clock();
        Group group = parts.register(Group.follow(environment.backedUp(backup), cluster, data, settings, registry));
        Catalogue catalogue = group.catalogue();
        SnapshotSchedule schedule = new SnapshotSchedule(
                catalogue, group.placement(), group.snapshots(), config.snapshots(), clock, registry);
        schedule.rest().ifPresent(rest -> group.leadership().add(schedule::runDue, rest));
        group.leadership().add(_ -> group.snapshots().expireSeeds(), Duration.ofMinutes(1));
        if (http != null) {
            Atlas atlas = Atlas.of(
                    new MapReader(group.volume(), catalogue, group.loads(), group.background(), registry),
                    group.feed(),
                    clock,
                    registry);
            parts.register(atlas::close);
            atlases.add(atlas);
            Atlas.share(atlases);
            parts.register(() -> {
                atlases.remove(atlas);
                Atlas.share(atlases);
            });
            StatusApi status = new StatusApi(
                    catalogue,
                    group.placement(),
                    cluster != null,
                    group.claims(),
                    group.regions(),
                    shards,
                    group.snapshots());
            parts.register(page.show(group.placement(), status, catalogue, group.claims(), atlas, group.history()));
            if (backup != null) group.leadership().add(_ -> backupWatch.look(), BackupWatch.REST);
        }
        int number = group.placement().firstSlot();
        groups.put(number, group);
        parts.register(() -> groups.remove(number, group));
        return group;
    }

    private boolean isReady() {
        return ready && (node == null || node.isReady());
    }

    /** For a node, waits until it is level with its cluster, and throws if it is refused. */
    public void awaitReady() throws IOException {
        if (node != null) Futures.await(node.firstReady());
    }

    /** For a node, waits until it is closed, and throws if it is refused. */
    public void awaitEnd() throws IOException {
        if (node != null) Futures.await(node.ended());
    }

    public int port() {
        return rpc.port();
    }

    /** The HTTP port, which a {@linkplain #local local} server lacks. */
    public int httpPort() {
        if (http == null) throw new IllegalStateException("a local server has no HTTP listener");
        return http.port();
    }

    /** Where gRPC listens, as host:port. */
    public String address() {
        return hostAndPort(config.address(), port());
    }

    public String httpUrl() {
        return httpScheme() + hostAndPort(config.httpAddress(), httpPort());
    }

    /** Where other nodes' pages link to this one. Null if only its own machine reaches it. */
    private @Nullable String pageUrl() {
        if (http == null
                || (config.httpAddress().getAddress().isLoopbackAddress()
                        && !config.self().orElseThrow().isLoopback())) return null;
        String host = HostAndPort.fromString(config.advertised(port())).getHost();
        return httpScheme() + HostAndPort.fromParts(host, httpPort());
    }

    private String httpScheme() {
        return config.isOn(Keys.HTTP_TLS) ? "https://" : "http://";
    }

    /** A single server's, or a node's copy of the first group. */
    public Group group() {
        return requireNonNull(groups.get(0), "the worlds are not open");
    }

    /** Those that are open now. */
    public List<Group> groups() {
        return List.copyOf(groups.values());
    }

    public PrometheusMeterRegistry registry() {
        return registry;
    }

    List<ServerServiceDefinition> services() {
        return rpc.services();
    }

    /** Drains the calls, then checkpoints. Health and metrics answer until the end. */
    @Override
    public void close() throws IOException {
        ready = false;
        parts.close();
    }

    private Backup.@Nullable Plan openBackup() throws IOException {
        if (!(config.backupTarget() instanceof Target target)) return null;
        Vault vault = target.open();
        parts.register(vault.store());
        return new Backup.Plan(vault, config.backupPolicy());
    }

    private HttpListener listenForHttp(StatusPage page) throws IOException {
        ProcessMetrics process = new ProcessMetrics(registry);
        parts.register(process::close);
        try {
            HttpListener listener = new HttpListener(
                    config.httpAddress(),
                    credentials.forHttp(),
                    registry,
                    this::isReady,
                    credentials.httpGuard(),
                    page::addRoutes);
            parts.register(listener::close);
            return listener;
        } catch (IOException e) {
            throw cannotListen(config.httpAddress(), "--http-port", e);
        }
    }

    private List<ServerInterceptor> guards() {
        return List.of(shards, new TokenCheck(credentials.gate()));
    }

    private RpcServer listenForCalls(Listening start) throws IOException {
        try {
            RpcServer listener = start.listen();
            parts.register(listener::close);
            return listener;
        } catch (IOException e) {
            throw cannotListen(config.address(), "--port", e);
        }
    }

    private static IOException cannotListen(InetSocketAddress address, String flag, IOException cause) {
        return new IOException(
                "cannot listen on " + hostAndPort(address, address.getPort()) + ": "
                        + Throwables.getRootCause(cause).getMessage() + ". Choose another port with " + flag,
                cause);
    }

    private static String hostAndPort(InetSocketAddress address, int port) {
        return HostAndPort.fromParts(address.getAddress().getHostAddress(), port)
                .toString();
    }
}
