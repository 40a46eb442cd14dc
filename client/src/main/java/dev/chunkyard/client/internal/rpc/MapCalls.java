package dev.chunkyard.client.internal.rpc;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.UnusableChunkException;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.StoredEntities;
import dev.chunkyard.format.VoidChunk;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.v1.FileName;
import dev.chunkyard.v1.GetFileResponse;
import dev.chunkyard.v1.LoadEntitiesRequest;
import dev.chunkyard.v1.ManifestEntry;
import dev.chunkyard.v1.ManifestPart;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.v1.VoidRun;
import io.grpc.Context;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.jspecify.annotations.Nullable;

/** The calls for what a map has besides its chunks, and for keeping a copy of it. */
public final class MapCalls {
    /** Void chunks in a row towards positive x, all alike. */
    public record Row(ChunkPos first, int count, VoidChunk chunk, long lightHash) {}

    /** A chunk in a manifest. An unusable one has an empty hash. */
    public record Listed(ChunkPos pos, ByteBuffer hash, long version, long lightHash) {}

    /** All that a dimension holds, by the hashes of {@link ContentHash}. */
    public record Manifest(List<Listed> chunks, List<Row> rows, List<Listed> entities, int rollbacks) {}

    /** A chunk's share of {@code entities/}: its bytes, or else why they cannot be had. */
    public record Entities(ChunkPos pos, @Nullable Payload payload, String problem) {
        /**
         * The tags, each with its passengers inside it.
         *
         * @throws UnusableChunkException if they are damaged
         */
        public List<CompoundBinaryTag> tags(Target target) {
            try {
                if (payload == null) throw new FormatException(problem);
                return StoredEntities.decode(payload).tags();
            } catch (FormatException e) {
                throw new UnusableChunkException(
                        "The entities of " + target.describe(pos) + " are damaged: " + e.getMessage(), false);
            }
        }
    }

    private final Link link;

    public MapCalls(Link link) {
        this.link = link;
    }

    /** The hash of each file, in order of name. */
    public SequencedMap<String, ByteBuffer> listFiles(Target target) {
        SequencedMap<String, ByteBuffer> files = new LinkedHashMap<>();
        link.call(
                        "list the files of " + target,
                        () -> unary().listFiles(target.wire().getWorld()))
                .getFilesList()
                .forEach(file -> files.put(file.getName(), file.getHash().asReadOnlyByteBuffer()));
        return files;
    }

    public Optional<byte[]> file(Target target, String name) {
        var request = FileName.newBuilder()
                .setWorld(target.wire().getWorld())
                .setName(name)
                .build();
        GetFileResponse answer = link.call("read a file of " + target, () -> unary().getFile(request));
        return answer.getFound() ? Optional.of(answer.getData().toByteArray()) : Optional.empty();
    }

    /** Of these chunks, or with null of all. Those that have nothing stored are left out. */
    public List<Entities> entities(Target target, @Nullable List<ChunkPos> chunks) {
        if (chunks != null && chunks.size() > Limits.BATCH_CHUNKS)
            return Lists.partition(chunks, Limits.BATCH_CHUNKS).stream()
                    .flatMap(some -> entities(target, some).stream())
                    .toList();
        if (chunks != null && chunks.isEmpty()) return List.of();
        var request =
                LoadEntitiesRequest.newBuilder().setDimension(target.wire()).setAll(chunks == null);
        if (chunks != null)
            chunks.forEach(pos -> request.addChunksBuilder().setX(pos.x()).setZ(pos.z()));
        return link
                .call(
                        "load the entities of " + target,
                        () -> ImmutableList.copyOf(streaming().loadEntities(request.build())))
                .stream()
                .flatMap(part -> part.getChunksList().stream())
                .map(chunk -> new Entities(
                        new ChunkPos(chunk.getX(), chunk.getZ()),
                        chunk.hasBytes() ? Fetched.payload(chunk.getBytes()) : null,
                        chunk.getProblem()))
                .toList();
    }

    /**
     * Lists a dimension.
     *
     * @throws RefusedException if it has more than {@code mostChunks} that are not void
     */
    public Manifest manifest(Target target, int mostChunks) {
        return link.call("list the chunks of " + target, () -> {
            ManifestPart.Builder all = ManifestPart.newBuilder();
            // Leaving the context ends the stream, also if it is left half read.
            try (var context = Context.current().withCancellation()) {
                context.run(() -> {
                    for (var stream = streaming().getManifest(target.wire()); stream.hasNext(); ) {
                        ManifestPart part = stream.next();
                        int rollbacks = Math.max(all.getRollbacks(), part.getRollbacks());
                        all.mergeFrom(part).setRollbacks(rollbacks);
                        if (all.getChunksCount() > mostChunks)
                            throw new RefusedException(
                                    "The " + target + " is too large to keep: it has over " + mostChunks
                                            + " chunks that are not void",
                                    null);
                    }
                });
            }
            return new Manifest(
                    all.getChunksList().stream().map(MapCalls::listed).toList(),
                    all.getVoidRunsList().stream().map(MapCalls::row).toList(),
                    all.getEntitiesList().stream().map(MapCalls::listed).toList(),
                    all.getRollbacks());
        });
    }

    private static Listed listed(ManifestEntry entry) {
        return new Listed(
                new ChunkPos(entry.getX(), entry.getZ()),
                entry.getHash().asReadOnlyByteBuffer(),
                entry.getVersion(),
                entry.getLightHash());
    }

    private static Row row(VoidRun run) {
        return new Row(
                new ChunkPos(run.getX(), run.getZ()),
                run.getCount(),
                VoidChunk.decode(run.getVoidChunk().toByteArray()),
                run.getLightHash());
    }

    private MapServiceGrpc.MapServiceBlockingStub unary() {
        return streaming().withDeadlineAfter(Duration.ofSeconds(30));
    }

    private MapServiceGrpc.MapServiceBlockingStub streaming() {
        return MapServiceGrpc.newBlockingStub(link.channel()).withOption(LeaderChannel.ANY_COPY, true);
    }
}
