package dev.chunkyard.testkit;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Links between processes on loopback that can stall in either direction. Each process gets a hosts file in which the
 * others' names lead to relays of its own, so a relay knows both ends. That needs all of 127/8, as Linux has it.
 */
public final class PeerNetwork implements Closeable {
    private final Set<Closeable> open = ConcurrentHashMap.newKeySet();
    private final Set<List<Integer>> stalled = ConcurrentHashMap.newKeySet();
    private final List<Integer> ports;

    PeerNetwork(List<Integer> ports) throws IOException {
        this.ports = ports;
        for (int from = 0; from < ports.size(); from++) {
            for (int to = 0; to < ports.size(); to++) {
                if (from != to) relay(from, to);
            }
        }
    }

    static String host(int node) {
        return "node-" + node;
    }

    String hostsFile(int from) {
        StringBuilder lines = new StringBuilder("127.0.0.1 localhost\n");
        for (int to = 0; to < ports.size(); to++)
            lines.append(from == to ? "127.0.0.1" : relayAddress(from, to))
                    .append(' ')
                    .append(host(to))
                    .append('\n');
        return lines.toString();
    }

    /** Holds back all that one node sends another, on whoever's connection. It arrives late, as over TCP. */
    public void stall(int from, int to) {
        stalled.add(List.of(from, to));
    }

    public void heal() {
        stalled.clear();
    }

    private static String relayAddress(int from, int to) {
        return "127.1." + from + "." + (to + 1);
    }

    private void relay(int from, int to) throws IOException {
        ServerSocket listener = new ServerSocket(ports.get(to), 50, InetAddress.getByName(relayAddress(from, to)));
        open.add(listener);
        Thread.startVirtualThread(() -> {
            while (!listener.isClosed()) {
                try {
                    Socket caller = listener.accept();
                    Thread.startVirtualThread(() -> join(caller, from, to));
                } catch (IOException _) {
                    // Closed.
                }
            }
        });
    }

    private void join(Socket caller, int from, int to) {
        open.add(caller);
        try (caller;
                Socket callee = new Socket(InetAddress.getLoopbackAddress(), ports.get(to))) {
            Thread.startVirtualThread(() -> pass(callee, caller, List.of(to, from)));
            pass(caller, callee, List.of(from, to));
        } catch (IOException _) {
            // The node is away, and its caller sees the connection end.
        } finally {
            open.remove(caller);
        }
    }

    private void pass(Socket source, Socket sink, List<Integer> way) {
        byte[] buffer = new byte[64 << 10];
        try (source;
                sink) {
            sink.setTcpNoDelay(true);
            for (int read; (read = source.getInputStream().read(buffer)) >= 0; ) {
                while (stalled.contains(way)) LockSupport.parkNanos(10_000_000);
                sink.getOutputStream().write(buffer, 0, read);
            }
        } catch (IOException _) {
            // Either end has gone.
        }
    }

    @Override
    public void close() throws IOException {
        heal();
        for (Closeable socket : open) socket.close();
    }
}
