package dev.chunkyard.server;

import dev.chunkyard.config.Key;
import dev.chunkyard.config.Values;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.world.Glob;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Every setting of the server. Each is a flag of {@code serve} too, and has a row in docs/configuration.md. */
public final class Keys {
    private static final List<Key<?>> ALL = new ArrayList<>();

    static final Key<Path> DATA = key("data", "DIR", Values::path, "The data folder (default: data).");
    static final Key<InetAddress> HOST =
            key("host", "ADDRESS", Values::address, "Where to listen (default: 127.0.0.1).");
    static final Key<Integer> PORT =
            key("port", "PORT", Values.integer(0, 65535), "The gRPC port; 0 picks a free one (default: 25590).");
    static final Key<InetAddress> HTTP_HOST =
            key("http-host", "ADDRESS", Values::address, "Where HTTP listens (default: as --host).");
    static final Key<Integer> HTTP_PORT =
            key("http-port", "PORT", Values.integer(0, 65535), "The HTTP port; 0 picks a free one (default: 25591).");
    static final Key<Boolean> HTTP_TLS = key("http-tls", "", Values::bool, "Serve HTTP over TLS too.");
    static final Key<Path> TOKENS_FILE =
            key("tokens-file", "FILE", Values::path, "The tokens that callers need; see `chunkyard token`.");
    static final Key<Path> TLS_CERTIFICATE =
            key("tls.certificate", "FILE", Values::path, "The server's certificate chain, in PEM.");
    static final Key<Path> TLS_KEY = key("tls.key", "FILE", Values::path, "Its private key, in PEM.");
    static final Key<Path> TLS_CLIENT_CA =
            key("tls.client-ca", "FILE", Values::path, "Demand client certificates that these authorities signed.");
    static final Key<Boolean> ALLOW_PLAINTEXT =
            key("allow-plaintext", "", Values::bool, "Listen beyond loopback without TLS.");
    static final Key<String> LOG_FORMAT =
            key("log.format", "FORMAT", Values.oneOf("text", "json"), "text (default) or json.");
    static final Key<String> LOG_LEVEL = key(
            "log.level",
            "LEVEL",
            Values.oneOf("debug", "info", "warn", "error"),
            "debug, info (default), warn or error.");
    static final Key<Integer> WORKERS =
            key("workers", "N", Values.integer(1, 1024), "Threads for heavy work (default: one a processor).");
    static final Key<Long> CACHE_SIZE =
            key("cache-size", "SIZE", Values.bytes(16), "Heap for chunks (default: a third of the heap, up to 1GiB).");
    static final Key<Integer> OPEN_REGIONS =
            key("open-regions", "N", Values.integer(16, 1_000_000), "Region files kept open (default: 256).");
    static final Key<Duration> CHECKPOINT_INTERVAL = key(
            "checkpoint-interval", "TIME", Values::duration, "How often saves go to the region files (default: 30s).");
    static final Key<Long> JOURNAL_SIZE =
            key("journal-size", "SIZE", Values.bytes(1), "The journal size that starts a checkpoint (default: 64MiB).");
    static final Key<Long> DISK_RESERVE =
            key("disk-reserve", "SIZE", Values.bytes(0), "Free disk below which saves are refused (default: 512MiB).");
    static final Key<Double> DUTY_CYCLE = key(
            "duty-cycle",
            "SHARE",
            Values.fraction(0.05),
            "The share of time that background jobs work (default: 0.5).");
    static final Key<Duration> IDLE_WORLD =
            key("idle-world", "TIME", Values::duration, "How long an unused world stays in memory (default: 30s).");

