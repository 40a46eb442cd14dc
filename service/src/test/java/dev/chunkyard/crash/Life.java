package dev.chunkyard.crash;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.group.Group;
import dev.chunkyard.log.LocalLog;
import dev.chunkyard.world.Settings;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One life of a server process on a simulated disk, with a copy of the disk from before every call that changes it. */
final class Life implements AutoCloseable {
    /**
     * An instant at which the process may end.
     *
     * @param allowed the states that a store may hold after it
     * @param underWay the request that had no answer yet, which leads to the last of {@code allowed}
     * @param trail how to get here, for a failure's message
     */
    record Moment(
            SimulatedDisk disk,
            List<Model> allowed,
            @Nullable Step underWay,
            String trail) {
        Moment afterPowerLoss(long seed) {
            return new Moment(disk.afterPowerLoss(seed), allowed, underWay, trail + " > power loss " + seed);
        }
    }

    /** Nothing happens by itself, so that a seed decides every call. */
    static final Settings SETTINGS =
            new Settings(1, 64 << 20, 256, Duration.ofDays(1), 1L << 30, 0, 1, Duration.ofDays(1));

    static final InstantSource CLOCK = InstantSource.fixed(Instant.parse("2026-01-01T00:00:00Z"));

    final SimulatedDisk disk;
    private final String trail;
    private final List<Moment> moments = new ArrayList<>();
    private volatile List<Model> allowed;
    private volatile @Nullable Step underWay;
    private volatile String doing = "start";
    private @Nullable Group store;

    /** Follows a kill at {@code from}. {@code faults} sees each call after the copy is taken. */
    Life(Moment from, SimulatedDisk.Hook faults) {
        disk = from.disk().afterKill();
        allowed = from.allowed();
        underWay = from.underWay();
        trail = from.trail();
        disk.hook((call, path) -> {
            if (call.changesTheDisk()) note(call + " " + path);
            faults.before(call, path);
        });
    }

    static Group open(SimulatedDisk disk, Settings settings) throws IOException {
        return open(disk, settings, UUID::randomUUID);
    }

    /** Returns once a rollback that was interrupted has ended. */
    private static Group open(SimulatedDisk disk, Settings settings, Supplier<UUID> ids) throws IOException {
        Group group = Group.follow(
                new Group.Environment(disk, CLOCK, ids, LocalLog::new),
                Workload.DATA,
                settings,
                new CompositeMeterRegistry());
        group.leadership().start();
        group.rollbacks().resume(() -> true);
        return group;
    }

    /** Fails unless a server that starts on this disk holds just that. It unplugs the disk. */
    static void checkHolds(SimulatedDisk disk, Model model) throws IOException {
        Group store = open(disk, SETTINGS);
        try {
            Model.match(store, List.of(model));
        } finally {
            abandon(disk, store);
        }
    }

    /** Recovers, and checks what the store holds. Having been served, that must stay. */
    void start() throws IOException {
        Random ids = new Random(trail.hashCode());
        store = open(disk, SETTINGS, () -> new UUID(ids.nextLong(), ids.nextLong()));
        store.lighting().settle();
        Step retried = underWay;
        check();
        if (retried != null && retried.repeatable()) run(retried);
    }

    void check() throws IOException {
        allowed = List.of(Model.match(store, allowed));
        if (underWay != null && !underWay.repeatable()) underWay = null;
        note("served");
    }

    void run(Step step) throws IOException {
        doing = step.name();
        underWay = step;
        allowed = List.of(model(), step.after());

        step.action().run(store);
        allowed = List.of(step.after());
        underWay = null;
        store.lighting().settle();
        note("answered");
    }

    void stop() throws IOException {
        doing = "stop";
        Group stopping = store;
        store = null;
        stopping.close();
        note("stopped");
    }

    Group store() {
        return store;
    }

    Model model() {
        return allowed.getFirst();
    }

    synchronized List<Moment> moments() {
        return List.copyOf(moments);
    }

    Moment now() {
        return note("now");
    }

    @CanIgnoreReturnValue
    private synchronized Moment note(String call) {
        moments.add(new Moment(
                disk.afterKill(),
                allowed,
                underWay,
                trail + " > " + doing + ", call " + moments.size() + " (" + call + ")"));
        return moments.getLast();
    }

    @Override
    public void close() {
        abandon(disk, store);
    }

    /** Ends a store's threads without letting it write. */
    static void abandon(SimulatedDisk disk, @Nullable Group store) {
        disk.unplug();
        try {
            if (store != null) store.close();
        } catch (IOException _) {
            // It has no disk.
        }
    }
}
