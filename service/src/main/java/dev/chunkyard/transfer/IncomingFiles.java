package dev.chunkyard.transfer;

import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.world.Refusal;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Takes an upload's files into a new staged folder, one after another, and holds it to the size that it announced. */
public final class IncomingFiles implements Closeable {
    /** Is given each file once it is whole, before it is closed. */
    public interface Ending {
        void end(DiskFile file, long bytes) throws IOException;
    }

    private final StagingArea area;
    private final long announced;
    private final String done;
    private final Ending ending;
    private final Staging.Folder staged;
    private @Nullable DiskFile file;
    private long fileBytes;
    private long bytes;

    /** {@code done} is a word for messages, such as "imported". */
    public IncomingFiles(StagingArea area, long announced, String done, Ending ending) throws IOException {
        this.area = area;
        this.announced = announced;
        this.done = done;
        this.ending = ending;
        area.backpressure().checkDisk();
        long free = area.backpressure().spareBytes();
        if (announced < 0 || announced > free)
            throw Refusal.tooLarge("the world takes " + (announced >>> 20) + " MiB, and the server's disk has "
                    + (free >> 20) + " MiB free above its reserve");
        staged = area.folders().newFolder();
    }

    public Staging.Folder staged() {
        return staged;
    }

    /** Only after {@link #endFile}. */
    public void begin(Path target) throws IOException {
        file = area.volume().open(target, Disk.Mode.CREATE);
        fileBytes = 0;
    }

    public void append(byte[] data) throws IOException {
        if (file == null) throw Refusal.invalid("the first piece of a file must have its path");
        bytes += data.length;
        if (bytes > announced) throw wrongSize();
        area.backpressure().checkDisk();
        file.writeFully(data, fileBytes);
        fileBytes += data.length;
    }

    public void endFile() throws IOException {
        try (DiskFile ended = file) {
            file = null;
            if (ended != null) ending.end(ended, fileBytes);
        }
    }

    /** Ends the last file, and refuses an upload that was cut short. */
    public void finish() throws IOException {
        endFile();
        if (bytes != announced) throw wrongSize();
    }

    private Refusal wrongSize() {
        return Refusal.invalid(announced + " bytes were announced and " + bytes + " came, so nothing was " + done);
    }

    @Override
    public void close() throws IOException {
        try (staged) {
            if (file != null) file.close();
        }
    }
}
