package dev.chunkyard.checkpoint;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Layout;
import dev.chunkyard.writeback.FileJournal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings memory and files back to where the log ends. A crash during this changes nothing. */
public final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private Recovery() {}

    /** Puts back the last noted header of each region. That must be done before any chunk is read. */
    public static void restoreHeaders(
            Volume volume, Catalogue catalogue, FileJournal.Found notes, StateMachine machine) {
        for (FileNote.Header header : notes.headers()) {
            if (header.getImage().isEmpty()) continue;
            FileNote note = FileNote.newBuilder().setHeader(header).build();
            machine.recover(header.getWorld(), note, () -> restore(volume, catalogue, header));
        }
    }

    private static void restore(Volume volume, Catalogue catalogue, FileNote.Header header) throws IOException {
        if (!(catalogue.nameOf(Fields.id(header.getWorld())) instanceof String name)) return;
        Path file = Layout.regionFolder(volume, catalogue.folderOf(name), header.getDimension())
                .resolve(new RegionPos(header.getX(), header.getZ()).fileName());
        RegionWriter.restoreHeader(volume, file, header.getImage().toByteArray());
    }

    /** Applies the commands since the last checkpoint, and returns that checkpoint's index, or -1 if it left a world unwritten. */
    public static long replay(
            ImageFile imageFile,
            FileJournal journal,
            FileJournal.Found notes,
            CommandLog log,
            StateMachine machine,
            Staging staging)
            throws IOException {
        StateImage image = imageFile.read();
        machine.beginReplay(image, notes);
        log.start(image.getIndex(), machine);
        // On a full disk a folder step may wait for room, and loads must not wait with it.
        CompletableFuture.anyOf(machine.endReplay().thenRun(staging::removeLeftOver), journal.stalled())
                .join();
        if (machine.appliedIndex() > image.getIndex())
            LOG.info("Replayed {} commands", machine.appliedIndex() - image.getIndex());
        return image.getUnwrittenCount() > 0 ? -1 : image.getIndex();
    }
}
