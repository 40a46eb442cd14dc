package dev.chunkyard.group;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.ConnectionAnswers;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.GrantClaim;
import dev.chunkyard.command.LoggedAnswer;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.NbtReader;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.log.Journal;
import dev.chunkyard.log.LocalLog;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.state.QuarantinedSaves;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.world.WorldRef;
import dev.chunkyard.writeback.FileJournal;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a data folder with journal format 1, whose segments lay in {@code journal} itself, to today's layout. Nothing old
 * is touched until all that is new is durable and a marker says so. Before that a crash starts it over. The marker also
 * keeps the older release from opening the folder and missing its saves.
 */
final class Migration {
    private static final String MARKER = "0000000000000000.log";
    private static final String OLD_SAVE = ".record";
    private static final int SAVE = 1, ANSWERED = 2, FORGOTTEN = 3, HEADER = 4, LIT = 5, DELETING = 6;
    private static final int GRANTED = 7, RELEASED = 8, ALL_CLAIMS = 9;
    private static final Logger LOG = LoggerFactory.getLogger(Migration.class);

    private final List<Command> commands = new ArrayList<>();
    private final List<FileNote> notes = new ArrayList<>();
    private final Map<Long, GrantClaim> claims = new TreeMap<>();
    private final Set<WorldRef> worlds = new LinkedHashSet<>();
    private final StateImage.Builder image = StateImage.newBuilder();

    /** The new ids of the folders that shared another's. */
    private final Set<UUID> copies;

    private Migration(Set<UUID> copies) {
        this.copies = copies;
    }

    /** Leaves the group's folders there and durable, also in a data folder that is new or needs nothing. */
    static void run(Volume volume, DataFolder data, WorldIds ids, QuarantinedSaves quarantine, SnapshotTable snapshots)
            throws IOException {
        List<String> segments =
                volume.list(data.journals()).stream().filter(Journal::isSegment).toList();
        boolean due = !segments.isEmpty() && !segments.contains(MARKER);
        if (due) volume.deleteTree(data.journal());
        for (Path folder : List.of(data.commands(), data.fileNotes())) volume.createDirectories(data.root(), folder);
        if (due) {
            try {
                new Migration(assignIds(volume, data, ids, snapshots)).convert(volume, data, snapshots);
            } catch (FormatException e) {
                throw new IOException("The journal cannot be replayed: " + e.getMessage(), e);
            }
        }
        if (!segments.contains(MARKER)) Journal.createMarker(volume, data.journals());
        boolean unfinished = segments.stream().anyMatch(name -> !name.equals(MARKER));
        if (unfinished) renumberCopies(volume, data, ids);
        for (String name : segments) {
            if (!name.equals(MARKER)) volume.delete(data.journals().resolve(name));
        }
        for (Path file : oldSaves(volume, quarantine)) {
            Migration one = new Migration(copies(volume, data));
            one.read(new NbtReader(requireNonNull(volume.read(file, Journal.RECORD_BYTES))));
            quarantine.keep(one.commands.getFirst().getCommitSave());
            volume.delete(file);
        }
    }

    private static List<Path> oldSaves(Volume volume, QuarantinedSaves quarantine) throws IOException {
        return volume.list(quarantine.folder()).stream()
                .filter(name -> name.endsWith(OLD_SAVE))
                .map(quarantine.folder()::resolve)
                .toList();
    }

    /**
     * A copy of a folder used to keep its id, and records told the two apart by name. The first folder that still has an id
     * keeps it, snapshots first. Returns the ids of the others.
     */
    private static Set<UUID> assignIds(Volume volume, DataFolder data, WorldIds ids, SnapshotTable snapshots)
            throws IOException {
        Migration survey = new Migration(Set.of());
        snapshots.worlds().forEach((id, name) -> survey.worlds.add(new WorldRef(name, id)));
        Journal.readOld(volume, data.journals(), 1, record -> survey.read(new NbtReader(record)));
        Set<UUID> taken = new HashSet<>(), copies = new HashSet<>();
        List<WorldRef> present = new ArrayList<>(), absent = new ArrayList<>();
        for (WorldRef world : survey.worlds) (mayHaveId(volume, data, world) ? present : absent).add(world);
        for (WorldRef world : Iterables.concat(present, absent)) {
            UUID id = world.id();
            if (!taken.add(id)) {
                id = idOfCopy(world.name(), id);
                copies.add(id);
            }
            ids.put(id, List.of(world.name()));
        }
        return copies;
    }

