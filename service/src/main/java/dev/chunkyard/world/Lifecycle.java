package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.schedule.Futures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes, clones, renames and deletes worlds, each by one rename of a folder, so that a crash leaves all or nothing. */
public final class Lifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);

    private final Volume volume;
    private final Staging staging;
    private final Catalogue catalogue;
    private final Checkpoints checkpoints;
    private final Claims claims;
    private final Journal journal;
    private final Feed feed;
    private final Room room;
    private final List<Consumer<WorldRef>> renameListeners = new CopyOnWriteArrayList<>();

    Lifecycle(
            Volume volume,
            Staging staging,
            Catalogue catalogue,
            Checkpoints checkpoints,
            Claims claims,
            Journal journal,
            Feed feed,
            Room room) {
        this.volume = volume;
        this.staging = staging;
        this.catalogue = catalogue;
        this.checkpoints = checkpoints;
        this.claims = claims;
        this.journal = journal;
        this.feed = feed;
        this.room = room;
    }

    /** Makes an empty world. False if there is one of that name. */
    public boolean create(String name) throws IOException {
        if (catalogue.exists(name)) return false;
        room.checkDisk();
        try (Staging.Folder staged = staging.newFolder()) {
            return publish(staged, name, Map.of());
        }
    }

    /** Makes a world that shares the template's files until either changes. False if there is one of that name. */
    public boolean createFrom(World template, String name) throws IOException {
        if (catalogue.exists(name)) return false;
        room.checkDisk();
        try (Staging.Folder staged = staging.newFolder()) {
            link(template, staged);
            return publish(staged, name, template.notes().sky());
        }
    }

    /** Fills a staged folder with hard links to the world's files as they are at one moment, with every answered save. */
    public void link(World world, Staging.Folder staged) throws IOException {
        Set<Path> own = Stream.of(WorldNotes.FILE, WorldNotes.SNAPSHOT_FILE, "session.lock")
                .map(world.folder()::resolve)
                .collect(Collectors.toSet());
        checkpoints.atRest(world, () -> volume.linkTree(world.folder(), staged.path(), path -> !own.contains(path)));
    }

    /** Makes a staged folder, whose content is synced, a world with a new id. False if there is one of that name. */
    public boolean publish(Staging.Folder staged, String name, Map<String, Boolean> sky) throws IOException {
        WorldNotes.fresh(sky).write(volume, staged.path());
        ReentrantLock lock = catalogue.lockOf(name);
        lock.lock();
        try {
            if (catalogue.exists(name)) return false;
            volume.rename(staged.path(), catalogue.folderOf(name));
        } finally {
            lock.unlock();
        }
        LOG.debug("Created world {}", Names.quote(name));
        return true;
    }

    /** Has {@code listener} told of each renamed world, under its new name. */
    public void onRename(Consumer<WorldRef> listener) {
        renameListeners.add(listener);
    }

    public void rename(World world, String newName) throws IOException {
        Path target = catalogue.folderOf(newName);
        checkFree(newName);
        checkpoints.exclusively(() -> whileFrozen(world, () -> {
            // Records find their world by name, so none may be left.
            checkpoints.run();
            List<ReentrantLock> locks = Stream.of(world.name(), newName)
                    .sorted(Comparator.comparingInt(catalogue::lockIndex))
                    .map(catalogue::lockOf)
                    .toList();
            locks.forEach(ReentrantLock::lock);
            try {
                checkFree(newName);
                moveAway(world, target);
            } finally {
                locks.forEach(ReentrantLock::unlock);
            }
        }));
        renameListeners.forEach(
                listener -> listener.accept(new WorldRef(newName, world.ref().id())));
        LOG.info("Renamed {} to {}", world, Names.quote(newName));
    }

    public void delete(World world) throws IOException {
        try (Staging.Folder trash = staging.newFolder()) {
            checkpoints.exclusively(() -> whileFrozen(world, () -> {
                Futures.await(journal.append(RecordCodec.encode(new JournalRecord.Deleting(world.ref()))));
                ReentrantLock lock = catalogue.lockOf(world.name());
                lock.lock();
                try {
                    moveAway(world, trash.path().resolve("world"));
                } finally {
                    lock.unlock();
                }
            }));
        }
        LOG.info("Deleted {}", world);
    }

    private void whileFrozen(World world, Checkpoints.Action action) throws IOException {
        claims.freezeUnclaimed(world);
        try {
            action.run();
        } finally {
            world.setFrozen(false);
        }
    }

    private void moveAway(World world, Path target) throws IOException {
        world.files.lock();
        try {
            // Windows cannot rename a folder that holds an open file.
            catalogue.closeFiles(world);
            volume.move(world.folder(), target);
            world.retire();
            catalogue.forget(List.of(world));
            feed.endWatches(world);
            volume.syncDirectory(Volume.parent(world.folder()));
        } finally {
            world.files.unlock();
        }
    }

    private void checkFree(String name) throws IOException {
        if (catalogue.exists(name))
            throw new Refusal(Refusal.Kind.EXISTS, "there is a world " + Names.quote(name) + " already");
    }
}
