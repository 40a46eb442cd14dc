package dev.chunkyard.server;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.rpc.ChunkRpc;
import dev.chunkyard.rpc.ClaimRpc;
import dev.chunkyard.rpc.RpcServer;
import dev.chunkyard.rpc.Shards;
import dev.chunkyard.rpc.WorldRpc;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.Store;
import io.grpc.InsecureServerCredentials;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;

/** A store, served. */
public final class ChunkyardServer implements Closeable {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Store store;
    private final RpcServer rpc;

    /** A server on loopback without tokens, for embedding. Port 0 picks a free one. */
    public static ChunkyardServer local(Disk disk, Path data, int port, Settings settings) throws IOException {
        return new ChunkyardServer(disk, data, port, settings);
    }

    private ChunkyardServer(Disk disk, Path data, int port, Settings settings) throws IOException {
        store = Store.open(disk, data, settings, InstantSource.system(), registry);
        Shards shards = new Shards(registry);
        try {
            rpc = new RpcServer(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
                    InsecureServerCredentials.create(),
                    new ChunkRpc(store, shards, registry),
                    List.of(new WorldRpc(store), new ClaimRpc(store)),
                    List.of(shards));
        } catch (IOException e) {
            store.close();
            throw e;
        }
    }

    public int port() {
        return rpc.port();
    }

    public Store store() {
        return store;
    }

    public PrometheusMeterRegistry registry() {
        return registry;
    }

    /** Drains the calls, then checkpoints. */
    @Override
    public void close() throws IOException {
        rpc.close();
        store.close();
    }
}
