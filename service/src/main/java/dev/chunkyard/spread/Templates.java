package dev.chunkyard.spread;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.Template;
import dev.chunkyard.command.TemplateState;
import dev.chunkyard.raft.TreeSender;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.state.WorldFolders;
import dev.chunkyard.transfer.StagingArea;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.UUID;

/** Tells other groups what a template of this one holds, and lets them copy it. */
public final class Templates {
    private record Version(UUID world, String snapshot, long revision) {}

    /** A clone of more than this lies in its template's group, where it shares the files. */
    private static final long LARGE_BYTES = 256L << 20;

    private final Cache<Version, TemplateState> known =
            Caffeine.newBuilder().maximumSize(1024).executor(Runnable::run).build();
    private final StagingArea area;
    private final PlacementTable placement;
    private final Catalogue catalogue;
    private final Snapshots snapshots;
    private final Checkpoints checkpoints;

    public Templates(
            StagingArea area,
            PlacementTable placement,
            Catalogue catalogue,
            Snapshots snapshots,
            Checkpoints checkpoints) {
        this.area = area;
        this.placement = placement;
        this.catalogue = catalogue;
        this.snapshots = snapshots;
        this.checkpoints = checkpoints;
    }

    TemplateState describe(Template template) throws IOException {
        TemplateState state;
        try {
            state = known.getIfPresent(version(template));
            if (state == null) {
                try (Staging.Folder scratch = area.folders().newFolder()) {
                    state = link(template, scratch.path());
                }
            }
        } catch (Refusal e) {
            state = TemplateState.newBuilder()
                    .setRefusal(String.valueOf(e.getMessage()))
                    .setRefusalKind(e.kind().name())
                    .build();
        }
        checkHere(template);
        return state;
    }

    /** Light changes a world's bytes and not its revision, so what was last sent is what the next is told of. */
    TemplateState link(Template template, Path folder) throws IOException {
        checkHere(template);
        Version version = version(template);
        TemplateState state = linkAndHash(template, folder);
        if (version.equals(version(template))) known.put(version, state);
        return state;
    }

    private TemplateState linkAndHash(Template template, Path folder) throws IOException {
        TemplateState.Builder state = TemplateState.newBuilder();
        if (template.getSnapshot().isEmpty()) {
            try (World world = catalogue.open(template.getWorld())) {
                checkpoints.atRest(world, () -> WorldFolders.link(area.volume(), world.folder(), folder));
                state.setWorld(Fields.of(world.id())).putAllSky(world.notes().sky());
            }
        } else {
            Snapshot snapshot = snapshots.find(template.getWorld(), template.getSnapshot());
            try (Snapshots.Reading reading = snapshots.read(snapshot)) {
                WorldFolders.link(area.volume(), reading.folder(), folder);
            }
            state.setWorld(Fields.of(snapshot.worldId())).putAllSky(snapshot.sky());
        }
        if (TreeSender.sizeOf(folder).getBytes() > LARGE_BYTES) return state.build();
        Hasher hash = Hashing.sha256().newHasher().putUnencodedChars(new TreeMap<>(state.getSkyMap()).toString());
        add(hash, folder);
        return state.setFingerprint(hash.hash().toString().substring(0, 32)).build();
    }

    private Version version(Template template) throws IOException {
        if (!template.getSnapshot().isEmpty()) {
            Snapshot snapshot = snapshots.find(template.getWorld(), template.getSnapshot());
            return new Version(
                    snapshot.worldId(), snapshot.name(), snapshot.taken().toEpochMilli());
        }
        try (World world = catalogue.open(template.getWorld())) {
            return new Version(world.id(), "", catalogue.revision(world));
        }
    }

    private void add(Hasher hash, Path folder) throws IOException {
        List<String> names = area.volume().list(folder);
        hash.putInt(names.size());
        for (String name : names) {
            Path path = folder.resolve(name);
            hash.putInt(name.length()).putUnencodedChars(name);
            if (area.volume().isDirectory(path)) add(hash.putBoolean(true), path);
            else
                hash.putBoolean(false)
                        .putBytes(MoreFiles.asByteSource(path)
                                .hash(Hashing.sha256())
                                .asBytes());
        }
    }

    private void checkHere(Template template) throws IOException {
        if (!placement.has(template.getWorld())) throw new IOException("the template has just moved");
    }
}
