package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.reflect.Reflection;
import dev.chunkyard.backup.Backup;
import dev.chunkyard.backup.BackupPolicy;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.Lines;
import dev.chunkyard.backup.line.Moment;
import dev.chunkyard.backup.restore.Restore;
import dev.chunkyard.backup.store.ObjectStore;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.group.Group;
import dev.chunkyard.server.Restores;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** A group that backs itself up, on a clock that ticks one millisecond for each step, with the model of each moment. */
final class Protected implements Closeable {
    static final boolean FULL = Boolean.getBoolean("chunkyard.backup.full");
    static final Duration PATIENCE = Duration.ofMinutes(2);
    static final BackupPolicy QUICK =
            new BackupPolicy(Duration.ofDays(1), Duration.ofMillis(10), Duration.ofDays(1), 1 << 20);

    /** Whether a call to the store fails. It is shown the method and the first argument, as in "put LINE/head". */
    volatile Predicate<String> failing = _ -> false;

    volatile long usableBytes = 1L << 40;

    final NavigableMap<Instant, Model> models = new TreeMap<>();
    final Random random = new Random(1);
    volatile Instant now = Life.CLOCK.instant();
    Model model = new Model(new TreeMap<>());
    Group group;
    /** The one that it wrote to when it was closed. */
    String line;

    SimpleMeterRegistry registry;

    private final Path data;
    private final Vault vault;

    Protected(Path data, Vault real) {
        this.data = data;
        vault = new Vault(
                Reflection.newProxy(ObjectStore.class, (_, method, arguments) -> {
                    if (failing.test(method.getName() + " " + (arguments == null ? "" : arguments[0])))
                        throw new IOException("the store is away");
                    return forward(method, real.store(), arguments);
                }),
                real.key());
        models.put(Instant.MIN, model);
    }

    void start(BackupPolicy policy) throws IOException {
        registry = new SimpleMeterRegistry();
        Disk real = new LocalDisk();
        Disk disk = Reflection.newProxy(
                Disk.class,
                (_, method, arguments) ->
                        method.getName().equals("usableBytes") ? usableBytes : forward(method, real, arguments));
        group = Group.follow(
                Group.Environment.local(disk, () -> now).backedUp(new Backup.Plan(vault, policy)),
                data,
                Life.SETTINGS,
                registry);
        group.leadership().start();
    }

    void run(Step.Maker... makers) throws IOException {
        for (Step.Maker maker : makers) {
            now = now.plusMillis(1);
            Step step = maker.make(model, random);
            step.action().run(group);
            model = step.after();
            models.put(now, model);
        }
    }

    /** Until this leader has a base, and the lag says that all so far can be restored. */
    void awaitSafe() {
        now = now.plusMillis(1);
        await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10)).until(() -> count("bases") > 0 && lag() == 0);
    }

    /** Has a base taken now, and waits for it. */
    void takeBase() {
        double before = count("bases");
        group.catalogue().noteUnlogged();
        await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10)).until(() -> count("bases") > before);
    }

    double lag() {
        return registry.get("chunkyard.backup.lag").gauge().value();
    }

    double count(String name) {
        return registry.get("chunkyard.backup." + name).counter().count();
    }

    /** Restores a moment, or the newest, and holds it to the model. */
    void check(Vault from, String line, Instant at) throws IOException {
        check(from, line, at, List.of(at == null ? model : models.floorEntry(at).getValue()));
    }

    /** A span may end with a base that was taken within a tick, just before that tick's step. */
    void checkListed(Vault from, Line line, Instant at) throws IOException {
        if (line.spans().stream().noneMatch(span -> span.to().equals(at))) check(from, null, at);
        else
            check(
                    from,
                    null,
                    at,
                    List.of(
                            models.floorEntry(at).getValue(),
                            models.lowerEntry(at).getValue()));
    }

    private void check(Vault from, String line, Instant at, List<Model> allowed) throws IOException {
        Path copy = Files.createTempDirectory(data.getParent(), "restored");
        Restore.Result result = Restores.of((_, _, _, _) -> {}).all(find(from, line, at), copy);
        assertThat(result.quarantinedSaves()).isZero();
        try (Group restored = Group.open(new LocalDisk(), copy, Life.SETTINGS, Life.CLOCK, new SimpleMeterRegistry())) {
            // A rollback is whole at each tick, so this leader has none to finish.
            Model.match(restored, allowed);
        }
    }

    static List<Moment> find(Vault from, String line, Instant at) throws IOException {
        return Lines.read(from, line == null ? List.of() : List.of(line))
                .familyAt(at)
                .whole(at);
    }

    /** Each millisecond that a line lists. */
    static List<Instant> listed(Line line) {
        return line.spans().stream()
                .flatMap(span -> LongStream.rangeClosed(
                                span.from().toEpochMilli(), span.to().toEpochMilli())
                        .mapToObj(Instant::ofEpochMilli))
                .toList();
    }

    /** All of them in a full run. */
    List<Instant> some(List<Instant> moments, int count) {
        List<Instant> shuffled = new ArrayList<>(moments);
        Collections.shuffle(shuffled, random);
        return FULL ? shuffled : shuffled.subList(0, Math.min(count, shuffled.size()));
    }

    private static Object forward(Method method, Object target, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    @Override
    public void close() throws IOException {
        if (group == null) return;
        var terms = new TreeMap<>(group.machine().cut().image().getBackupTermsMap());
        line = terms.isEmpty() ? null : terms.lastEntry().getValue().getLine();
        group.close();
        group = null;
    }
}