    static final Key<Duration> SNAPSHOT_INTERVAL = key(
            "snapshots.interval", "TIME", Values::duration, "How often each world gets a snapshot (default: never).");
    static final Key<List<Glob>> SNAPSHOT_WORLDS = key(
            "snapshots.worlds",
            "NAMES",
            Glob::list,
            "Which worlds, with commas between; * stands for anything (default: all).");
    static final Key<Integer> SNAPSHOT_KEEP_LAST = key(
            "snapshots.keep-last",
            "N",
            Values.integer(1, 10_000),
            "Keep the newest N scheduled snapshots (default: 24).");
    static final Key<Integer> SNAPSHOT_KEEP_DAILY =
            key("snapshots.keep-daily", "N", Values.integer(0, 10_000), "Also keep one a day for N days (default: 7).");
    static final Key<Integer> SNAPSHOT_KEEP_WEEKLY = key(
            "snapshots.keep-weekly", "N", Values.integer(0, 10_000), "Also keep one a week for N weeks (default: 4).");

    static final Key<String> CLUSTER_NODE =
            key("cluster.node", "NAME", Peer::name, "This node's name in cluster.peers.");
    static final Key<List<Peer>> CLUSTER_PEERS = key(
            "cluster.peers",
            "NODES",
            Peer::list,
            "The nodes of a cluster, as a=host1:25592,b=host2:25592,c=host3:25592.");
    static final Key<ServerAddress> CLUSTER_ADVERTISE = key(
            "cluster.advertise",
            "HOST:PORT",
            ServerAddress::parse,
            "Where shards reach this node (default: its host in cluster.peers, and --port).");
    static final Key<Duration> CLUSTER_ELECTION_TIMEOUT = key(
            "cluster.election-timeout",
            "TIME",
            Values::duration,
            "How long a leader may be silent (default and least: 300ms).");
    static final Key<String> CLUSTER_ZONE = key(
            "cluster.zone",
            "NAME",
            Peer::zone,
            "What this node may fail together with; a group's copies lie in different zones.");
    static final Key<Integer> CLUSTER_GROUPS = key(
            "cluster.groups",
            "N",
            Values.integer(1, 1152),
            "How many groups the worlds lie in (default: 1 for up to three nodes, then 18 or more).");
    static final Key<Path> CLUSTER_TLS_CERTIFICATE = key(
            "cluster.tls.certificate",
            "FILE",
            Values::path,
            "The certificate chain that this node shows its peers, in PEM.");
    static final Key<Path> CLUSTER_TLS_KEY = key("cluster.tls.key", "FILE", Values::path, "Its private key, in PEM.");
    static final Key<Path> CLUSTER_TLS_CA =
            key("cluster.tls.ca", "FILE", Values::path, "The authorities that sign peers, and nobody else.");

    static final Key<String> BACKUP_TO =
            key("backup.to", "URL", text -> text, "Back up all the time, to s3://BUCKET/PREFIX or a folder.");
    static final Key<String> BACKUP_ENDPOINT =
            key("backup.endpoint", "URL", text -> text, "The S3 server, if it is not Amazon's.");
    static final Key<Duration> BACKUP_KEEP =
            key("backup.keep", "TIME", Values::duration, "How far back any moment can be restored (default: 30d).");
    static final Key<Path> BACKUP_KEY_FILE =
            key("backup.key-file", "FILE", Values::path, "Encrypt the backup with this key: 32 bytes in Base64.");

    static final Key<Duration> HISTORY_KEEP =
            key("history.keep", "TIME", Values::duration, "How long changes of blocks are kept (default: 30d).");
    static final Key<Long> HISTORY_SIZE = key(
            "history.size",
            "SIZE",
            Values.bytes(0),
            "The most disk that they take; 0 turns history off (default: 1GiB).");
    static final Key<List<Glob>> HISTORY_WORLDS =
            key("history.worlds", "NAMES", Glob::list, "Which worlds have a history, as for snapshots (default: all).");

    private Keys() {}

    public static List<Key<?>> all() {
        return List.copyOf(ALL);
    }

    private static <T> Key<T> key(String name, String label, Function<String, T> parser, String help) {
        Key<T> key = new Key<>(name, label, parser, help);
        ALL.add(key);
        return key;
    }
}
