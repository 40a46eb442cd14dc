package dev.chunkyard.client;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.v1.BatchLoadResponse;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.WorldInfo;
import io.grpc.Context;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The templates that a shard has fetched, each kept until the world of that name changes. */
final class Templates {
    private static final int KEPT = 64;
    private static final long TEMPLATE_BYTES = 512L << 20;
    private static final int ATTEMPTS = 5;

    private static final class Slot {
        final ReentrantLock fetching = new ReentrantLock();

        @Nullable
        Template template;
    }

    private final Link link;

    @GuardedBy("this")
    private final LinkedHashMap<DimensionName, Slot> slots = new LinkedHashMap<>(16, 0.75f, true);

    Templates(Link link) {
        this.link = link;
    }

    /** The world that has the target's name now, as it is now. */
    Template current(Target target) {
        DimensionName name = target.name().toBuilder()
                .setWorld(target.name().getWorld().toBuilder().clearId())
                .build();
        long revision = Target.describe(link, name, false).getRevision();
        Slot slot = slot(name);
        slot.fetching.lock();
        try {
            if (slot.template == null || slot.template.revision() != revision) slot.template = fetchUnchanged(name);
            return slot.template;
        } finally {
            slot.fetching.unlock();
        }
    }

    private synchronized Slot slot(DimensionName name) {
        if (slots.size() > KEPT) slots.pollFirstEntry();
        return slots.computeIfAbsent(name, _ -> new Slot());
    }

    /** Fetches again if the world changes meanwhile, so that no game gets half of an edit. */
    private Template fetchUnchanged(DimensionName name) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            WorldInfo info = Target.describe(link, name, true);
            Target target = Target.of(info, name.getDimension());
            Map<ChunkPos, Fetched> chunks = link.call("fetch " + target, () -> stream(target));
            if (Target.describe(link, name, false).getRevision() == info.getRevision()) {
                return new Template(
                        target,
                        info.getRevision(),
                        chunks,
                        Tags.compound(TagFile.decode(info.getTags().toByteArray())),
                        new Biomes());
            }
        }
        throw new UnavailableException(
                "World '" + name.getWorld().getName()
                        + "' kept changing while it was fetched as a template; use a clone of it that nobody edits",
                null);
    }

    private Map<ChunkPos, Fetched> stream(Target target) {
        Map<ChunkPos, Fetched> chunks = new HashMap<>();
        // Leaving the context ends the stream, also if it is left half read.
        try (var context = Context.current().withCancellation()) {
            context.run(() -> {
                long bytes = 0;
                for (var batches =
                                ChunkServiceGrpc.newBlockingStub(link.channel()).loadAll(target.name());
                        batches.hasNext(); ) {
                    BatchLoadResponse batch = batches.next();
                    bytes += batch.getSerializedSize();
                    if (bytes > TEMPLATE_BYTES)
                        throw new RefusedException(
                                "The template " + target + " is over the limit of " + (TEMPLATE_BYTES >> 20) + " MiB",
                                null);
                    for (LoadedChunk chunk : batch.getChunksList()) {
                        Fetched fetched = Fetched.of(chunk, 0);
                        if (fetched.payload() != null) chunks.put(fetched.pos(), fetched);
                    }
                }
            });
        }
        return chunks;
    }
}
