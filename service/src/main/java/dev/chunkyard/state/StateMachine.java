package dev.chunkyard.state;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.ChangeFile;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.CreateDimension;
import dev.chunkyard.command.CreateWorld;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.PlaceName;
import dev.chunkyard.command.RenameWorld;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.command.SplitGroup;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.command.TakeSnapshot;
import dev.chunkyard.command.TrimRegion;
import dev.chunkyard.command.Uuid;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.writeback.DirtyWorld;
import dev.chunkyard.writeback.FileJournal;
import dev.chunkyard.writeback.Writeback;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Applies the log: live, in a replay, and on a node that has only the commands.
 *
 * <p>The tables of claims, answers and rollbacks start from an image, and see each later command once. Worlds start from
 * their files, which may be ahead of the image, so a command that changes one can be applied again: a chunk skips edits by
 * its version, and {@link FolderSteps} skips by index.
 */
public final class StateMachine implements CommandLog.Applier {
    /**
     * The state between two commands.
     *
     * @param steps completes once the folders have caught up. Until then {@code worlds} must not be written.
     * @param owed what closed worlds lack. In an image it goes after all else that is unwritten.
     */
    public record Cut(StateImage image, List<DirtyWorld> worlds, CompletableFuture<?> steps, List<Command> owed) {}

    /** The replicated state that lies in no world's folder. */
    public record Tables(
            ClaimTable claims,
            AnswerTable answers,
            RollbackTable rollbacks,
            BackupTerms backups,
            PlacementTable placement) {
        public Tables() {
            this(new ClaimTable(), new AnswerTable(), new RollbackTable(), new BackupTerms(), new PlacementTable());
        }
    }

    /** A reader of the log. */
    public interface Listener {
        /**
         * Hears of each committed command just before it is applied, in order, on every node. After a restart it hears
         * again of those since the last checkpoint. Saves wait meanwhile, so it must not.
         */
        void hear(long index, Command command);

        /** Is told that the commands up to an index are about to leave the log, and will not be heard again. It may wait. */
        default void secure(long index) {}
    }

    /** Reads the folders, which with the image stand for the whole state. */
    public interface Reader<T> {
        T read(StateImage image) throws IOException;
    }

    private interface WorldChange {
        void apply(World world) throws IOException;
    }

    private interface WorldStep {
        boolean run(DirtyWorld dirty, WorldNotes notes) throws IOException;
    }

    private static final CompletableFuture<Boolean> DONE = CompletableFuture.completedFuture(true);

    private final ReentrantLock applying = new ReentrantLock();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private volatile long appliedIndex;

    /** Until the end of a replay, the worlds that it is right not to find. */
    private volatile @Nullable Set<UUID> deletedBeforeStart;

    /** The command that is being applied, for a closed world to keep. */
    private @Nullable Command current;

    private final ClosedWorlds closed;
    private final Tables tables;
    private final Catalogue catalogue;
    private final SaveApplier saves;
    private final FolderSteps steps;
    private final WorldFolders folders;
    private final SplitFolders splits;
    private final Writeback writeback;
    private final Feed feed;

    public StateMachine(
            Tables tables,
            Catalogue catalogue,
            SaveApplier saves,
            FolderSteps steps,
            WorldFolders folders,
            SplitFolders splits,
            Writeback writeback,
            Feed feed) {
        this.closed = new ClosedWorlds(catalogue);
        this.tables = tables;
        this.catalogue = catalogue;
        this.saves = saves;
        this.steps = steps;
        this.folders = folders;
        this.splits = splits;
        this.writeback = writeback;
        this.feed = feed;
    }

    /** Before the replay, for a listener that is to hear it. */
    public void listen(Listener listener) {
        listeners.add(listener);
    }

    /** Before the replay: does what a note asks of a world's files. If that fails, the world stays closed until it works. */
    public void recover(Uuid world, FileNote note, DiskAction work) {
        closed.runOrKeep(Fields.id(world), new ClosedWorlds.Owed(work, null, note));
    }

    /** Gives closed worlds what they lack. Returns why one is still closed, if any is. */
    public @Nullable Refusal retryClosed() {
        try (var _ = Locked.hold(applying)) {
            return closed.retry();
        }
    }

    /** The notes that closed worlds still need. */
    public List<FileNote> owedNotes() {
        try (var _ = Locked.hold(applying)) {
            return closed.notes();
        }
    }