    private static boolean mayHaveId(Volume volume, DataFolder data, WorldRef world) {
        try {
            return WorldNotes.read(volume, data.worlds().resolve(world.name())) instanceof WorldNotes notes
                    && notes.id().equals(world.id());
        } catch (IOException | Refusal _) {
            return true;
        }
    }

    /** The same again after a crash. */
    private static UUID idOfCopy(String name, UUID shared) {
        return UUID.nameUUIDFromBytes((shared + "/" + name).getBytes(StandardCharsets.UTF_8));
    }

    /** All other ids are random, and so of version 4. */
    private static Set<UUID> copies(Volume volume, DataFolder data) throws IOException {
        return volume.list(data.ids()).stream()
                .filter(name -> name.matches(".{14}3.{21}"))
                .map(UUID::fromString)
                .collect(Collectors.toSet());
    }

    /** Only after the marker, since the older release would no longer find their saves. */
    private static void renumberCopies(Volume volume, DataFolder data, WorldIds ids) throws IOException {
        for (UUID id : copies(volume, data)) {
            for (String name : requireNonNull(ids.names(id))) {
                Path folder = data.worlds().resolve(name);
                // Notes that have the id already may have been left unsynced by a killed process.
                if (WorldNotes.read(volume, folder) instanceof WorldNotes old
                        && (id.equals(old.id()) || id.equals(idOfCopy(name, old.id()))))
                    new WorldNotes(old.format(), id, old.sky(), old.rollbacks(), 0).write(volume, folder);
            }
        }
    }

    private void convert(Volume volume, DataFolder data, SnapshotTable snapshots) throws IOException {
        Journal.readOld(volume, data.journals(), 1, record -> read(new NbtReader(record)));
        try (CommandLog log = new LocalLog(volume, data.commands(), new CompositeMeterRegistry());
                Journal files = Journal.open(volume, data.fileNotes(), new CompositeMeterRegistry(), _ -> {})) {
            log.stopWaiting();
            files.stopRetrying();
            log.start(0, (_, _, _) -> CompletableFuture.completedFuture(true));
            CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
            for (Command command : commands) last = log.prepare(command, null).append();
            log.push();
            var _ = Futures.await(last);
            if (!notes.isEmpty())
                Futures.await(files.appendAll(
                        notes.stream().map(FileNote::toByteArray).toList()));
        }
        new ImageFile(volume, data.image())
                .write(image.addAllClaims(claims.values()).build());
        for (Snapshot snapshot : snapshots.all().toList()) {
            byte[] manifest =
                    requireNonNull(volume.read(snapshots.folder(snapshot).resolve(WorldNotes.SNAPSHOT_FILE), 1 << 20));
            // Shards may have built on it since, so it is not finished unasked.
            if (new String(manifest, StandardCharsets.UTF_8).contains("\"unfinished\": {"))
                LOG.warn(
                        "A rollback was interrupted before this upgrade, and is left as it is. {} is from before it, and says what it was to do",
                        snapshots.folder(snapshot));
        }
        LOG.info("Converted the journal to format 2: {} commands", commands.size());
    }

