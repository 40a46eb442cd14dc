package dev.chunkyard.format;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;

/** NBT as another library reads and writes it. */
final class Trees {
    private Trees() {}

    static CompoundBinaryTag parse(String text) {
        try {
            return TagStringIO.tagStringIO().asCompound(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static CompoundBinaryTag of(Payload payload) throws IOException {
        return BinaryTagIO.unlimitedReader().read(new ByteArrayInputStream(payload.inflate()));
    }

    static Payload payload(CompoundBinaryTag tree) throws IOException {
        var bytes = new ByteArrayOutputStream();
        BinaryTagIO.writer().write(tree, bytes);
        return new Payload(Compression.NONE, bytes.toByteArray());
    }
}
