package dev.chunkyard.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.SavedChunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/** The baseline of one instance's tags, which are the world's. They are saved, merged and adopted like a chunk's. */
final class InstanceTags {
    private record Flight(SaveChannel.Request request, ChunkEdit edit, CompoundBinaryTag sent) {}

    private final LocalShard shard;
    private final Target target;
    /** Held across calls to the server, so never taken on a tick. */
    private final ReentrantLock lock = new ReentrantLock();

    private Map<String, Nbt> stored = Map.of();
    private CompoundBinaryTag seen = CompoundBinaryTag.empty();
    private @Nullable Flight flight;

    InstanceTags(LocalShard shard, Target target) {
        this.shard = shard;
        this.target = target;
    }

    /** Takes in the stored tags, sparing those with unsaved changes. Returns whether it spared any. */
    @CanIgnoreReturnValue
    boolean refresh(TagHandler handler) {
        lock.lock();
        try {
            if (flight != null) return true;
            Map<String, Nbt> latest = TagFile.decode(
                    Target.describe(shard.link(), target.name(), true).getTags().toByteArray());
            if (seen.isEmpty() && stored.isEmpty() && handler.asCompound().isEmpty()) {
                stored = latest;
                seen = Tags.compound(latest);
                if (!seen.isEmpty()) handler.updateContent(seen);
                return false;
            }
            return adopt(handler, Change.between(stored, latest));
        } finally {
            lock.unlock();
        }
    }

    /** Saves what changed. What was refused is reported before the next save can begin. */
    void save(TagHandler handler, Save.Listener listener) {
        lock.lock();
        try {
            if (flight != null) settle(handler, flight, listener);
            CompoundBinaryTag live = handler.asCompound();
            ChunkEdit.Builder changes = ChunkEdit.builder();
            Tags.diff(Tags.changedKeys(seen, live), stored, live, changes);
            ChunkEdit edit = changes.build();
            if (edit.isEmpty()) {
                seen = live;
                return;
            }
            flight = new Flight(shard.saves().newRequest(target), edit, live);
            flight.request()
                    .fill(BatchSaveRequest.newBuilder()
                            .setWorldTags(ByteString.copyFrom(EditCodec.encode(edit)))
                            .setWorldFence(shard.claims().worldFence(target)));
            settle(handler, flight, listener);
        } catch (FormatException e) {
            throw new RefusedException("The tags of " + target + " cannot be saved: " + e.getMessage(), e);
        } finally {
            lock.unlock();
        }
    }

    private void settle(TagHandler handler, Flight sent, Save.Listener listener) {
        SavedChunk answer;
        try {
            answer = sent.request().resolve().getWorldTags();
            flight = null;
        } finally {
            if (sent.request().isRefused()) flight = null;
        }
        if (answer.getOutcome() == SavedChunk.Outcome.FAILED) throw new RefusedException(answer.getProblem(), null);
        stored = Change.apply(stored, sent.edit().tags());
        seen = sent.sent();
        if (answer.getRefused().isEmpty()) return;
        Map<String, Change<Nbt>> refused =
                EditCodec.decode(answer.getRefused().toByteArray()).tags();
        List<Conflict> conflicts = new ArrayList<>();
        refused.forEach((key, change) -> conflicts.add(new Conflict.OfInstanceTag(
                Conflicts.reason(answer.getOutcome()), key, Tags.parse(change.before()), Tags.parse(change.after()))));
        adopt(handler, refused);
        listener.refused(conflicts);
    }

    @CanIgnoreReturnValue
    private boolean adopt(TagHandler handler, Map<String, Change<Nbt>> changes) {
        Map<String, Change<Nbt>> adopted = new HashMap<>(changes);
        boolean spared = adopted.keySet().removeAll(Tags.changedKeys(seen, handler.asCompound()));
        adopted.forEach((key, change) -> seen = Tags.set(handler, seen, key, change.after()));
        stored = Change.apply(stored, adopted);
        return spared;
    }
}