    /** Before a checkpoint's image takes the place of the commands up to an index. */
    public void secure(long index) {
        listeners.forEach(listener -> listener.secure(index));
    }

    /** Starts from a checkpoint. Until {@link #endReplay}, commands may have been applied before. */
    public void beginReplay(StateImage image, FileJournal.Found notes) throws IOException {
        deletedBeforeStart = notes.deleted();
        appliedIndex = image.getIndex();
        for (Command command : image.getUnwrittenList()) {
            var _ = apply(image.getIndex(), command, null);
        }
        for (FileNote.Lit lit : notes.lit()) {
            WorldChange distrust = world -> {
                for (int i = 0; i < lit.getChunksCount(); i += 2)
                    saves.distrust(
                            world.dimension(lit.getDimension()), new ChunkPos(lit.getChunks(i), lit.getChunks(i + 1)));
            };
            recover(
                    lit.getWorld(),
                    FileNote.newBuilder().setLit(lit).build(),
                    () -> changeNow(lit.getWorld(), distrust));
        }
        tables.claims().restore(image);
        tables.placement().restore(image);
        tables.answers().restore(image);
        image.getRollbacksList().forEach(tables.rollbacks()::add);
        image.getBackupTermsMap().forEach(tables.backups()::add);
    }

    /** The result completes once the folders have caught up. */
    public CompletableFuture<?> endReplay() {
        deletedBeforeStart = null;
        return steps.idle();
    }

    @Override
    public CompletableFuture<Boolean> apply(long index, Command command, @Nullable Object hint) throws IOException {
        try (var _ = Locked.hold(applying)) {
            // What an image holds unwritten comes under the image's index, and is no part of the log.
            if (index > appliedIndex) listeners.forEach(listener -> listener.hear(index, command));
            current = command;
            CompletableFuture<Boolean> result = DONE;
            switch (command.getKindCase()) {
                case COMMIT_SAVE ->
                    commitSave(command.getCommitSave(), hint instanceof ChunkCommit.Merged merged ? merged : null);
                case GRANT_CLAIM -> grantClaim(Claim.of(command.getGrantClaim()));
                case END_CLAIM -> endClaim(command.getEndClaim());
                case FORGET_ANSWERS_UNTIL_MILLIS -> tables.answers().forget(command.getForgetAnswersUntilMillis());
                case CREATE_DIMENSION -> createDimension(command.getCreateDimension());
                case BEGIN_ROLLBACK -> tables.rollbacks().add(command.getBeginRollback());
                case END_ROLLBACK -> endRollback(command.getEndRollback());
                case BEGIN_BACKUP_TERM -> tables.backups().add(index, command.getBeginBackupTerm());
                case FORGET_PLAYER -> {} // Only the history knows players, and it is a listener.
                case SET_NODES -> tables.placement().setNodes(command.getSetNodes());
                case SPLIT_GROUP -> result = split(index, command.getSplitGroup());
                case PLACE_NAME -> result = placeName(index, command.getPlaceName());
                case ADD_SEED,
                        CREATE_WORLD,
                        RENAME_WORLD,
                        DELETE_WORLD,
                        TAKE_SNAPSHOT,
                        DELETE_SNAPSHOT,
                        CHANGE_FILE,
                        TRIM_REGION -> result = steps.hasEnded(index) ? DONE : changeFolders(index, command);
                case KIND_NOT_SET -> throw new IOException("command " + index + " in the log needs a newer Chunkyard");
            }
            appliedIndex = index;
            return result;
        }
    }

    public long appliedIndex() {
        return appliedIndex;
    }

    /** As {@link #appliedIndex}, once nothing of a later command can be seen. */
    public long settledIndex() {
        try (var _ = Locked.hold(applying)) {
            return appliedIndex;
        }
    }

    /** The whole state, for a checkpoint. */
    public Cut cut() {
        try (var _ = Locked.hold(applying)) {
            StateImage.Builder image = StateImage.newBuilder()
                    .setIndex(appliedIndex)
                    .addAllRollbacks(tables.rollbacks().all())
                    .putAllBackupTerms(tables.backups().all());
            tables.claims().writeTo(image);
            tables.placement().writeTo(image);
            tables.answers().writeTo(image);
            return new Cut(image.build(), writeback.captureAll(), steps.idle(), closed.commands());
        }
    }

