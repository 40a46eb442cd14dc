package dev.chunkyard.group;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.backup.Backlog;
import dev.chunkyard.backup.Backup;
import dev.chunkyard.backup.Source;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Roster;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.catalogue.Views;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.checkpoint.CheckpointLoop;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.checkpoint.Recovery;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.commit.Commits;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.history.History;
import dev.chunkyard.history.Indexer;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.load.Loads;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.log.Journal;
import dev.chunkyard.log.LocalLog;
import dev.chunkyard.region.Regions;
import dev.chunkyard.repair.LiveRegions;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.repair.Repairs;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.snapshot.RollbackWalk;
import dev.chunkyard.snapshot.Rollbacks;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.state.FolderSteps;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.state.QuarantinedSaves;
import dev.chunkyard.state.SaveApplier;
import dev.chunkyard.state.SplitFolders;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.state.WorldFolders;
import dev.chunkyard.transfer.StagingArea;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.Settings;
import dev.chunkyard.writeback.Backpressure;
import dev.chunkyard.writeback.Ballast;
import dev.chunkyard.writeback.FileJournal;
import dev.chunkyard.writeback.Writeback;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One log with its worlds, open. This is where the parts are wired together, and only the server's own wiring and tests
 * take them from here: every other class is handed what it needs.
 */
