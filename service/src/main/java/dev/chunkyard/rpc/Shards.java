package dev.chunkyard.rpc;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.Limits;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The clients that called lately, by their connection header, and the limits on the saves that each may have waiting. */
public final class Shards implements ServerInterceptor {
    public static final int SAVES_A_SHARD = 64;
    public static final long SAVE_BYTES_A_SHARD = Limits.MESSAGE_BYTES;

    static final Context.Key<Shard> CURRENT = Context.key("shard");
    static final Metadata.Key<String> CONNECTION =
            Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<byte[]> NAME =
            Metadata.Key.of("chunkyard-shard-bin", Metadata.BINARY_BYTE_MARSHALLER);
    private static final long QUIET_NANOS = Duration.ofSeconds(30).toNanos();
    private static final int LARGE_SAVE_CHUNKS = 32;
    private static final int KEPT = 4096;
    private static final int WORLDS_KEPT = 16;

    /** What the command line calls itself. It has the limits of any client, but is no shard. */
    private static final String COMMAND_LINE = "chunkyard command";

    /** One client. All that send no connection header count as one. */
    public static final class Shard {
        private final @Nullable UUID connection;
        private final String name;
        private final Workers.Account account = new Workers.Account();
        private final Workers.Account largeSaves = new Workers.Account(Workers.Kind.LARGE_SAVES);
        private final Semaphore largeLoads = new Semaphore(Runtime.getRuntime().availableProcessors());
        private final Multiset<String> watches = ConcurrentHashMultiset.create();
        private volatile long lastSeenNanos = System.nanoTime();

        @GuardedBy("worlds")
        private final LinkedHashSet<String> worlds = new LinkedHashSet<>();

        private int saves;
        private long saveBytes;

        private Shard(@Nullable UUID connection, String name) {
            this.connection = connection;
            this.name = name;
        }

        public @Nullable UUID connection() {
            return connection;
        }

        /** As the client gave it, but short and without control characters. */
        public String name() {
            return name;
        }

        /** The instances of it that follow a world. */
        public int watches(String world) {
            return watches.count(world);
        }

        /** The worlds that it follows, and then the last few that it used, latest first. */
        public List<String> worlds() {
            synchronized (worlds) {
                return Stream.concat(watches.elementSet().stream().sorted(), worlds.stream())
                        .distinct()
                        .toList();
            }
        }

        public Duration silence() {
            return Duration.ofNanos(System.nanoTime() - lastSeenNanos);
        }

        Workers.Account account() {
            return account;
        }

        Workers.Account accountToSave(int chunks) {
            return chunks > LARGE_SAVE_CHUNKS ? largeSaves : account;
        }

        /** Large loads take turns, and each goes to the back of the queue: nothing takes a core from a virtual thread. */
        @SuppressWarnings("ThreadPriorityCheck")
        void beginLargeLoad() {
            largeLoads.acquireUninterruptibly();
            Thread.yield();
        }

        void endLargeLoad() {
            largeLoads.release();
        }

        void noteUse(String world) {
            synchronized (worlds) {
                worlds.addFirst(world);
                if (worlds.size() > WORLDS_KEPT) worlds.removeLast();
            }
        }

        void beginWatch(String world) {
            watches.add(world);
        }

        void endWatch(String world) {
            watches.remove(world);
        }

        private boolean isConnected() {
            return !watches.isEmpty() || System.nanoTime() - lastSeenNanos < QUIET_NANOS;
        }
    }

    private final Shard anonymous = new Shard(null, "anonymous");
    private final Map<String, Shard> shards = new ConcurrentHashMap<>();
    private final long saveBytesInAll =
            Math.max(SAVE_BYTES_A_SHARD + (16 << 20), Runtime.getRuntime().maxMemory() / 8);
    private final Counter shed;

    @GuardedBy("this")
    private long saveBytes;

    public Shards(MeterRegistry registry) {
        Gauge.builder("chunkyard.shards", this, all -> all.connected().size())
                .description("Shards that follow a world or called lately")
                .register(registry);
        shed = Counter.builder("chunkyard.saves.shed")
                .description("Saves turned away because too many were waiting")
                .register(registry);
    }

    /** The shards that follow a world or have called lately, in an order that stays. */
    public List<Shard> connected() {
        forgetQuiet();
        return shards.values().stream()
                .filter(shard -> !shard.name().equals(COMMAND_LINE))
                .sorted(Comparator.comparing(Shard::name).thenComparing(shard -> String.valueOf(shard.connection())))
                .toList();
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        try {
            return Contexts.interceptCall(Context.current().withValue(CURRENT, identify(headers)), call, headers, next);
        } catch (Refusal e) {
            call.close(Statuses.of(e), new Metadata());
            return new ServerCall.Listener<>() {};
        }
    }

    /** Counts a save as waiting until {@link #leave}. */
    synchronized void admit(Shard shard, long bytes) {
        if (shard.saves >= SAVES_A_SHARD
                || shard.saveBytes + bytes > SAVE_BYTES_A_SHARD
                || saveBytes + bytes > saveBytesInAll) {
            shed.increment();
            throw Refusal.overloaded("too many saves are waiting: a shard may have " + SAVES_A_SHARD + ", of "
                    + (SAVE_BYTES_A_SHARD >> 20) + " MiB in all");
        }
        shard.saves++;
        shard.saveBytes += bytes;
        saveBytes += bytes;
    }

    synchronized void leave(Shard shard, long bytes) {
        shard.saves--;
        shard.saveBytes -= bytes;
        saveBytes -= bytes;
    }

    private void forgetQuiet() {
        shards.values().removeIf(shard -> !shard.isConnected());
    }

    private Shard identify(Metadata headers) {
        String connection = headers.get(CONNECTION);
        if (connection == null) return anonymous;
        Shard shard = shards.get(connection);
        if (shard == null) {
            if (shards.size() >= KEPT) forgetQuiet();
            if (shards.size() >= KEPT) throw Refusal.overloaded("the server has its limit of " + KEPT + " clients");
            byte[] name = headers.get(NAME);
            Shard fresh = new Shard(
                    Wire.uuid(connection, "the chunkyard-connection header"),
                    name == null ? connection : Names.printable(new String(name, StandardCharsets.UTF_8)));
            shard = shards.computeIfAbsent(connection, _ -> fresh);
        }
        shard.lastSeenNanos = System.nanoTime();
        return shard;
    }
}
