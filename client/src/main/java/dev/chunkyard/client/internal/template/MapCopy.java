package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.MapCalls;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.VoidChunk;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/** One version of a dimension, with its world's tags and files, held whole and compressed. */
public record MapCopy(
        WorldCalls.Description world,
        int rollbacks,
        Map<ChunkPos, Fetched> chunks,
        NavigableMap<ChunkPos, MapCalls.Row> voidRows,
        Map<ChunkPos, String> unusable,
        Map<ChunkPos, MapCalls.Entities> entities,
        SequencedMap<String, byte[]> files) {
    /** By their first chunks, in an order in which a row's chunks follow each other. */
    static NavigableMap<ChunkPos, MapCalls.Row> index(List<MapCalls.Row> rows) {
        NavigableMap<ChunkPos, MapCalls.Row> index =
                new TreeMap<>(Comparator.comparingInt(ChunkPos::z).thenComparingInt(ChunkPos::x));
        rows.forEach(row -> index.put(row.first(), row));
        return index;
    }

    /** Absent also if it is {@link #unusable}. */
    Fetched chunk(ChunkPos pos) {
        if (chunks.get(pos) instanceof Fetched built) return built;
        if (voidRows.floorEntry(pos) instanceof Map.Entry<ChunkPos, MapCalls.Row> before
                && before.getKey().z() == pos.z()
                && pos.x() - before.getKey().x() < before.getValue().count()) {
            VoidChunk empty = before.getValue().chunk();
            return new Fetched(
                    pos,
                    null,
                    empty,
                    empty.provenance().version(),
                    before.getValue().lightHash(),
                    rollbacks);
        }
        return Fetched.absent(pos, rollbacks);
    }

    public List<CompoundBinaryTag> entitiesAt(ChunkPos pos) {
        return entities.get(pos) instanceof MapCalls.Entities stored ? stored.tags(world.target()) : List.of();
    }

    public List<CompoundBinaryTag> allEntities() {
        return new TreeSet<>(entities.keySet())
                .stream().flatMap(pos -> entitiesAt(pos).stream()).toList();
    }

    public Optional<byte[]> file(String name) {
        return Optional.ofNullable(files.get(name)).map(byte[]::clone);
    }

    long bytes() {
        long bytes = 4096
                + 300L * voidRows.size()
                + world.tags().values().stream().mapToLong(Nbt::bytes).sum();
        for (Fetched chunk : chunks.values())
            bytes += 150 + requireNonNull(chunk.payload()).bytes().length;
        for (MapCalls.Entities some : entities.values())
            bytes += 150 + (some.payload() == null ? 0 : some.payload().bytes().length);
        for (byte[] file : files.values()) bytes += 150 + file.length;
        return bytes;
    }
}
