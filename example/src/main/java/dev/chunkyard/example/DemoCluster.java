package dev.chunkyard.example;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.cli.Main;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The demo's three nodes, as processes on free ports. */
final class DemoCluster {
    private static final List<String> NAMES = List.of("a", "b", "c");
    private static final String READY = "Chunkyard is ready: .*";

    private final Map<String, Child> nodes = new HashMap<>();
    private final Map<String, Integer> ports = new TreeMap<>();
    private final StringJoiner peers = new StringJoiner(",");
    private final Path folder;
    private final UnaryOperator<Child> keep;

    /** Returns once the cluster has formed. {@code keep} sees each process that is started. */
    DemoCluster(Path folder, UnaryOperator<Child> keep) throws IOException, InterruptedException {
        this.folder = folder;
        this.keep = keep;
        try (Closer sockets = Closer.create()) {
            for (String name : NAMES) {
                ports.put(name, freePort(sockets));
                peers.add(name + "=127.0.0.1:" + freePort(sockets));
            }
        }
        for (String name : NAMES) start(name);
        for (Child node : nodes.values()) node.expect(READY);
    }

    String addresses() {
        return ports.values().stream().map(port -> "127.0.0.1:" + port).collect(Collectors.joining(","));
    }

    void printStatus() {
        System.out.print(status());
    }

    /** Returns its name. */
    String killLeader() throws IOException {
        Matcher leader = Pattern.compile("(?m)^(\\w+) +leading").matcher(status());
        if (!leader.find()) throw new IOException("the cluster has no leader");
        requireNonNull(nodes.get(leader.group(1))).kill();
        return leader.group(1);
    }

    void restartEmpty(String name) throws IOException, InterruptedException {
        new Volume(new LocalDisk()).deleteTree(folder.resolve(name));
        start(name).expect(READY);
    }

    private String status() {
        StringWriter out = new StringWriter();
        Main.run(new PrintWriter(out), new PrintWriter(out), "cluster", "status", "--server", addresses());
        return out.toString();
    }

    @CanIgnoreReturnValue
    private Child start(String name) throws IOException {
        Child node = keep.apply(Child.chunkyard(
                "serve",
                "--data=" + folder.resolve(name),
                "--port=" + ports.get(name),
                "--http-port=0",
                "--log-level=warn",
                "--cluster-node=" + name,
                "--cluster-peers=" + peers));
        nodes.put(name, node);
        return node;
    }

    private static int freePort(Closer sockets) throws IOException {
        return sockets.register(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()))
                .getLocalPort();
    }
}
