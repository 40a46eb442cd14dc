package dev.chunkyard.catalogue;

import com.google.common.collect.Streams;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.WorldNotes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The worlds of a cluster's node: the folders that commands made. One that is put there by hand is on no other node, so it
 * is no world, and is set aside when it is in the way. One that is taken away by hand is a divergence.
 */
public final class Roster {
    private static final Logger LOG = LoggerFactory.getLogger(Roster.class);

    /** So many changes make it worth writing the file again. */
    private static final int CHANGES_TO_STORE = 1000;

    private final NavigableMap<String, UUID> names = new ConcurrentSkipListMap<>();
    private final AtomicInteger unstored = new AtomicInteger();
    private final RosterFile file;
    private final List<UUID> withoutFolder = new ArrayList<>();
    private final Volume volume;
    private final Path folder;
    private final WorldIds ids;
    private final Divergence divergence;

    public Roster(Volume volume, Path folder, WorldIds ids, Path file, Divergence divergence) {
        this.file = new RosterFile(volume, file);
        this.volume = volume;
        this.folder = folder;
        this.ids = ids;
        this.divergence = divergence;
    }

    /** Before any world is read. */
    public void load() throws IOException {
        Map<String, UUID> stored = file.read();
        Set<UUID> unmatched = new HashSet<>(ids.all());
        for (String name : volume.list(folder)) {
            if (stored.get(name) instanceof UUID id && unmatched.remove(id)) names.put(name, id);
            else if (Names.isWorld(name) && registered(volume, folder, ids, name) instanceof UUID id) {
                add(name, id);
                unmatched.remove(id);
            } else if (Names.isWorld(name))
                LOG.warn("Ignoring {}: a cluster takes worlds only through `chunkyard import`", folder.resolve(name));
        }
        for (UUID id : unmatched) {
            if (lacksFolder(id)) withoutFolder.add(id);
        }
    }

    /** Spares the next start the reading of many worlds. */
    public void storeIfDue() {
        if (unstored.get() < Math.max(CHANGES_TO_STORE, names.size() / 100)) return;
        unstored.set(0);
        try {
            file.write(List.copyOf(names.entrySet()));
        } catch (IOException e) {
            LOG.warn("Could not note the worlds' names, so the next start is slower: {}", e.toString());
        }
    }

    /** Before the folder is replaced, so that nothing of the operator's goes with it. */
    public static void setAsideStrays(Volume volume, Path folder, WorldIds ids) throws IOException {
        for (String name : volume.list(folder)) {
            if (!name.startsWith(".") && registered(volume, folder, ids, name) == null) setAside(volume, folder, name);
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
        return List.copyOf(names.keySet());
    }

    Stream<String> namesFrom(String first) {
        return Streams.stream(names.tailMap(first).keySet().iterator());
    }

    int size() {
        return names.size();
    }

    boolean has(String name) {
        return names.containsKey(name);
    }

    /** Just before a command's folder takes the name. */
    void clear(String name) throws IOException {
        if (has(name) || volume.stat(folder.resolve(name)) == null) return;
        // Where spellings share a folder, it is another world's.
        if (volume.list(folder).contains(name)) setAside(volume, folder, name);
    }

    void add(String name, UUID id) {
        names.put(name, id);
        unstored.incrementAndGet();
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

    private static @Nullable UUID registered(Volume volume, Path folder, WorldIds ids, String name) throws IOException {
        try {
            return volume.isDirectory(folder.resolve(name))
                            && WorldNotes.read(volume, folder.resolve(name)) instanceof WorldNotes notes
                            && ids.names(notes.id()) instanceof List<String> known
                            && known.contains(name)
                    ? notes.id()
                    : null;
        } catch (Refusal _) {
            return null;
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
