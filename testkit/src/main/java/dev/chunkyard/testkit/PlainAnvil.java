package dev.chunkyard.testkit;

import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/** Reads and writes region files in the plainest way, independently of the server's code. */
public final class PlainAnvil {
    private static final Pattern NAME = Pattern.compile("r\\.(-?\\d+)\\.(-?\\d+)\\.mca");

    private PlainAnvil() {}

    /** Every stored chunk in a folder of region files. */
    public static SortedMap<ChunkPos, Payload> read(Path folder) throws IOException {
        SortedMap<ChunkPos, Payload> chunks = new TreeMap<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                Matcher name = NAME.matcher(file.getFileName().toString());
                if (!name.matches() || Files.size(file) == 0) continue;
                ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
                for (int slot = 0; slot < 1024; slot++) {
                    int at = (bytes.getInt(slot * 4) >>> 8) * 4096;
                    if (at == 0) continue;
                    var pos = new ChunkPos(
                            Integer.parseInt(name.group(1)) * 32 + slot % 32,
                            Integer.parseInt(name.group(2)) * 32 + slot / 32);
                    byte[] payload = bytes.get(at + 4) < 0
                            ? Files.readAllBytes(folder.resolve(externalName(pos)))
                            : Arrays.copyOfRange(bytes.array(), at + 5, at + 4 + bytes.getInt(at));
                    chunks.put(pos, new Payload(Compression.byId(bytes.get(at + 4) & 127), payload));
                }
            }
        }
        return chunks;
    }

    /** The finished chunks in a folder of region files. */
    public static SortedMap<ChunkPos, Decoded.Finished> finished(Path folder, boolean hasSky) throws IOException {
        SortedMap<ChunkPos, Decoded.Finished> chunks = new TreeMap<>();
        read(folder).forEach((pos, payload) -> {
            if (ChunkDecoder.decode(payload, pos, hasSky) instanceof Decoded.Finished chunk) chunks.put(pos, chunk);
        });
        return chunks;
    }

    public static CompoundBinaryTag tree(Payload payload) throws IOException {
        return BinaryTagIO.unlimitedReader().read(new ByteArrayInputStream(payload.inflate()));
    }

    public static Payload payload(CompoundBinaryTag tree, Compression compression) throws IOException {
        var bytes = new ByteArrayOutputStream();
        BinaryTagIO.writer().write(tree, bytes);
        return Payload.compress(compression, bytes.toByteArray());
    }

    /** Appends a chunk to its region file, which is made if need be. */
    public static void write(Path folder, ChunkPos pos, Payload payload) throws IOException {
        Files.createDirectories(folder);
        boolean external = payload.bytes().length + 5 > 255 * 4096;
        if (external) Files.write(folder.resolve(externalName(pos)), payload.bytes());
        byte[] inline = external ? new byte[0] : payload.bytes();
        try (var file = new RandomAccessFile(
                folder.resolve("r." + (pos.x() >> 5) + "." + (pos.z() >> 5) + ".mca")
                        .toFile(),
                "rw")) {
            int sector = Math.max(2, (int) Math.ceilDiv(file.length(), 4096));
            int count = Math.ceilDiv(inline.length + 5, 4096);
            file.seek(sector * 4096L);
            file.write(ByteBuffer.allocate(count * 4096)
                    .putInt(inline.length + 1)
                    .put((byte) (payload.compression().id() | (external ? 128 : 0)))
                    .put(inline)
                    .array());
            file.seek(((pos.z() & 31) * 32 + (pos.x() & 31)) * 4L);
            file.writeInt((sector << 8) | count);
        }
    }

    private static String externalName(ChunkPos pos) {
        return "c." + pos.x() + "." + pos.z() + ".mcc";
    }
}
