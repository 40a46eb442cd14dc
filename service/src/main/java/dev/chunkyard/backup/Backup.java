package dev.chunkyard.backup;

import com.google.common.base.Suppliers;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.LineId;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.command.BackupTerm;
import dev.chunkyard.command.Command;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.schedule.Futures;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The duty of a group's leader: one thread ships the log, and another takes bases, so that a long base delays no save's backup. */
public final class Backup {
    /**
     * Where a node's groups are backed up, and how, with what they share.
     *
     * @param bases bounds how many are taken at once, since each takes its own heap and its own duty cycle
     */
    public record Plan(Vault vault, BackupPolicy policy, AtomicLong backlogBytes, Semaphore bases) {
        public Plan(Vault vault, BackupPolicy policy) {
            this(vault, policy, new AtomicLong(), new Semaphore(2));
        }
    }

    /** How long the last commands may take to ship once the node stops leading. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private static final long TICK_NANOS = 20_000_000;
    private static final int LONGEST_SHIP_REST_ROUNDS = 8;
    private static final int LONGEST_BASE_REST_ROUNDS = 256;
    private static final Logger LOG = LoggerFactory.getLogger(Backup.class);

    private final RandomGenerator random = new SecureRandom();
    private final Meters meters;
    /** Up to when all could be restored, or 0 while another node leads. */
    private volatile long safeMillis;

    private final Vault vault;
    private final Source source;
    private final BackupPolicy policy;
    private final Semaphore baseTurns;
    private final InstantSource clock;

    public Backup(Plan plan, Source source, InstantSource clock, MeterRegistry registry) {
        this.vault = plan.vault();
        this.source = source;
        this.policy = plan.policy();
        this.baseTurns = plan.bases();
        this.clock = clock;
        meters = Meters.in(registry);
        Gauge.builder("chunkyard.backup.lag", () -> lagSeconds())
                .baseUnit("seconds")
                .description("How much a restore would lack now; 0 on a follower")
                .register(registry);
    }

    /** Backs up for as long as {@code leading} holds. */
    public void lead(BooleanSupplier leading) throws IOException {
        var stopNanos = Suppliers.memoize(System::nanoTime);
        BooleanSupplier patient = () -> leading.getAsBoolean() || System.nanoTime() - stopNanos.get() < GRACE.toNanos();
        Vault watched = new Vault(new WatchedStore(vault.store(), meters, patient), vault.key());
        if (safeMillis == 0) safeMillis = clock.millis();
        source.backlog().setShipping(true);
        try {
            var last = source.terms().all().lastEntry();
            String line = last == null ? freshLine() : last.getValue().getLine();
            while (leading.getAsBoolean()) {
                try {
                    runTerm(watched, line, leading);
                } catch (LineWriter.LostLineException e) {
                    String lost = line;
                    line = freshLine();
                    LOG.warn(
                            "The backup leaves line {} as it is and begins line {}, since {}",
                            lost,
                            line,
                            e.getMessage());
                }
            }
        } finally {
            source.backlog().setShipping(false);
            if (!leading.getAsBoolean()) safeMillis = 0;
        }
    }

    private void runTerm(Vault watched, String line, BooleanSupplier leading) throws IOException {
        BackupTerm term = BackupTerm.newBuilder()
                .setLine(line)
                .setToken(random.nextLong() | 1)
                .build();
        source.proposer().commit(Command.newBuilder().setBeginBackupTerm(term));
        LineWriter writer = new LineWriter(watched, term, source.terms(), clock, meters);
        Shipper shipper = new Shipper(watched, writer, source, random);
        Bases bases = new Bases(watched, writer, shipper, source, policy, clock, meters, random.nextInt());
        AtomicBoolean ended = new AtomicBoolean();
        BooleanSupplier goOn = () -> !ended.get() && leading.getAsBoolean();
        Thread basesThread = Thread.ofPlatform()
                .daemon()
                .name("chunkyard-bases")
                .start(() -> {
                    while (goOn.getAsBoolean()) {
                        try {
                            repeat(
                                    "take a base",
                                    () -> takeDue(bases, goOn),
                                    goOn,
                                    bases::isFirstDue,
                                    LONGEST_BASE_REST_ROUNDS);
                        } catch (LineWriter.LostLineException _) {
                            // The shipper reads the line next, and ends the term if it finds the same.
                        }
                    }
                });
        try {
            repeat(
                    "ship the log",
                    () -> ship(shipper, writer, bases),
                    goOn,
                    () -> source.backlog().bytes() >= Shipper.SEGMENT_BYTES,
                    LONGEST_SHIP_REST_ROUNDS);
            shipLast(shipper, writer);
        } finally {
            ended.set(true);
            Futures.join(basesThread);
        }
    }

    private void takeDue(Bases bases, BooleanSupplier goOn) throws IOException {
        if (!baseTurns.tryAcquire()) return;
        try {
            bases.runDue(goOn);
        } finally {
            baseTurns.release();
        }
    }

    private void ship(Shipper shipper, LineWriter writer, Bases bases) throws IOException {
        long began = clock.millis();
        try {
            shipper.ship();
        } catch (IOException e) {
            if (source.backpressure().spareBytes() < Source.AMPLE_DISK_BYTES)
                source.backlog().dropStaged();
            throw e;
        }
        if (writer.own() instanceof Line line
                && !line.bases().isEmpty()
                && !line.bases().getLast().hasEnd())
            safeMillis = bases.lacksChanges()
                    ? Math.max(safeMillis, line.bases().getLast().getMillis())
                    : began;
        writer.writeHead(false);
    }

    private static void shipLast(Shipper shipper, LineWriter writer) {
        try {
            shipper.ship();
            writer.writeHead(true);
        } catch (IOException e) {
            LOG.warn("The last commands were not backed up by this node: {}", e.getMessage());
        }
    }

    /** Runs a job each round, or sooner once it is {@code pressing}, and after failures more and more seldom. */
    private void repeat(
            String what, DiskAction job, BooleanSupplier goOn, BooleanSupplier pressing, int longestRestRounds)
            throws LineWriter.LostLineException {
        int failedRounds = 0;
        while (goOn.getAsBoolean()) {
            long start = System.nanoTime();
            try {
                job.run();
                if (failedRounds > 0) LOG.info("The backup can {} again", what);
                failedRounds = 0;
            } catch (LineWriter.LostLineException e) {
                throw e;
            } catch (IOException | RuntimeException e) {
                if (!goOn.getAsBoolean()) return;
                meters.failures().increment();
                if (failedRounds == 0)
                    LOG.error(
                            "The backup cannot {}, and will try again: {}",
                            what,
                            e instanceof IOException io ? Reasons.of(io) : e.toString());
                failedRounds = Math.clamp(2L * failedRounds, 1, longestRestRounds);
            }
            long end = start + policy.round().toNanos() * Math.max(1, failedRounds);
            do LockSupport.parkNanos(TICK_NANOS);
            while (goOn.getAsBoolean()
                    && System.nanoTime() - end < 0
                    && (failedRounds > 0 || !pressing.getAsBoolean()));
        }
    }

    private double lagSeconds() {
        long safe = safeMillis;
        return safe == 0 ? 0 : (clock.millis() - safe) / 1e3;
    }

    private String freshLine() {
        return LineId.fresh(clock.instant(), random.nextInt())
                .within(source.placement().family(), source.placement().firstSlot())
                .name();
    }
}
