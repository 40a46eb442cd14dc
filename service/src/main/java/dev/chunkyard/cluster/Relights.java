package dev.chunkyard.cluster;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.admin.Relight;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RelightArea;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The relights that this node owes. Each is a file until its light is in the world's, so it outlasts a restart, a copy and
 * the call that asked for it.
 */
final class Relights implements Relight.Others {
    private static final Logger LOG = LoggerFactory.getLogger(Relights.class);

    private final ReentrantLock working = new ReentrantLock();

    /** Those that a call to this node is at. */
    private final Set<String> called = ConcurrentHashMap.newKeySet();

    private final Volume volume;
    private final Path folder;
    private final RatisLog log;
    private final BooleanSupplier ended;
    private volatile @Nullable OpenWorlds worlds;

    Relights(Volume volume, Path folder, RatisLog log, BooleanSupplier ended) {
        this.volume = volume;
        this.folder = folder;
        this.log = log;
        this.ended = ended;
    }

    /** Once the log is replayed. */
    void start(OpenWorlds open) {
        worlds = open;
        wake();
    }

    void follow(long entry, RelightArea area) throws IOException {
        owe(Long.toString(entry), area);
        wake();
    }

    @Override
    public void relight(Dimension dimension, Box box, DiskAction own) throws IOException {
        RelightArea area = RelightArea.newBuilder()
                .setWorld(Fields.of(dimension.world().id()))
                .setDimension(dimension.key())
                .setArea(Fields.of(box))
                .build();
        log.relight(area);
        String name = UUID.randomUUID().toString();
        called.add(name);
        try {
            owe(name, area);
            own.run();
            requireNonNull(worlds).checkpoints().flush(dimension.world());
            volume.delete(folder.resolve(name));
        } finally {
            called.remove(name);
            wake();
        }
    }

    private void owe(String name, RelightArea area) throws IOException {
        volume.createDirectories(Volume.parent(folder), folder);
        volume.replace(folder.resolve(name), area.toByteArray());
    }

    private void wake() {
        if (worlds instanceof OpenWorlds open) Thread.startVirtualThread(() -> finishAll(open));
    }

    private void finishAll(OpenWorlds open) {
        try (var _ = Locked.hold(working)) {
            for (String name : volume.list(folder)) {
                if (!name.endsWith(Volume.PARTIAL) && !called.contains(name)) finish(open, folder.resolve(name));
            }
        } catch (IOException e) {
            LOG.warn("Could not list {}: {}", folder, e.toString());
        }
    }

    private void finish(OpenWorlds open, Path file) {
        try {
            if (ended.getAsBoolean() || !(volume.read(file, 4096) instanceof byte[] stored)) return;
            RelightArea area = RelightArea.parseFrom(stored);
            log.awaitFolders();
            try (World world = open.catalogue().find(Fields.id(area.getWorld()))) {
                if (world != null) {
                    open.relight().runOwn(world.dimension(area.getDimension()), Fields.box(area.getArea()), _ -> {
                        if (ended.getAsBoolean()) throw new CancellationException("the node is stopping");
                    });
                    open.checkpoints().flush(world);
                }
            }
            volume.delete(file);
        } catch (IOException | RuntimeException e) {
            LOG.warn("A relight did not finish on this node, which tries again at its next start: {}", e.toString());
        }
    }
}
