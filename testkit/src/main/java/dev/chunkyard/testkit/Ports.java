package dev.chunkyard.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Free ports that a server can leave and take again, since they lie below those that the system hands out. */
public final class Ports {
    private static final int FIRST = 10_000, COUNT = 15_000;
    private static final AtomicInteger NEXT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(COUNT));

    private Ports() {}

    public static int free() {
        for (int i = 0; i < COUNT; i++) {
            try (ServerSocket socket =
                    new ServerSocket(FIRST + NEXT.getAndIncrement() % COUNT, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException _) {
                // Taken.
            }
        }
        throw new IllegalStateException("no port is free");
    }
}
