package dev.chunkyard.checkpoint;

import com.google.protobuf.CodedOutputStream;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.log.JournalDamagedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** The image of the last checkpoint, in one file: a format (i32), a hash of the rest (i64), then the message. */
public final class ImageFile {
    private static final int FORMAT = 1;
    private static final int HEAD_BYTES = 12;

    private final Volume volume;
    private final Path file;

    public ImageFile(Volume volume, Path file) {
        this.volume = volume;
        this.file = file;
    }

    /** Before the first checkpoint, an empty image at index 0. */
    public StateImage read() throws IOException {
        byte[] bytes = volume.read(file, Integer.MAX_VALUE);
        if (bytes == null) return StateImage.getDefaultInstance();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes.length < HEAD_BYTES || in.getLong(4) != Hashes.of(bytes, HEAD_BYTES, bytes.length))
            throw new JournalDamagedException(file, 0, "its content does not match its hash");
        if (in.getInt() != FORMAT) throw new IOException(file + " has a format that needs a newer Chunkyard");
        return StateImage.parseFrom(in.position(HEAD_BYTES));
    }

    public void write(StateImage image) throws IOException {
        ByteBuffer out = ByteBuffer.allocate(HEAD_BYTES + image.getSerializedSize());
        image.writeTo(CodedOutputStream.newInstance(out.array(), HEAD_BYTES, image.getSerializedSize()));
        volume.replace(
                file,
                out.putInt(FORMAT)
                        .putLong(Hashes.of(out.array(), HEAD_BYTES, out.capacity()))
                        .array());
    }
}
