package dev.chunkyard.catalogue;

import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Hashes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The names and ids that were last found to belong together, so that a start with a million worlds need not read two files
 * for each. It may be old, or missing. It is a format (i32), a count (i32), each name (UTF) with its id, and a hash (i64).
 */
final class RosterFile {
    private static final int FORMAT = 1;

    private final Volume volume;
    private final Path file;

    RosterFile(Volume volume, Path file) {
        this.volume = volume;
        this.file = file;
    }

    Map<String, UUID> read() throws IOException {
        byte[] bytes = volume.read(file, Integer.MAX_VALUE);
        if (bytes == null || bytes.length < 16) return Map.of();
        int end = bytes.length - Long.BYTES;
        ByteArrayDataInput in = ByteStreams.newDataInput(bytes);
        if (in.readInt() != FORMAT || ByteBuffer.wrap(bytes).getLong(end) != Hashes.of(bytes, 0, end)) return Map.of();
        int count = in.readInt();
        Map<String, UUID> worlds = HashMap.newHashMap(count);
        for (int i = 0; i < count; i++) worlds.put(in.readUTF(), new UUID(in.readLong(), in.readLong()));
        return worlds;
    }

    void write(List<Map.Entry<String, UUID>> worlds) throws IOException {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeInt(FORMAT);
        out.writeInt(worlds.size());
        for (Map.Entry<String, UUID> world : worlds) {
            out.writeUTF(world.getKey());
            out.writeLong(world.getValue().getMostSignificantBits());
            out.writeLong(world.getValue().getLeastSignificantBits());
        }
        byte[] content = out.toByteArray();
        out.writeLong(Hashes.of(content, 0, content.length));
        volume.replace(file, out.toByteArray());
    }
}
