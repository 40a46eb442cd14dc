package dev.chunkyard.catalogue;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.WorldNotes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The worlds of a cluster's node: the folders that commands made. One that is put there by hand is on no other node, so it
 * is no world, and is set aside when it is in the way. One that is taken away by hand is a divergence.
 */
public final class Roster {
    private static final Logger LOG = LoggerFactory.getLogger(Roster.class);

    private final Set<String> names = new ConcurrentSkipListSet<>();
    private final List<UUID> withoutFolder = new ArrayList<>();
    private final Volume volume;
    private final Path folder;
    private final WorldIds ids;
    private final Divergence divergence;

    public Roster(Volume volume, Path folder, WorldIds ids, Divergence divergence) {
        this.volume = volume;
        this.folder = folder;
        this.ids = ids;
        this.divergence = divergence;
    }

    /** Before any world is read. */
    public void load() throws IOException {
        for (String name : volume.list(folder)) {
            if (!Names.isWorld(name)) continue;
            if (isRegistered(volume, folder, ids, name)) names.add(name);
            else LOG.warn("Ignoring {}: a cluster takes worlds only through `chunkyard import`", folder.resolve(name));
        }
        for (UUID id : ids.all()) {
            if (lacksFolder(id)) withoutFolder.add(id);
        }
    }

    /** Before the folder is replaced, so that nothing of the operator's goes with it. */
    public static void setAsideStrays(Volume volume, Path folder, WorldIds ids) throws IOException {
        for (String name : volume.list(folder)) {
            if (!name.startsWith(".") && !isRegistered(volume, folder, ids, name)) setAside(volume, folder, name);
        }
    }

    /** Forgets the worlds that were taken away by hand, as a single server allows. */
    public void forgetMissing() throws IOException {
        load();
        for (UUID id : withoutFolder) ids.put(id, List.of());
    }

    /** After the replay, which finishes what a crash interrupted. */
    public void checkWhole(Set<UUID> deleted) throws IOException {
        for (UUID id : withoutFolder) {
            if (!lacksFolder(id)) continue;
            if (deleted.contains(id)) ids.put(id, List.of());
            else divergence.found("the folder of world " + ids.names(id) + " is missing or damaged");
        }
    }

    List<String> names() {
        return List.copyOf(names);
    }

    boolean has(String name) {
        return names.contains(name);
    }

    /** Just before a command's folder takes the name. */
    void clear(String name) throws IOException {
        if (has(name) || volume.stat(folder.resolve(name)) == null) return;
        // Where spellings share a folder, it is another world's.
        if (volume.list(folder).contains(name)) setAside(volume, folder, name);
    }

    void add(String name) {
        names.add(name);
    }

    void remove(String name) {
        names.remove(name);
    }

    void diverged(String what) {
        divergence.found(what);
    }

    IOException lost(String name) {
        String what = "the folder of world " + Names.quote(name) + " was removed or replaced by hand";
        divergence.found(what);
        return new IOException(what);
    }

    private boolean lacksFolder(UUID id) throws IOException {
        return ids.names(id) instanceof List<String> known
                && !known.isEmpty()
                && known.stream().noneMatch(this::has);
    }

    private static boolean isRegistered(Volume volume, Path folder, WorldIds ids, String name) throws IOException {
        try {
            return volume.isDirectory(folder.resolve(name))
                    && WorldNotes.read(volume, folder.resolve(name)) instanceof WorldNotes notes
                    && ids.names(notes.id()) instanceof List<String> known
                    && known.contains(name);
        } catch (Refusal _) {
            return false;
        }
    }

    private static void setAside(Volume volume, Path folder, String name) throws IOException {
        Path strays = folder.resolveSibling("quarantine").resolve("strays");
        Path place = strays.resolve(Integer.toString(volume.list(strays).size() + 1));
        while (volume.stat(place) != null) place = place.resolveSibling(place.getFileName() + "0");
        volume.createDirectories(Volume.parent(folder), place);
        volume.rename(folder.resolve(name), place.resolve(name));
        LOG.warn("Moved {}, which is no world of the cluster, to {}", folder.resolve(name), place);
    }
}
