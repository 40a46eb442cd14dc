package dev.chunkyard.backup.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** A way to {@link TestS3} on which some requests are refused, some are slow, and some are cut off going or coming. */
public final class BadLink implements Closeable {
    private static final byte[] BUSY = "HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
            .getBytes(StandardCharsets.US_ASCII);

    public final AtomicInteger faults = new AtomicInteger();

    /** If it is not negative, each connection ends after so many bytes of its first answer. */
    volatile int answerBytes = -1;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Random random;
    private final int odds;

    /** One in {@code odds} of the pieces that pass meets a fault. */
    public BadLink(long seed, int odds) throws IOException {
        this.random = new Random(seed);
        this.odds = odds;
        Thread.startVirtualThread(() -> {
            while (!listener.isClosed()) {
                try {
                    Socket client = listener.accept();
                    Socket server = new Socket(InetAddress.getLoopbackAddress(), TestS3.PORT);
                    Thread.startVirtualThread(() -> pass(client, server, true));
                    Thread.startVirtualThread(() -> pass(server, client, false));
                } catch (IOException _) {
                    // Closed.
                }
            }
        });
    }

    public String endpoint() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    private void pass(Socket from, Socket to, boolean requests) {
        byte[] buffer = new byte[64 << 10];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int read; (read = from.getInputStream().read(buffer)) >= 0; ) {
                if (!requests && answerBytes >= 0) {
                    to.getOutputStream().write(buffer, 0, Math.min(read, answerBytes));
                    return;
                }
                if (random.nextInt(odds) == 0) {
                    faults.incrementAndGet();
                    int fault = random.nextInt(3);
                    if (fault == 0) Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(random.nextInt(200)));
                    else {
                        if (fault == 1 && requests) from.getOutputStream().write(BUSY);
                        else to.getOutputStream().write(buffer, 0, random.nextInt(read));
                        return;
                    }
                }
                to.getOutputStream().write(buffer, 0, read);
            }
        } catch (IOException _) {
            // Either end has gone.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
