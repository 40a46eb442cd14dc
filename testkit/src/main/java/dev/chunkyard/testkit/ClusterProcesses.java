package dev.chunkyard.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster's nodes as processes of their own on loopback. The service must be on this JVM's class path. */
public final class ClusterProcesses implements Closeable {
    /** A group's copies, and so the nodes of the smallest cluster. */
    public static final int COPIES = 3;

    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private final List<Integer> peerPorts = new CopyOnWriteArrayList<>();
    private final List<Integer> clientPorts = new CopyOnWriteArrayList<>();
    private final List<Integer> httpPorts = new CopyOnWriteArrayList<>();
    private final Map<Integer, Process> running = new ConcurrentHashMap<>();
    private final Path folder;
    private final List<String> jvmOptions;
    private final List<String> flags;
    private @Nullable PeerNetwork network;

    /** Starts nothing yet. */
    public ClusterProcesses(Path folder, int nodes, List<String> jvmOptions, String... flags) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.jvmOptions = jvmOptions;
        this.flags = List.of(flags);
        for (int node = 0; node < nodes; node++) newNode();
    }

    /** Lists one more node for those that start from now on. It is not started, and no relay leads to it. */
    @CanIgnoreReturnValue
    public int newNode() {
        List.of(httpPorts, clientPorts, peerPorts).forEach(ports -> ports.add(Ports.free()));
        return size() - 1;
    }

    public int size() {
        return peerPorts.size();
    }

    public SortedSet<Integer> running() {
        return new TreeSet<>(running.keySet());
    }

    public ProcessHandle process(int node) {
        return requireNonNull(running.get(node)).toHandle();
    }

    public static String name(int node) {
        return "n" + node;
    }

    public static int number(String name) {
        return Integer.parseInt(name.substring(1));
    }

    public String peerAddress(int node) {
        return (network == null ? "127.0.0.1" : PeerNetwork.host(node)) + ":" + peerPorts.get(node);
    }

    /** Before the first start, has the nodes talk through links that can be stalled. Clients go round them. */
    public PeerNetwork relayPeers() throws IOException {
        network = new PeerNetwork(List.copyOf(peerPorts));
        return network;
    }

    public Path data(int node) {
        return folder.resolve("data-" + node);
    }

    public String address(int node) {
        return "127.0.0.1:" + clientPorts.get(node);
    }

    /** All, with commas between. */
    public String addresses() {
        return IntStream.range(0, size()).mapToObj(this::address).collect(Collectors.joining(","));
    }

    public void startAll() throws IOException {
        for (int node = 0; node < size(); node++) start(node);
        awaitWhole();
    }

    /** Returns at once. */
    public void start(int node, String... moreFlags) throws IOException {
        List<String> options = new ArrayList<>(jvmOptions);
        if (network != null)
            options.add("-Djdk.net.hosts.file="
                    + Files.writeString(folder.resolve("hosts-" + node), network.hostsFile(node)));
        String peers = IntStream.range(0, size())
                .mapToObj(i -> name(i) + "=" + peerAddress(i))
                .collect(Collectors.joining(","));
        List<String> all = new ArrayList<>(flags);
        all.addAll(List.of(moreFlags));
        all.addAll(
                List.of("--cluster-node", name(node), "--cluster-peers", peers, "--cluster-advertise", address(node)));
        running.put(
                node,
                ServerProcess.command(data(node), clientPorts.get(node), httpPorts.get(node), options, all)
                        .redirectOutput(
                                ProcessBuilder.Redirect.appendTo(logFile(node).toFile()))
                        .start());
    }

    /** Sends SIGKILL. */
    public void kill(int node) {
        if (running.remove(node) instanceof Process process)
            process.destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM, and throws unless the node stops cleanly. */
    public void stop(int node) throws IOException {
        Process process = requireNonNull(running.get(node));
        process.destroy();
        int code = process.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
        running.remove(node);
        if (code != 0) throw new IOException("node " + node + " exited with " + code + "\n" + logs());
    }

    /** Sends SIGSTOP or SIGCONT. */
    public void freeze(int node, boolean frozen) throws IOException {
        String pid = String.valueOf(process(node).pid());
        Process signal = new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", frozen ? "STOP" : "CONT", pid).start();
        if (signal.onExit().join().exitValue() != 0) throw new IOException("could not signal node " + node);
    }

    /** Kills a node, and empties its folder. */
    public void wipe(int node) throws IOException {
        kill(node);
        try (Stream<Path> paths = Files.walk(data(node))) {
            for (Path path : paths.toList().reversed()) Files.delete(path);
        }
    }

    /** The node's metrics as text, or nothing if it does not answer. */
    public String metrics(int node) {
        return requireNonNullElse(get(node, "/metrics"), "");
    }

    /** Null unless the answer is a success. */
    private @Nullable String get(int node, String path) {
        try {
            URLConnection call = URI.create("http://127.0.0.1:" + httpPorts.get(node) + path)
                    .toURL()
                    .openConnection(Proxy.NO_PROXY);
            call.setReadTimeout(10_000);
            try (InputStream in = call.getInputStream()) {
                return new String(in.readAllBytes(), StandardCharsets.UTF_8);
            }
        } catch (IOException _) {
            return null;
        }
    }

    /** Whether it is a member that has caught up in all its groups. */
    public boolean isReady(int node) {
        return get(node, "/health/ready") != null;
    }

    /** One of a node's gauges {@code chunkyard_cluster_*}, by group. */
    public Map<Integer, Double> byGroup(int node, String gauge) {
        return byGroup(metrics(node), gauge);
    }

    private static Map<Integer, Double> byGroup(String metrics, String gauge) {
        return Pattern.compile("\nchunkyard_cluster_" + gauge + "\\{group=\"(\\d+)\"} (\\S+)")
                .matcher(metrics)
                .results()
                .collect(Collectors.toMap(
                        line -> Integer.valueOf(line.group(1)), line -> Double.valueOf(line.group(2))));
    }

    /** Waits until every running node is ready and the groups are spread, and returns the first group's leader. */
    @CanIgnoreReturnValue
    public int awaitWhole() throws IOException {
        for (long start = System.nanoTime();
                System.nanoTime() - start < PATIENCE.toNanos();
                LockSupport.parkNanos(250_000_000)) {
            if (!running.values().stream().allMatch(Process::isAlive)) break;
            // Scrapes cost a node enough to show in the latencies that a benchmark takes meanwhile.
            if (!running().stream().allMatch(this::isReady)) continue;
            int leader = -1, whole = 0;
            for (int node : running()) {
                String metrics = metrics(node);
                if (!isWhole(metrics)) break;
                whole++;
                if (byGroup(metrics, "leader").getOrDefault(0, 0.0) == 1) leader = node;
            }
            if (whole == running.size() && leader >= 0) return leader;
        }
        throw new IOException("the cluster did not become whole\n" + logs());
    }

    /** A node has the first group's gauges also without a copy of it, and they are 0 then. */
    private static boolean isWhole(String metrics) {
        return Stream.of("ready 1", "cluster_available 1", "cluster_spreading 0")
                        .allMatch(line -> metrics.contains("\nchunkyard_" + line))
                && byGroup(metrics, "members_reachable").values().stream()
                        .allMatch(count -> count == 0 || count == COPIES);
    }

    /** The end of each node's output. */
    public String logs() throws IOException {
        StringBuilder all = new StringBuilder();
        for (int node = 0; node < size(); node++) {
            String log = new String(Files.readAllBytes(logFile(node)), StandardCharsets.UTF_8);
            all.append("--- node ")
                    .append(node)
                    .append('\n')
                    .append(log, Math.max(0, log.length() - 6000), log.length());
        }
        return all.toString();
    }

    @Override
    public void close() throws IOException {
        running.keySet().forEach(this::kill);
        if (network != null) network.close();
    }

    private Path logFile(int node) {
        return folder.resolve("node-" + node + ".log");
    }
}
