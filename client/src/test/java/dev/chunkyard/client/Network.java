package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.cli.Main;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.world.Settings;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/** A real server on loopback, and shards in this process that connect to it. Their instances tick every few milliseconds. */
final class Network implements AutoCloseable {
    static {
        MinecraftServer.init();
    }

    private final Path data;
    private final List<Chunkyard> shards = new ArrayList<>();
    private final List<InstanceContainer> instances = new CopyOnWriteArrayList<>();
    private final Set<InstanceContainer> paused = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();
    private final int port;
    private ChunkyardServer server;

    Network(Path data) throws IOException {
        this(data, Settings.defaults());
    }

    Network(Path data, Settings settings) throws IOException {
        this.data = data;
        server = ChunkyardServer.local(new LocalDisk(), data, 0, settings);
        port = server.port();
        var _ = ticker.scheduleWithFixedDelay(this::tick, 5, 5, TimeUnit.MILLISECONDS);
    }

    List<Chunkyard> shards() {
        return shards;
    }

    ChunkyardServer server() {
        return server;
    }

    void stopServer() throws IOException {
        server.close();
        server = null;
    }

    void startServer() throws IOException {
        server = ChunkyardServer.local(new LocalDisk(), data, port, Settings.defaults());
    }

    Chunkyard shard(String name) {
        return shard(name, UnaryOperator.identity());
    }

    Chunkyard shard(String name, UnaryOperator<Chunkyard.Builder> settings) {
        return shardAt(port, name, settings);
    }

    Chunkyard shardAt(int through, String name, UnaryOperator<Chunkyard.Builder> settings) {
        Chunkyard yard = settings.apply(Chunkyard.builder("127.0.0.1:" + through)
                        .shardName(name)
                        .patience(Duration.ofSeconds(30)))
                .connect();
        shards.add(yard);
        return yard;
    }

    /** A new shard's instance with a plain loader. */
    InstanceContainer plain(String world) {
        return over(shard("plain").world(world).loader());
    }

    InstanceContainer over(ChunkLoader loader) {
        return ticking(MinecraftServer.getInstanceManager().createInstanceContainer(loader));
    }

    LiveInstance live(String world) {
        return ticking(shard("live").world(world).createInstance());
    }

    <T extends InstanceContainer> T ticking(T instance) {
        instances.add(instance);
        return instance;
    }

    /** Stops or resumes an instance's ticks. No tick of it is under way when this returns. */
    synchronized void pause(InstanceContainer instance, boolean pause) {
        if (pause) paused.add(instance);
        else paused.remove(instance);
    }

    /** The block that an instance shows, with its chunk loaded if need be. */
    static Block block(Instance instance, int x, int y, int z) {
        instance.loadChunk(x >> 4, z >> 4).join();
        return instance.getBlock(x, y, z);
    }

    /**
     * A new live instance fetches the tags once its feed is open, and no save passes that fetch if the link breaks under
     * it. A claim waits for both.
     */
    static void awaitFeed(RemoteWorld world) {
        world.claim(Duration.ZERO).close();
    }

    /** Saves on this thread, so that a failure is thrown as it is. */
    static void save(InstanceContainer instance) {
        instance.getChunkLoader().saveChunks(instance.getChunks());
    }

    static void edit(Chunk chunk, Consumer<Chunk> edit) {
        chunk.lockWriteLock();
        try {
            edit.accept(chunk);
        } finally {
            chunk.unlockWriteLock();
        }
    }

    /** Runs the command line against the server. */
    @CanIgnoreReturnValue
    String command(String... arguments) {
        StringWriter out = new StringWriter();
        String[] line = Stream.concat(Stream.of(arguments), Stream.of("--server", server.address()))
                .toArray(String[]::new);
        assertThat(Main.run(new PrintWriter(out), new PrintWriter(out), line))
                .as("%s", out)
                .isZero();
        return out.toString();
    }

    /** The sum of a server counter, or of a timer's count, over the series with these tags. */
    double count(String metric, String... tags) {
        var found = server.registry().find(metric).tags(tags);
        return found.counters().stream().mapToDouble(Counter::count).sum()
                + found.timers().stream().mapToDouble(Timer::count).sum();
    }

    private synchronized void tick() {
        for (InstanceContainer instance : instances) {
            if (instance.isRegistered() && !paused.contains(instance)) instance.tick(System.currentTimeMillis());
        }
    }

    @Override
    public void close() throws IOException {
        ticker.close();
        try {
            shards.forEach(Chunkyard::close);
        } finally {
            instances.stream()
                    .filter(Instance::isRegistered)
                    .forEach(MinecraftServer.getInstanceManager()::unregisterInstance);
            if (server != null) server.close();
        }
    }
}
