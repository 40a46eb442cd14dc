package dev.chunkyard.client;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A TCP relay on loopback that can be unplugged. */
final class Cable implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private boolean unplugged;

    Cable(int serverPort) throws IOException {
        Thread.startVirtualThread(() -> {
            while (!listener.isClosed()) {
                try {
                    relay(listener.accept(), serverPort);
                } catch (IOException _) {
                    // The listener was closed, or the server is away.
                }
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Drops every connection, and takes no new ones while unplugged. */
    synchronized void unplug(boolean unplug) {
        unplugged = unplug;
        if (unplug) sockets.forEach(this::drop);
    }

    private synchronized void relay(Socket near, int serverPort) throws IOException {
        if (unplugged) {
            near.close();
            return;
        }
        Socket far;
        try {
            far = new Socket(InetAddress.getLoopbackAddress(), serverPort);
        } catch (IOException e) {
            near.close();
            throw e;
        }
        pump(near, far);
        pump(far, near);
    }

    private void pump(Socket from, Socket to) throws IOException {
        to.setTcpNoDelay(true);
        sockets.add(from);
        Thread.startVirtualThread(() -> {
            try {
                from.getInputStream().transferTo(to.getOutputStream());
            } catch (IOException _) {
                // Either end has gone.
            }
            drop(from);
            drop(to);
        });
    }

    private void drop(Socket socket) {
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
        unplug(true);
    }
}
