package dev.chunkyard.testkit;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A TCP link on loopback that a test can cut, or deafen so that requests arrive and their answers do not. */
public final class Relay implements Closeable {
    private enum State {
        OPEN,
        DEAF,
        CUT
    }

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService late = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());
    private final Duration delay;
    private volatile int target;
    private volatile State state = State.OPEN;

    public Relay(int targetPort) throws IOException {
        this(targetPort, Duration.ZERO);
    }

    /** A link that holds every answer back for {@code delay}, as a longer round trip would. */
    public Relay(int targetPort, Duration delay) throws IOException {
        this.delay = delay;
        target = targetPort;
        Thread.startVirtualThread(this::acceptUntilClosed);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Drops whatever the server sends from now on. Only {@link #cut} can follow. */
    public void deafen() {
        state = State.DEAF;
    }

    /** Ends every connection, and each new one. */
    public synchronized void cut() {
        state = State.CUT;
        sockets.forEach(this::end);
    }

    public void reconnect() {
        state = State.OPEN;
    }

    /** Makes the link whole, whatever was done to it. */
    public void mend() {
        if (state == State.DEAF) cut();
        reconnect();
    }

    public void reconnect(int targetPort) {
        target = targetPort;
        reconnect();
    }

    private void acceptUntilClosed() {
        while (!listener.isClosed()) {
            try {
                join(listener.accept());
            } catch (IOException _) {
                // Closed, or the server is away: the client sees its connection end.
            }
        }
    }

    private synchronized void join(Socket client) throws IOException {
        try {
            if (state == State.CUT) throw new IOException("the link is cut");
            Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
            sockets.addAll(List.of(client, server));
            Thread.startVirtualThread(() -> pass(client, server, false));
            Thread.startVirtualThread(() -> pass(server, client, true));
        } catch (IOException e) {
            end(client);
            throw e;
        }
    }

    private void pass(Socket from, Socket to, boolean answers) {
        byte[] buffer = new byte[16 << 10];
        try {
            to.setTcpNoDelay(true);
            for (int read; (read = from.getInputStream().read(buffer)) >= 0; ) {
                if (answers && state != State.OPEN) continue;
                if (answers && delay.isPositive()) passLate(Arrays.copyOf(buffer, read), to);
                else to.getOutputStream().write(buffer, 0, read);
            }
        } catch (IOException _) {
            // Either end has gone.
        } finally {
            end(from);
            end(to);
        }
    }

    private void passLate(byte[] bytes, Socket to) {
        var _ = late.schedule(
                () -> {
                    try {
                        to.getOutputStream().write(bytes);
                    } catch (IOException _) {
                        end(to);
                    }
                },
                delay.toNanos(),
                TimeUnit.NANOSECONDS);
    }

    private void end(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut();
        late.shutdownNow();
    }
}
