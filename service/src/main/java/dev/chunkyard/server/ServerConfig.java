package dev.chunkyard.server;

import dev.chunkyard.backup.BackupPolicy;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.Configuration;
import dev.chunkyard.config.Key;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.snapshot.SnapshotPolicy;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The server's settings with their defaults, checked against each other. */
public final class ServerConfig {
    public static final int DEFAULT_PORT = 25590;

    private static final int DEFAULT_HTTP_PORT = 25591;

    private final Configuration values;

    /**
     * Reads the file, the environment over it, and the flags over both.
     *
     * @param flags values by key name
     * @throws ConfigException if a key is unknown, a value is bad, or the server would be open to the network
     */
    public ServerConfig(@Nullable Path file, Map<String, String> environment, Map<String, String> flags) {
        values = new Configuration(Keys.all(), file, environment, flags);
        requireTogether(Keys.TLS_CERTIFICATE, Keys.TLS_KEY);
        requireTogether(Keys.TLS_KEY, Keys.TLS_CERTIFICATE);
        requireTogether(Keys.TLS_CLIENT_CA, Keys.TLS_CERTIFICATE);
        if (isOn(Keys.HTTP_TLS)) requireTogether(Keys.HTTP_TLS, Keys.TLS_CERTIFICATE);
        for (Key<?> key : List.of(
                Keys.SNAPSHOT_WORLDS, Keys.SNAPSHOT_KEEP_LAST, Keys.SNAPSHOT_KEEP_DAILY, Keys.SNAPSHOT_KEEP_WEEKLY))
            requireTogether(key, Keys.SNAPSHOT_INTERVAL);
        for (Key<?> key : List.of(Keys.BACKUP_ENDPOINT, Keys.BACKUP_KEEP, Keys.BACKUP_KEY_FILE))
            requireTogether(key, Keys.BACKUP_TO);
        if (backupTarget() instanceof Target target && target.liesWithin(data()))
            throw new ConfigException("backup.to lies within the data folder, which it is to outlive");
        checkExposure();
        checkCluster();
        if (address().getPort() != 0 && address().equals(httpAddress()))
            throw new ConfigException("port and http-port are both " + address().getPort());
        long heap = Runtime.getRuntime().maxMemory();
        if (settings().cacheBytes() > heap / 2)
            throw new ConfigException("cache-size may be at most half of the heap, which is " + (heap >> 20) + "MiB");
    }

    public Path data() {
        return get(Keys.DATA).orElse(Path.of("data"));
    }

    public InetSocketAddress address() {
        return new InetSocketAddress(
                get(Keys.HOST).orElse(InetAddress.getLoopbackAddress()),
                get(Keys.PORT).orElse(DEFAULT_PORT));
    }

    public InetSocketAddress httpAddress() {
        return new InetSocketAddress(
                get(Keys.HTTP_HOST).orElse(address().getAddress()),
                get(Keys.HTTP_PORT).orElse(DEFAULT_HTTP_PORT));
    }

    public Settings settings() {
        Settings defaults = Settings.defaults();
        return new Settings(
                get(Keys.WORKERS).orElse(defaults.workers()),
                get(Keys.CACHE_SIZE).orElse(defaults.cacheBytes()),
                get(Keys.OPEN_REGIONS).orElse(defaults.openRegions()),
                get(Keys.CHECKPOINT_INTERVAL).orElse(defaults.checkpointInterval()),
                get(Keys.JOURNAL_SIZE).orElse(defaults.journalBytes()),
                get(Keys.DISK_RESERVE).orElse(defaults.reserveBytes()),
                get(Keys.DUTY_CYCLE).orElse(defaults.dutyCycle()),
                get(Keys.IDLE_WORLD).orElse(defaults.idleWorld()),
                new HistoryPolicy(
                        get(Keys.HISTORY_KEEP).orElse(defaults.history().keep()),
                        get(Keys.HISTORY_SIZE).orElse(defaults.history().bytes()),
                        get(Keys.HISTORY_WORLDS).orElse(defaults.history().worlds())));
    }

    public SnapshotPolicy snapshots() {
        SnapshotPolicy defaults = SnapshotPolicy.DEFAULT;
        return new SnapshotPolicy(
                get(Keys.SNAPSHOT_INTERVAL).orElse(defaults.interval()),
                get(Keys.SNAPSHOT_WORLDS).orElse(defaults.worlds()),
                get(Keys.SNAPSHOT_KEEP_LAST).orElse(defaults.keepLast()),
                get(Keys.SNAPSHOT_KEEP_DAILY).orElse(defaults.keepDaily()),
                get(Keys.SNAPSHOT_KEEP_WEEKLY).orElse(defaults.keepWeekly()));
    }

