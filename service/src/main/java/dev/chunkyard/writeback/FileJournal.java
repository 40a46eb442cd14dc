package dev.chunkyard.writeback;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.Uuid;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.log.Journal;
import dev.chunkyard.log.RecordReader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** This node's notes on changes of its files that a crash could leave half done. They last until the next checkpoint ends. */
public final class FileJournal {
    private record RegionKey(Uuid world, String dimension, int x, int z) {
        static RegionKey of(FileNote.Header header) {
            return new RegionKey(header.getWorld(), header.getDimension(), header.getX(), header.getZ());
        }
    }

    /** The notes that a start finds. */
    public static final class Found implements RecordReader {
        private final Map<RegionKey, FileNote.Header> headers = new LinkedHashMap<>();
        private final List<FileNote.Lit> lit = new ArrayList<>();
        private final Set<UUID> deleted = new HashSet<>();
        private long lastStep;
        private boolean any;

        @Override
        public void read(byte[] record) throws IOException {
            FileNote note = FileNote.parseFrom(record);
            any = true;
            switch (note.getKindCase()) {
                case HEADER -> headers.put(RegionKey.of(note.getHeader()), note.getHeader());
                case LIT -> lit.add(note.getLit());
                case DELETING -> deleted.add(Fields.id(note.getDeleting()));
                case REPLACING -> headers.keySet().removeIf(key -> key.world().equals(note.getReplacing()));
                case STEP_ENDED -> lastStep = note.getStepEnded();
                case KIND_NOT_SET -> throw new IOException("the journal has a note that needs a newer Chunkyard");
            }
        }

        /** The last of each region. */
        public Collection<FileNote.Header> headers() {
            return headers.values();
        }

        public List<FileNote.Lit> lit() {
            return lit;
        }

        public Set<UUID> deleted() {
            return deleted;
        }

        /** The index of the last command whose folder step has ended. */
        public long lastStep() {
            return lastStep;
        }
    }

    private final Journal journal;

    /** The headers that are noted, and not known to be in their files. */
    private final Map<RegionKey, FileNote> unwritten = new ConcurrentHashMap<>();

    private volatile boolean hasNotes;

    public FileJournal(Journal journal, Found found) {
        this.journal = journal;
        hasNotes = found.any;
    }

    public static FileNote header(UUID world, String dimension, RegionPos region, byte[] image) {
        return FileNote.newBuilder()
                .setHeader(FileNote.Header.newBuilder()
                        .setWorld(Fields.of(world))
                        .setDimension(dimension)
                        .setX(region.x())
                        .setZ(region.z())
                        .setImage(Fields.of(image)))
                .build();
    }

    public static FileNote lit(UUID world, String dimension, List<ChunkPos> chunks) {
        FileNote.Lit.Builder lit =
                FileNote.Lit.newBuilder().setWorld(Fields.of(world)).setDimension(dimension);
        chunks.forEach(pos -> lit.addChunks(pos.x()).addChunks(pos.z()));
        return FileNote.newBuilder().setLit(lit).build();
    }

    /** Returns once the notes are durable. */
    public void note(FileNote... notes) throws IOException {
        Futures.await(
                journal.appendAll(Stream.of(notes).map(FileNote::toByteArray).toList()));
        hasNotes = true;
    }

    /** Notes a header, which outlasts checkpoints until {@link #written} is called for its region. */
    void noteHeader(FileNote note) throws IOException {
        note(note);
        unwritten.put(RegionKey.of(note.getHeader()), note);
    }

    void written(World world, String dimension, RegionPos region) {
        unwritten.remove(new RegionKey(Fields.of(world.id()), dimension, region.x(), region.z()));
    }

    /** Annuls the headers that are noted for a world. Hold its files until they are replaced. */
    public void noteReplacing(World world) throws IOException {
        Uuid id = Fields.of(world.id());
        note(FileNote.newBuilder().setReplacing(id).build());
        unwritten.keySet().removeIf(key -> key.world().equals(id));
    }

    /** Notes again the headers that a world failed to write, so that {@link #dropOld} spares them. Hold the world's files. */
    void keepUnwritten(World world) throws IOException {
        for (FileNote note : unwritten.values()) {
            if (Fields.id(note.getHeader().getWorld()).equals(world.id())) note(note);
        }
    }

    /** Sets apart the notes so far, for {@link #dropOld}. */
    public void cut() throws IOException {
        journal.checkWritable();
        journal.cut(() -> hasNotes = false);
    }

    public void dropOld() throws IOException {
        journal.dropOldSegments();
    }

    /** Whether there are any since the last cut. */
    public boolean hasNotes() {
        return hasNotes;
    }

    public void checkWritable() throws IOException {
        journal.checkWritable();
    }

    /** Completes when a note first has to wait for the disk. */
    public CompletableFuture<@Nullable Void> stalled() {
        return journal.stalled();
    }
}
