package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.MapCalls;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.format.VoidChunk;
import java.io.DataOutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A {@link MapCopy} as the bytes of a file: the {@link ContentHash} of the rest, the format, and then the fields as {@link
 * DataOutputStream} writes them, with a count before each list.
 */
final class MapCopyCodec {
    private static final int FORMAT = 1;

    private MapCopyCodec() {}

    static byte[] encode(MapCopy copy) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeInt(FORMAT);
        Target target = copy.world().target();
        Stream.of(
                        target.world(),
                        target.id(),
                        target.snapshot(),
                        target.dimension(),
                        String.join(" ", copy.world().dimensions()))
                .forEach(out::writeUTF);
        out.writeBoolean(target.hasSky());
        out.writeLong(copy.world().revision());
        write(out, TagFile.encode(copy.world().tags()));
        out.writeInt(copy.rollbacks());
        write(out, copy.chunks(), chunk -> {
            write(out, requireNonNull(chunk.payload()));
            out.writeLong(chunk.version());
            out.writeLong(chunk.lightHash());
        });
        write(out, copy.voidRows(), row -> {
            out.writeInt(row.count());
            write(out, row.chunk().encode());
            out.writeLong(row.lightHash());
        });
        write(out, copy.unusable(), out::writeUTF);
        write(out, copy.entities(), entities -> {
            out.writeBoolean(entities.payload() != null);
            if (entities.payload() != null) write(out, entities.payload());
            out.writeUTF(entities.problem());
        });
        out.writeInt(copy.files().size());
        copy.files().forEach((name, data) -> {
            out.writeUTF(name);
            write(out, data);
        });
        byte[] body = out.toByteArray();
        return Bytes.concat(ContentHash.of(body), body);
    }

    /**
     * Reads a file.
     *
     * @throws FormatException if it is damaged, or of another format
     */
    static MapCopy decode(byte[] file) {
        byte[] body = Arrays.copyOfRange(file, Math.min(file.length, ContentHash.BYTES), file.length);
        if (!Arrays.equals(Arrays.copyOf(file, ContentHash.BYTES), ContentHash.of(body)))
            throw new FormatException("it does not match its hash");
        ByteArrayDataInput in = ByteStreams.newDataInput(body);
        if (in.readInt() != FORMAT) throw new FormatException("another release wrote it");
        String name = in.readUTF(), id = in.readUTF(), snapshot = in.readUTF(), dimension = in.readUTF();
        List<String> dimensions = Splitter.on(' ').omitEmptyStrings().splitToList(in.readUTF());
        var world = new WorldCalls.Description(
                new Target(name, id, snapshot, dimension, in.readBoolean()),
                dimensions,
                in.readLong(),
                TagFile.decode(bytes(in)));
        int rollbacks = in.readInt();
        Map<ChunkPos, Fetched> chunks =
                read(in, pos -> new Fetched(pos, payload(in), null, in.readLong(), in.readLong(), rollbacks));
        Map<ChunkPos, MapCalls.Row> rows =
                read(in, pos -> new MapCalls.Row(pos, in.readInt(), VoidChunk.decode(bytes(in)), in.readLong()));
        Map<ChunkPos, String> unusable = read(in, _ -> in.readUTF());
        Map<ChunkPos, MapCalls.Entities> entities =
                read(in, pos -> new MapCalls.Entities(pos, in.readBoolean() ? payload(in) : null, in.readUTF()));
        SequencedMap<String, byte[]> files = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) files.put(in.readUTF(), bytes(in));
        return new MapCopy(
                world, rollbacks, chunks, MapCopy.index(List.copyOf(rows.values())), unusable, entities, files);
    }

    private static <T> void write(ByteArrayDataOutput out, Map<ChunkPos, T> values, Consumer<T> writer) {
        out.writeInt(values.size());
        values.forEach((pos, value) -> {
            out.writeInt(pos.x());
            out.writeInt(pos.z());
            writer.accept(value);
        });
    }

    private static <T> Map<ChunkPos, T> read(ByteArrayDataInput in, Function<ChunkPos, T> reader) {
        Map<ChunkPos, T> values = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--)
            values.computeIfAbsent(new ChunkPos(in.readInt(), in.readInt()), reader);
        return values;
    }

    private static void write(ByteArrayDataOutput out, Payload payload) {
        out.writeByte(payload.compression().id());
        write(out, payload.bytes());
    }

    private static Payload payload(ByteArrayDataInput in) {
        return new Payload(Compression.byId(in.readByte()), bytes(in));
    }

    private static void write(ByteArrayDataOutput out, byte[] bytes) {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static byte[] bytes(ByteArrayDataInput in) {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }
}