    /**
     * Writes every world as it is now, and runs {@code reader} while all folders stand at that one index. Saves go on
     * meanwhile; checkpoints and folder steps wait.
     */
    public <T> CompletableFuture<T> atRest(Reader<T> reader) {
        try (var _ = Locked.hold(applying)) {
            Cut cut = cut();
            return steps.between(() -> {
                StateImage.Builder image = cut.image().toBuilder();
                for (DirtyWorld dirty : cut.worlds()) {
                    try {
                        writeback.write(dirty, () -> true);
                    } catch (IOException | RuntimeException _) {
                        if (!dirty.world().isRetired()) image.addAllUnwritten(writeback.unwritten(dirty));
                    }
                }
                return reader.read(image.addAllUnwritten(cut.owed()).build());
            });
        }
    }

    /** For a listener: runs {@code work} after the folder steps of earlier commands, and before that of this one. */
    public <T> CompletableFuture<T> beforeStep(Callable<T> work) {
        try (var _ = Locked.hold(applying)) {
            return steps.between(work);
        }
    }

    /** One world, which may be written at once. */
    public DirtyWorld cut(World world) {
        DirtyWorld dirty;
        CompletableFuture<?> earlier;
        try (var _ = Locked.hold(applying)) {
            dirty = writeback.capture(world);
            earlier = steps.idle();
        }
        earlier.join();
        return dirty;
    }

    private void commitSave(CommitSave save, ChunkCommit.@Nullable Merged merged) throws IOException {
        Set<UUID> deleted = deletedBeforeStart;
        boolean lost = (save.getChunksCount() > 0 || !save.getTagEdit().isEmpty())
                && !change(save.getWorld(), world -> {
                    if (save.getReplacedAt() == world.notes().replacedAt())
                        saves.apply(world, save, merged, deleted != null);
                    else if (save.getReplacedAt() > world.notes().replacedAt()) saves.quarantine(save);
                });
        if (lost && (deleted == null || !deleted.contains(Fields.id(save.getWorld())))) saves.quarantine(save);
        if (save.hasAnswered()) tables.answers().remember(save.getAnswered());
    }

    private void grantClaim(Claim claim) {
        tables.claims().add(claim);
        feed.worldChanged(claim.world().id(), false);
    }

    private void endClaim(long token) {
        if (tables.claims().remove(token) instanceof Claim claim)
            feed.worldChanged(claim.world().id(), false);
    }

    private void createDimension(CreateDimension command) throws IOException {
        change(command.getWorld(), world -> {
            if (command.getReplacedAt() == world.notes().replacedAt())
                world.setNotes(world.notes().withDimension(command.getDimension(), command.getHasSky()));
        });
    }

    /** The count rises before the fence goes, so that a save which is judged in between meets one or both. */
    private void endRollback(RollbackPlan plan) throws IOException {
        change(plan.getWorld(), world -> {
            WorldNotes notes = world.notes();
            int number = plan.getCountBefore();
            for (String dimension : plan.getDimensionsList()) {
                for (Box area : Fields.fenced(plan))
                    notes = notes.with(new WorldNotes.Rollback(++number, dimension, area));
            }
            world.setNotes(notes);
        });
        tables.rollbacks().remove(Fields.id(plan.getWorld()));
        feed.worldChanged(Fields.id(plan.getWorld()), false);
    }

    /** Both groups keep every answer and rollback. A leader ends a rollback whose world it does not find. */
    private CompletableFuture<Boolean> split(long index, SplitGroup command) {
        StateImage.Builder next = StateImage.newBuilder()
                .setIndex(index)
                .setPlacement(tables.placement().split(command))
                .addAllRollbacks(tables.rollbacks().all());
        PlacementTable leaving = new PlacementTable();
        leaving.restore(next.build());
        tables.answers().writeTo(next);
        tables.claims().moveTo(next, leaving::has);
        if (steps.hasEnded(index)) return DONE;
        List<DirtyWorld> dirty = writeback.captureAll();
        return steps.submit(index, null, () -> splits.split(next.build(), leaving::has, dirty));
    }

