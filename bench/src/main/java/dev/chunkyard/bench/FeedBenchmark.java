package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.RelightRequest;
import dev.chunkyard.v1.WorldServiceGrpc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Instance;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.player.GameProfile;
import net.minestom.server.network.player.PlayerConnection;

/**
 * From a lamp set on this shard until a shard in another process has sent a player both the block and its light. Both
 * tick at 20 Hz, and the lamps fall anywhere in a tick.
 */
public final class FeedBenchmark {
    private static final int WARM_UP_EDITS = 500, EDITS = 700;
    private static final long MEAN_GAP_NANOS = 20_000_000;
    private static final ChunkPos CENTRE = new ChunkPos(16, 16);
    /** Two apart, so that a chunk's light changes only by its own lamp. */
    private static final List<ChunkPos> LAMPS = CENTRE.around(6).stream()
            .filter(pos -> pos.x() % 2 == 0 && pos.z() % 2 == 0)
            .toList();

    private FeedBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException {
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        landscape.tile(scratch.resolve("data/worlds/world"), 1, 1);
        landscape.tile(scratch.resolve("data/worlds/other"), 2, 1);
        try (Server server = new Server(scratch.resolve("data"));
                Chunkyard yard = Chunkyard.connect(server.address());
                Child viewer = new Child(List.of(), FeedBenchmark.class, List.of(server.address()))) {
            Instance instance = Game.load(yard.world("world").createInstance(), CENTRE.around(7));
            viewer.expect("ready");
            var _ = measure(instance, viewer, WARM_UP_EDITS);
            System.out.printf("%s, tiled. Milliseconds until the block and its light are sent%n", landscape.name());
            System.out.println(
                    "  on a quiet server   " + measure(instance, viewer, EDITS).percentiles());
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Void> relights =
                    CompletableFuture.runAsync(() -> relightUntil(done, server), Thread::startVirtualThread);
            System.out.println(
                    "  during a relight    " + measure(instance, viewer, EDITS).percentiles());
            done.set(true);
            relights.join();
        }
    }

    private static Samples measure(Instance instance, Child viewer, int edits) throws IOException {
        Map<String, Queue<Long>> set = new HashMap<>();
        CompletableFuture<List<Matcher>> seen =
                CompletableFuture.supplyAsync(() -> hear(viewer, edits), Thread::startVirtualThread);
        Random random = new Random(1);
        for (int i = 0; i < edits; i++) {
            ChunkPos pos = LAMPS.get(i % LAMPS.size());
            set.computeIfAbsent(pos.toString(), _ -> new ArrayDeque<>()).add(micros());
            Game.toggleLamp(instance, pos);
            LockSupport.parkNanos(random.nextLong(2 * MEAN_GAP_NANOS));
        }
        Samples samples = new Samples();
        for (Matcher line : seen.orTimeout(30, TimeUnit.SECONDS).join())
            samples.add((Long.parseLong(line.group(2))
                            - requireNonNull(set.get(line.group(1))).remove())
                    / 1e3);
        return samples;
    }

    private static List<Matcher> hear(Child viewer, int edits) {
        List<Matcher> lines = new ArrayList<>();
        try {
            while (lines.size() < edits) lines.add(viewer.expect("sent (.+) at (\\d+)"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return lines;
    }

    private static void relightUntil(AtomicBoolean done, Server server) {
        RelightRequest.Builder request = RelightRequest.newBuilder();
        request.getDimensionBuilder().getWorldBuilder().setName("other");
        while (!done.get())
            WorldServiceGrpc.newBlockingStub(server.channel())
                    .relight(request.build())
                    .forEachRemaining(_ -> {});
    }

    /** The wall clock, which both processes share. */
    private static long micros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    /** The shard with the player. */
    public static void main(String[] args) {
        Game.start();
        Instance instance = Game.load(Chunkyard.connect(args[0]).world("world").createInstance(), CENTRE.around(9));
        Screen screen = new Screen();
        Player player = new Player(screen, new GameProfile(UUID.randomUUID(), "viewer"));
        screen.setPlayer(player);
        screen.setClientState(ConnectionState.PLAY);
        screen.setServerState(ConnectionState.PLAY);
        player.setInstance(instance, new Pos(CENTRE.x() * 16, 300, CENTRE.z() * 16))
                .join();
        System.out.println("ready");
    }

    /** Stands where a player's socket would, and tells when a lamp's chunk has had both packets. */
    private static final class Screen extends PlayerConnection {
        private final Set<ChunkPos> blocks = new HashSet<>();
        private final Set<ChunkPos> light = new HashSet<>();

        @Override
        public synchronized void sendPacket(SendablePacket packet) {
            switch (SendablePacket.extractServerPacket(ConnectionState.PLAY, packet)) {
                case BlockChangePacket change ->
                    note(
                            blocks,
                            new ChunkPos(
                                    change.blockPosition().chunkX(),
                                    change.blockPosition().chunkZ()));
                case UpdateLightPacket update -> note(light, new ChunkPos(update.chunkX(), update.chunkZ()));
                case null, default -> {}
            }
        }

        private void note(Set<ChunkPos> kind, ChunkPos pos) {
            kind.add(pos);
            if (!blocks.contains(pos) || !light.remove(pos)) return;
            blocks.remove(pos);
            System.out.println("sent " + pos + " at " + micros());
        }

        @Override
        public SocketAddress getRemoteAddress() {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        }
    }
}
