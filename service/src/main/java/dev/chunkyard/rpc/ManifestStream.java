package dev.chunkyard.rpc;

import com.google.protobuf.ByteString;
import dev.chunkyard.command.Fields;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.EntityFiles;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.v1.ManifestEntry;
import dev.chunkyard.v1.ManifestPart;
import dev.chunkyard.v1.VoidRun;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/** Sends the manifest of one dimension, a region in a message. */
final class ManifestStream {
    private static final int STEP_CHUNKS = 64;
    private static final Comparator<ChunkPos> IN_ROWS =
            Comparator.comparingInt(ChunkPos::z).thenComparingInt(ChunkPos::x);

    private final Dimension dimension;
    private final Outbox<ManifestPart> out;

    ManifestStream(Dimension dimension, Outbox<ManifestPart> out) {
        this.dimension = dimension;
        this.out = out;
    }

    void sendChunks(Loads loads, Workers.Account account) throws IOException {
        for (RegionPos region : loads.regions(dimension, Box.EVERYWHERE)) {
            ManifestPart.Builder part = begin();
            List<ChunkPos> chunks = loads.slots(dimension, region, Box.EVERYWHERE).stream()
                    .sorted(IN_ROWS)
                    .toList();
            for (int done = 0; done < chunks.size(); ) {
                List<ChunkPos> step = chunks.subList(done, Math.min(chunks.size(), done + STEP_CHUNKS));
                for (Loaded loaded : loads.load(account, dimension, step)) add(part, chunks.get(done++), loaded);
            }
            send(part);
        }
    }

    void sendEntities(EntityFiles files) throws IOException {
        for (RegionPos region : files.regions()) {
            ManifestPart.Builder part = begin();
            for (ChunkPos pos : files.chunks(region)) {
                ManifestEntry.Builder entry = at(pos);
                if (files.read(pos).bytes() instanceof Payload payload) entry.setHash(hash(payload));
                part.addEntities(entry);
            }
            send(part);
        }
    }

    private void add(ManifestPart.Builder part, ChunkPos pos, Loaded loaded) throws IOException {
        switch (loaded) {
            case Loaded.Found found -> {
                long lightHash = dimension.world().salted(found.lightHash());
                if (found.asVoid() != null)
                    addVoid(part, pos, Fields.of(found.asVoid().encode()), lightHash);
                else
                    part.addChunks(at(pos).setHash(hash(found.payload()))
                            .setVersion(found.version())
                            .setLightHash(lightHash));
            }
            case Loaded.Unusable _ -> part.addChunks(at(pos));
            case Loaded.Unavailable(String cause) ->
                throw new IOException(dimension.describe(pos) + " cannot be read: " + cause);
            case Loaded.Absent _ -> {}
        }
    }

    private static void addVoid(ManifestPart.Builder part, ChunkPos pos, ByteString bytes, long lightHash) {
        if (part.getVoidRunsCount() > 0) {
            VoidRun.Builder last = part.getVoidRunsBuilder(part.getVoidRunsCount() - 1);
            if (last.getZ() == pos.z()
                    && last.getX() + last.getCount() == pos.x()
                    && last.getVoidChunk().equals(bytes)) {
                last.setCount(last.getCount() + 1);
                return;
            }
        }
        part.addVoidRunsBuilder()
                .setX(pos.x())
                .setZ(pos.z())
                .setCount(1)
                .setVoidChunk(bytes)
                .setLightHash(lightHash);
    }

    private ManifestPart.Builder begin() {
        return ManifestPart.newBuilder().setRollbacks(dimension.world().rollbacks());
    }

    private void send(ManifestPart.Builder part) {
        dimension.world().checkPresent();
        out.send(part.build());
    }

    private static ManifestEntry.Builder at(ChunkPos pos) {
        return ManifestEntry.newBuilder().setX(pos.x()).setZ(pos.z());
    }

    private static ByteString hash(Payload payload) {
        return Fields.of(ContentHash.of(payload.bytes()));
    }
}