public record Group(
        Volume volume,
        Regions regions,
        Workers workers,
        Background background,
        Catalogue catalogue,
        Feed feed,
        Lighting lighting,
        Backpressure backpressure,
        CommandLog log,
        StateMachine machine,
        PlacementTable placement,
        SnapshotTable snapshotTable,
        Proposer proposer,
        Checkpoints checkpoints,
        Loads loads,
        Commits commits,
        Claims claims,
        WorldAdmin admin,
        Relight relight,
        Snapshots snapshots,
        Indexer indexer,
        History history,
        Rollbacks rollbacks,
        Repairs repairs,
        StagingArea staging,
        Leadership leadership,
        Closeable parts)
        implements Closeable {
    /** Opens the log in a folder that exists. */
    public interface LogOpener {
        CommandLog open(Volume volume, Path folder, MeterRegistry registry) throws IOException;
    }

    /** All that a group takes from outside. */
    public record Environment(
            Disk disk, InstantSource clock, Supplier<UUID> newIds, LogOpener log, Backup.@Nullable Plan backup) {
        public Environment(Disk disk, InstantSource clock, Supplier<UUID> newIds, LogOpener log) {
            this(disk, clock, newIds, log, null);
        }

        public Environment backedUp(Backup.@Nullable Plan plan) {
            return new Environment(disk, clock, newIds, log, plan);
        }

        public static Environment local(Disk disk, InstantSource clock) {
            return new Environment(disk, clock, UUID::randomUUID, LocalLog::new);
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Group.class);

    /** Opens a single node's data folder, and leads. */
    public static Group open(Disk disk, Path folder, Settings settings, InstantSource clock, MeterRegistry registry)
            throws IOException {
        Group group = follow(Environment.local(disk, clock), folder, settings, registry);
        group.leadership.start();
        return group;
    }

    /** Takes the folder, which is made if need be, and applies its log. It takes no changes until its leadership is started. */
    public static Group follow(Environment environment, Path folder, Settings settings, MeterRegistry registry)
            throws IOException {
        return follow(environment, null, folder, settings, registry);
    }

    /** With {@code cluster}, as one of several nodes. */
    public static Group follow(
            Environment environment,
            @Nullable Replication cluster,
            Path folder,
            Settings settings,
            MeterRegistry registry)
            throws IOException {
        Closer parts = Closer.create();
        try {
            Volume volume = new Volume(environment.disk());
            DataFolder data = DataFolder.at(folder);
            if (cluster == null) data.checkSingle(volume);
            parts.register(data.take(environment.disk(), volume));
            return wire(environment, cluster, volume, data, settings, registry, parts);
        } catch (IOException | RuntimeException e) {
            try (parts) {
                throw e;
            }
        }
    }

    private static Group wire(
            Environment environment,
            @Nullable Replication cluster,
            Volume volume,
            DataFolder data,
            Settings settings,
            MeterRegistry registry,
            Closer parts)
            throws IOException {
        InstantSource clock = environment.clock();
        Divergence divergence = cluster == null || cluster.divergence().equals(Divergence.TOLERATED)
                ? Divergence.TOLERATED
                : what -> {
                    volume.halt(what);
                    cluster.divergence().found(what);
                };
        var ids = new WorldIds(volume, data.ids());
        var quarantine = new QuarantinedSaves(volume, data.root());
        var staging = new Staging(volume, data.staging(), cluster == null ? null : cluster.uploads());
        var snapshotTable = new SnapshotTable(volume, data.root());
        Migration.run(volume, data, ids, quarantine, snapshotTable);

        var regions = new Regions(volume, settings.openRegions(), registry);
        parts.register(regions::close);
        Workers shared = cluster == null ? null : cluster.workers();
        var workers = shared != null ? shared : new Workers(settings.workers(), registry);
        if (shared == null) parts.register(workers::close);
        var background = new Background(workers, settings.dutyCycle(), Pacer.Clock.SYSTEM);
        var cache = new ChunkCache(
                regions,
                () -> settings.cacheBytes()
                        / (cluster == null ? 1 : cluster.groups().getAsInt()),
                registry);
        Roster roster = cluster == null ? null : new Roster(volume, data.worlds(), ids, data.roster(), divergence);
        var views = new Views(volume, staging, snapshotTable, regions, cache, registry);
        var catalogue = new Catalogue(
                volume, data.worlds(), ids, roster, regions, cache, views, environment.newIds(), registry);
        if (cluster != null) parts.register(catalogue::shutDown);
        catalogue.finishReplacement();
        if (roster != null) roster.load();
        var feed = new Feed(registry);
        var lighting = new Lighting(cache, feed, workers, registry);
        parts.register(lighting::stop);

        var notes = new FileJournal.Found();
        Journal noteJournal =
                parts.register(Journal.open(volume, data.fileNotes(), new CompositeMeterRegistry(), notes));
        var files = new FileJournal(noteJournal, notes);
        var steps = new FolderSteps(files, notes.lastStep(), divergence);
        parts.register(steps::close);
        parts.register(noteJournal::stopRetrying);
        CommandLog log = parts.register(environment.log().open(volume, data.commands(), registry));
        var backpressure = new Backpressure(volume, data.root(), log, files, cache, settings, registry);
        var writeback = new Writeback(
                volume, files, catalogue, cache, regions, lighting, background, backpressure, clock, registry);
        var tables = new StateMachine.Tables();
        var indexer = parts.register(
                new Indexer(data.history(), settings.history(), catalogue, tables.rollbacks(), clock, registry));
        SplitFolders.Tables splitTables = (folder, first, worlds) -> {
            DataFolder next = DataFolder.at(folder);
            volume.deleteTree(next.journal());
            volume.createDirectories(folder, next.journal());
            indexer.copyInto(next.journal(), first.getIndex(), worlds);
            new ImageFile(volume, next.image()).write(first);
        };
        var machine = new StateMachine(
                tables,
                catalogue,
                new SaveApplier(cache, lighting, feed, quarantine, divergence, registry),
                steps,
                new WorldFolders(volume, staging, catalogue, snapshotTable, writeback, files, feed),
                new SplitFolders(
                        volume,
                        data.root(),
                        catalogue,
                        snapshotTable,
                        writeback,
                        files,
                        feed,
                        splitTables,
                        indexer::release),
                writeback,
                feed);

        var image = new ImageFile(volume, data.image());
        Backlog backlog = null;
        if (environment.backup() instanceof Backup.Plan plan) {
            backlog = new Backlog(
                    volume,
                    staging,
                    machine,
                    plan.policy().backlogBytes(),
                    plan.backlogBytes(),
                    cluster == null ? () -> 1 : cluster.groups());
            parts.register(backlog::close);
            machine.listen(backlog);
        }

        indexer.start(image.read().getIndex());
        machine.listen(indexer);
        for (UUID id : notes.deleted())
            catalogue.noteDeleted(id, !snapshotTable.of(id).isEmpty());
        Recovery.restoreHeaders(volume, catalogue, notes, machine);
        long writtenIndex = Recovery.replay(image, files, notes, log, machine, staging);
        if (roster != null) roster.checkWhole(notes.deleted());
        lighting.start();
        indexer.startTidying();
        var checkpoints = new Checkpoints(
                log,
                machine,
                writeback,
                files,
                image,
                catalogue,
                cache,
                lighting,
                backpressure,
                writtenIndex,
                registry);
        var loop = new CheckpointLoop(checkpoints, backpressure, settings.checkpointInterval(), registry);
        parts.register(loop::close);
        loop.start();
        parts.register(tidy(catalogue, roster, background, settings)::close);

        var loads = new Loads(volume, regions, cache, lighting, workers, backpressure);
        var proposer = new Proposer(log, tables, catalogue, clock);
        var commits =
                new Commits(proposer, log, tables.answers(), cache, regions, workers, backpressure, clock, registry);
        var claims = new Claims(tables.claims(), proposer, registry);
        var admin =
                new WorldAdmin(volume, staging, catalogue, proposer, checkpoints, backpressure, environment.newIds());
        var relight = new Relight(
                loads,
                cache,
                lighting,
                backpressure,
                catalogue,
                checkpoints,
                background,
                cluster == null ? Relight.Others.NONE : cluster.relights(),
                settings.workers());
        var ballast = new Ballast(volume, data.journal(), log, settings.reserveBytes());
        var snapshots = new Snapshots(
                snapshotTable, tables.rollbacks(), catalogue, proposer, admin, backpressure, ballast, clock, registry);
        var history = new History(data.history(), settings.history(), indexer, proposer);
        var rollbacks = new Rollbacks(
                tables.rollbacks(),
                catalogue,
                proposer,
                snapshots,
                volume,
                history,
                new RollbackWalk(loads, commits, checkpoints, background),
                registry);
        var repairs = new Repairs(
                volume,
                data.root(),
                new LiveRegions(volume, files, catalogue, regions, cache, lighting, checkpoints, feed, clock),
                quarantine,
                cluster == null ? OtherCopies.NONE : cluster.copies(),
                background,
                backpressure);
        var leadership = new Leadership(proposer, claims, tables.answers(), rollbacks, clock);
        if (environment.backup() instanceof Backup.Plan plan) {
            var source = new Source(
                    volume,
                    List.of(data.worlds(), data.snapshots(), data.ids()),
                    (copy, index) -> {
                        Path journal = new DataFolder(copy, data.group()).journal();
                        volume.createDirectories(copy, journal);
                        indexer.copyInto(journal, index);
                    },
                    requireNonNull(backlog),
                    machine,
                    tables.backups(),
                    tables.placement(),
                    proposer,
                    catalogue,
                    staging,
                    background,
                    backpressure);
            leadership.add(
                    new Backup(plan, source, clock, registry)::lead,
                    plan.policy().round());
        }
        parts.register(() -> {
            loop.stop();
            log.stopWaiting();
            noteJournal.stopRetrying();
            leadership.stop();
            checkpoints.drain();
            LOG.info("Stopped cleanly");
        });
        return new Group(
                volume,
                regions,
                workers,
                background,
                catalogue,
                feed,
                lighting,
                backpressure,
                log,
                machine,
                tables.placement(),
                snapshotTable,
                proposer,
                checkpoints,
                loads,
                commits,
                claims,
                admin,
                relight,
                snapshots,
                indexer,
                history,
                rollbacks,
                repairs,
                new StagingArea(volume, staging, background, backpressure),
                leadership,
                parts);
    }

    /** What every node does each second, leader or not. */
    private static ExecutorService tidy(
            Catalogue catalogue, @Nullable Roster roster, Background background, Settings settings) {
        ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(
                Thread.ofPlatform().daemon().name("chunkyard-tidy").factory());
        var _ = thread.scheduleWithFixedDelay(
                () -> {
                    catalogue.closeIdle(settings.idleWorld());
                    background.observeHeap();
                    if (roster != null) roster.storeIfDue();
                },
                1,
                1,
                TimeUnit.SECONDS);
        return thread;
    }

    /**
     * Writes everything to the region files, so that the game can open them. Requests must have ended.
     *
     * @throws IOException if that failed; answered saves are then still in the journal
     */
    @Override
    public void close() throws IOException {
        parts.close();
    }
}