    private void read(NbtReader in) {
        int kind = in.u8();
        switch (kind) {
            case SAVE ->
                commands.add(Command.newBuilder().setCommitSave(save(in)).build());
            case ANSWERED ->
                commands.add(Command.newBuilder()
                        .setCommitSave(CommitSave.newBuilder().setAnswered(answers(in)))
                        .build());
            case FORGOTTEN ->
                image.setAnswersForgottenUntilMillis(Math.max(image.getAnswersForgottenUntilMillis(), in.i64()));
            case HEADER ->
                notes.add(FileJournal.header(world(in), in.utf(), new RegionPos(in.i32(), in.i32()), in.byteArray()));
            case LIT ->
                notes.add(FileJournal.lit(world(in), in.utf(), list(in, () -> new ChunkPos(in.i32(), in.i32()))));
            case DELETING ->
                notes.add(
                        FileNote.newBuilder().setDeleting(Fields.of(world(in))).build());
            case GRANTED -> claim(in);
            case RELEASED -> claims.remove(in.i64());
            case ALL_CLAIMS -> {
                claims.clear();
                image.setLastClaimToken(in.i64());
                list(in, () -> claim(in));
            }
            default -> throw new FormatException("journal record kind " + kind + " is unknown to this release");
        }
    }

    private CommitSave.Builder save(NbtReader in) {
        CommitSave.Builder save = CommitSave.newBuilder()
                .setWorld(Fields.of(world(in)))
                .setDimension(in.utf())
                .setWriter(in.i32())
                .addAllChunks(list(in, () -> chunk(in)))
                .setTagEdit(Fields.of(in.byteArray()));
        return in.bool() ? save.setAnswered(answers(in)) : save;
    }

    private static ChunkWrite chunk(NbtReader in) {
        ChunkWrite.Builder write = ChunkWrite.newBuilder().setX(in.i32()).setZ(in.i32());
        long version = in.i64();
        if (write.setOriginCompression(in.u8()).getOriginCompression() != 0) write.setOrigin(Fields.of(in.byteArray()));
        return write.setGenerated(in.bool())
                .addEdits(ChunkWrite.Edit.newBuilder().setVersion(version).setEdit(Fields.of(in.byteArray())))
                .build();
    }

    private static ConnectionAnswers answers(NbtReader in) {
        return ConnectionAnswers.newBuilder()
                .setConnection(Fields.of(uuid(in)))
                .setAtMillis(in.i64())
                .setFloor(in.i64())
                .addAllAnswers(list(
                        in,
                        () -> LoggedAnswer.newBuilder()
                                .setSequence(in.i64())
                                .addAllChunks(list(in, () -> part(in)))
                                .setWorldTags(part(in))
                                .setRollbacks(in.i32())
                                .build()))
                .build();
    }

    private static LoggedAnswer.Part part(NbtReader in) {
        return LoggedAnswer.Part.newBuilder()
                .setOutcomeValue(in.u8())
                .setVersion(in.i64())
                .setRefused(Fields.of(in.byteArray()))
                .setExisted(in.bool())
                .setProblem(in.utf())
                .build();
    }

    @CanIgnoreReturnValue
    private GrantClaim claim(NbtReader in) {
        GrantClaim.Builder claim = GrantClaim.newBuilder().setToken(in.i64()).setWorldName(in.utf());
        claim.setWorld(Fields.of(world(claim.getWorldName(), uuid(in))));
        if (in.bool())
            claim.setDimension(in.utf())
                    .setArea(Fields.of(new Box(in.i32(), in.i32(), in.i32(), in.i32(), in.i32(), in.i32())));
        claim.setHolder(in.utf())
                .setConnection(Fields.of(uuid(in)))
                .setRequest(in.i64())
                .setLeaseMillis(in.i32());
        image.setLastClaimToken(Math.max(image.getLastClaimToken(), claim.getToken()));
        claims.put(claim.getToken(), claim.build());
        return claim.build();
    }

    private UUID world(NbtReader in) {
        return world(in.utf(), uuid(in));
    }

    private UUID world(String name, UUID id) {
        worlds.add(new WorldRef(name, id));
        UUID own = idOfCopy(name, id);
        return copies.contains(own) ? own : id;
    }

    private static UUID uuid(NbtReader in) {
        return new UUID(in.i64(), in.i64());
    }

    @CanIgnoreReturnValue
    private static <T> List<T> list(NbtReader in, Supplier<T> item) {
        List<T> items = new ArrayList<>();
        for (int left = in.count(Integer.MAX_VALUE, "entries"); left > 0; left--) items.add(item.get());
        return items;
    }
}