    private CompletableFuture<Boolean> placeName(long index, PlaceName command) {
        tables.placement().put(command.getPlace());
        return command.getFormerWorldsCount() == 0 || steps.hasEnded(index)
                ? DONE
                : steps.submit(index, null, () -> folders.relabelSnapshots(command));
    }

    private CompletableFuture<Boolean> changeFolders(long index, Command command) throws IOException {
        if (command.hasAddSeed()) return steps.submit(index, null, () -> folders.addSeed(command.getAddSeed()));
        if (command.hasDeleteSnapshot())
            return steps.submit(index, null, () -> folders.deleteSnapshot(command.getDeleteSnapshot(), steps::discard));
        if (command.hasTakeSnapshot()) {
            TakeSnapshot take = command.getTakeSnapshot();
            return step(
                    index,
                    take.getSnapshot().getWorld(),
                    null,
                    (dirty, notes) -> folders.takeSnapshot(dirty, take, notes.sky()));
        }
        if (command.hasDeleteWorld())
            return step(
                    index,
                    command.getDeleteWorld(),
                    command.getDeleteWorld(),
                    (dirty, _) -> folders.delete(dirty.world(), steps::discard));
        if (command.hasRenameWorld()) {
            RenameWorld rename = command.getRenameWorld();
            return step(
                    index, rename.getWorld(), rename.getWorld(), (dirty, _) -> folders.rename(dirty, rename.getName()));
        }
        if (command.hasChangeFile()) {
            ChangeFile change = command.getChangeFile();
            catalogue.changed(Fields.id(change.getWorld()));
            return step(index, change.getWorld(), null, (dirty, _) -> folders.changeFile(dirty.world(), change));
        }
        if (command.hasTrimRegion()) {
            TrimRegion trim = command.getTrimRegion();
            return step(index, trim.getWorld(), null, (dirty, _) -> folders.trim(dirty.world(), trim));
        }
        CreateWorld create = command.getCreateWorld();
        if (create.hasReplacing()) {
            Uuid world = create.getReplacing().getKept().getSnapshot().getWorld();
            if (tables.rollbacks().of(Fields.id(world)) != null) return CompletableFuture.completedFuture(false);
            catalogue.changed(Fields.id(world));
            return step(index, world, world, (dirty, notes) -> folders.replace(dirty, notes, create, steps::discard));
        }
        if (create.hasTemplate())
            return step(
                    index,
                    create.getTemplate(),
                    create.getWorld(),
                    (dirty, notes) -> folders.create(create, dirty, notes.sky()));
        return steps.submit(
                index, Fields.id(create.getWorld()), () -> folders.create(create, null, create.getSkyMap()));
    }

    /** Hands a step the world as it is now, whatever is applied before the step has its turn. */
    private CompletableFuture<Boolean> step(long index, Uuid id, @Nullable Uuid moved, WorldStep step)
            throws IOException {
        World world;
        try {
            steps.awaitMoves(Fields.id(id));
            world = catalogue.find(Fields.id(id));
        } catch (IOException | Refusal e) {
            return steps.submit(index, null, () -> {
                throw e;
            });
        }
        if (world == null) return CompletableFuture.completedFuture(false);
        DirtyWorld dirty = writeback.capture(world);
        WorldNotes notes = world.notes();
        return steps.submit(index, moved == null ? null : Fields.id(moved), () -> {
            try (world) {
                return step.run(dirty, notes);
            }
        });
    }

    /** False if there is no such world. In a replay, one that cannot take the change is closed, and gets it later. */
    @CanIgnoreReturnValue
    private boolean change(Uuid id, WorldChange change) throws IOException {
        if (deletedBeforeStart == null && !closed.has(Fields.id(id))) return changeNow(id, change);
        AtomicBoolean found = new AtomicBoolean(true);
        closed.runOrKeep(Fields.id(id), new ClosedWorlds.Owed(() -> found.set(changeNow(id, change)), current, null));
        return found.get();
    }

    @CanIgnoreReturnValue
    private boolean changeNow(Uuid id, WorldChange change) throws IOException {
        steps.awaitMoves(Fields.id(id));
        try (World world = catalogue.findEvenIfClosed(Fields.id(id))) {
            if (world == null) return false;
            // Before as well, or a shard could fetch a part of the change and still find the old revision.
            catalogue.changed(world);
            change.apply(world);
            catalogue.changed(world);
            return true;
        }
    }
}