    /** Empty for a single server. */
    Optional<Peer> self() {
        return get(Keys.CLUSTER_PEERS).orElse(List.of()).stream()
                .filter(peer -> get(Keys.CLUSTER_NODE).equals(Optional.of(peer.name())))
                .findAny();
    }

    /** Where clients reach this node, which listens on {@code port}. */
    String advertised(int port) {
        return get(Keys.CLUSTER_ADVERTISE)
                .orElseGet(
                        () -> new ServerAddress(self().orElseThrow().address().getHost(), port))
                .toString();
    }

    @Nullable
    Target backupTarget() {
        return get(Keys.BACKUP_TO)
                .map(url -> new Target(
                        url,
                        get(Keys.BACKUP_ENDPOINT).orElse(null),
                        get(Keys.BACKUP_KEY_FILE).orElse(null)))
                .orElse(null);
    }

    BackupPolicy backupPolicy() {
        return get(Keys.BACKUP_KEEP).map(BackupPolicy.DEFAULT::keeping).orElse(BackupPolicy.DEFAULT);
    }

    <T> Optional<T> get(Key<T> key) {
        return values.get(key);
    }

    boolean isOn(Key<Boolean> key) {
        return get(key).orElse(false);
    }

    private void requireTogether(Key<?> given, Key<?> needed) {
        if (get(given).isPresent() && get(needed).isEmpty())
            throw new ConfigException(given.name() + " needs " + needed.name() + " too");
    }

    private void checkCluster() {
        for (Key<?> key : List.of(
                Keys.CLUSTER_NODE,
                Keys.CLUSTER_ADVERTISE,
                Keys.CLUSTER_ELECTION_TIMEOUT,
                Keys.CLUSTER_ZONE,
                Keys.CLUSTER_GROUPS,
                Keys.CLUSTER_TLS_CERTIFICATE)) requireTogether(key, Keys.CLUSTER_PEERS);
        requireTogether(Keys.CLUSTER_PEERS, Keys.CLUSTER_NODE);
        requireTogether(Keys.CLUSTER_TLS_CERTIFICATE, Keys.CLUSTER_TLS_KEY);
        requireTogether(Keys.CLUSTER_TLS_KEY, Keys.CLUSTER_TLS_CA);
        requireTogether(Keys.CLUSTER_TLS_CA, Keys.CLUSTER_TLS_CERTIFICATE);
        if (!(get(Keys.CLUSTER_PEERS).orElse(null) instanceof List<Peer> peers)) return;
        if (self().isEmpty())
            throw new ConfigException(
                    "cluster.peers lacks this node, " + get(Keys.CLUSTER_NODE).orElseThrow());
        if (get(Keys.CLUSTER_ELECTION_TIMEOUT)
                .filter(time -> time.compareTo(Consensus.LEAST_ELECTION_TIMEOUT) < 0 || time.toSeconds() > 10)
                .isPresent()) throw new ConfigException("cluster.election-timeout must be from 300ms to 10s");
        if (get(Keys.CLUSTER_TLS_CERTIFICATE).isPresent()) return;
        for (Peer peer : peers) {
            if (!peer.isLoopback())
                throw new ConfigException(
                        "refusing to talk to " + peer + " without mutual TLS, since anyone could rewrite the worlds: "
                                + "set cluster.tls.certificate, cluster.tls.key and cluster.tls.ca");
        }
    }

    private void checkExposure() {
        InetAddress host = address().getAddress();
        if (host.isLoopbackAddress()) return;
        String refusal = "refusing to listen on " + host.getHostAddress() + " without ";
        if (get(Keys.TOKENS_FILE).isEmpty())
            throw new ConfigException(refusal + "tokens, since anyone could delete worlds: "
                    + "make one with `chunkyard token`, and set tokens-file");
        if (get(Keys.TLS_CERTIFICATE).isEmpty() && !isOn(Keys.ALLOW_PLAINTEXT))
            throw new ConfigException(refusal + "TLS, since tokens would travel in the clear: "
                    + "set tls.certificate and tls.key, or allow-plaintext on a network that you trust");
    }
}
