package dev.chunkyard.backup.restore;

import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.StagedSnapshot;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.state.WorldFolders;
import dev.chunkyard.transfer.IncomingFiles;
import dev.chunkyard.transfer.StagingArea;
import dev.chunkyard.transfer.WorldPaths;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A restored world on its way into a running server, with its snapshots. Closing it before its end leaves nothing. */
public final class Arrival implements Closeable {
    /** {@code bytes} tells an upload that was cut short from a whole one. */
    public record Request(String name, long bytes, Map<String, Boolean> sky, List<StagedSnapshot> snapshots) {}

    private static final Logger LOG = LoggerFactory.getLogger(Arrival.class);

    private final Set<Path> folders = new LinkedHashSet<>();
    private int files;

    private final Volume volume;
    private final WorldAdmin admin;
    private final Request request;
    private final IncomingFiles incoming;
    private final Staging.Folder staged;

    public Arrival(StagingArea area, Catalogue catalogue, WorldAdmin admin, Request request) throws IOException {
        this.volume = area.volume();
        this.admin = admin;
        this.request = request;
        if (catalogue.exists(request.name())) throw taken();
        Set<String> names = new HashSet<>();
        checkKeys(request.sky());
        for (StagedSnapshot snapshot : request.snapshots()) {
            checkKeys(snapshot.getSkyMap());
            if (!names.add(Names.world(snapshot.getName()).toLowerCase(Locale.ROOT))) throw twice(snapshot.getName());
        }
        incoming = new IncomingFiles(area, request.bytes(), "restored", (file, _) -> file.sync());
        staged = incoming.staged();
        folders.add(staged.path());
    }

    public void begin(String path) throws IOException {
        incoming.begin(next(path));
    }

    /** Adds to the file that was begun last. */
    public void append(byte[] data) throws IOException {
        incoming.append(data);
    }

    public void link(String path, String sameAs) throws IOException {
        Path earlier = WorldPaths.resolve(staged.path(), sameAs);
        if (!(volume.stat(earlier) instanceof Disk.Entry entry) || entry.directory())
            throw Refusal.invalid("no file " + Names.quote(sameAs) + " has come");
        volume.link(earlier, next(path));
    }

    public void finish() throws IOException {
        incoming.finish();
        for (int i = 0; i < request.snapshots().size(); i++)
            createFolder(staged.path().resolve(WorldFolders.stagedSnapshot(i)));
        for (Path folder : folders) volume.syncDirectory(folder);
        if (!admin.publish(staged, request.name(), request.sky(), request.snapshots())) throw taken();
        LOG.info(
                "Restored world {} from a backup, with {} snapshots",
                Names.quote(request.name()),
                request.snapshots().size());
    }

    private Path next(String path) throws IOException {
        incoming.endFile();
        Path target = WorldPaths.resolve(staged.path(), path);
        String top = path.replaceFirst("^" + Pattern.quote(WorldFolders.STAGED_SNAPSHOTS) + "/[^/]*/", "")
                .split("/", -1)[0];
        if (WorldPaths.isLocal(top) || WorldPaths.isLocal(path))
            throw Refusal.invalid("the server keeps the name " + Names.quote(path) + " for itself");
        if (++files + folders.size() > WorldPaths.MAX_FILES)
            throw Refusal.tooLarge(
                    "a world with its snapshots may have at most " + WorldPaths.MAX_FILES + " files and folders");
        createFolder(Volume.parent(target));
        if (volume.stat(target) != null) throw twice(path);
        return target;
    }

    private void createFolder(Path folder) throws IOException {
        if (folders.contains(folder)) return;
        createFolder(Volume.parent(folder));
        if (volume.stat(folder) != null)
            throw twice(staged.path().relativize(folder).toString());
        volume.createDirectory(folder);
        folders.add(folder);
    }

    private static void checkKeys(Map<String, Boolean> sky) {
        for (String key : sky.keySet()) {
            if (!Names.dimension(key).equals(key))
                throw Refusal.invalid(Names.quote(key) + " is not a dimension's full key");
        }
    }

    private Refusal taken() {
        return new Refusal(
                Refusal.Kind.EXISTS,
                "there is a world " + Names.quote(request.name())
                        + " already, and a restore overwrites nothing; choose another --name");
    }

    private static Refusal twice(String name) {
        return Refusal.invalid("the name " + Names.quote(name) + " occurs twice");
    }

    @Override
    public void close() throws IOException {
        incoming.close();
    }
}
