package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.transport.WorldNames;
import dev.chunkyard.v1.CreateDimensionRequest;
import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.RenameWorldRequest;
import dev.chunkyard.v1.WorldInfo;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The calls on whole worlds. */
public final class WorldCalls {
    /**
     * A world as it is now.
     *
     * @param revision while this stays the same, so does the world
     * @param tags empty unless they were asked for
     */
    public record Description(Target target, List<String> dimensions, long revision, Map<String, Nbt> tags) {}

    /** An older server would ignore what makes edits atomic, and what names a snapshot. */
    private static final int PROTOCOL_REVISION = 2;

    private static final Duration GLANCE = Duration.ofSeconds(2);

    private final Link link;

    public WorldCalls(Link link) {
        this.link = link;
    }

    public Description describe(Target target, boolean withTags) {
        return link.call("open world '" + target.world() + "'", () -> ask(link.worlds(), target, withTags));
    }

    /** As {@link #describe}, for a caller that can do without. Null if the server is away. */
    public @Nullable Description glanceAt(Target target) {
        return link.callOnce(
                "open world '" + target.world() + "'",
                () -> ask(link.worlds().withDeadlineAfter(GLANCE), target, false));
    }

    public HistoryCall history(Target target) {
        return new HistoryCall(link, target);
    }

    public void create(String name, String template, String snapshot) {
        var request = CreateWorldRequest.newBuilder()
                .setName(name)
                .setTemplate(template)
                .setTemplateSnapshot(snapshot)
                .build();
        link.call("create world '" + name + "'", () -> link.worlds().createWorld(request));
    }

    public void createDimension(Target target, boolean hasSky) {
        var request = CreateDimensionRequest.newBuilder()
                .setDimension(target.wire())
                .setHasSky(hasSky)
                .build();
        link.call("create " + target, () -> link.worlds().createDimension(request));
    }

    public void rename(Target target, String newName) {
        var request = RenameWorldRequest.newBuilder()
                .setWorld(target.wire().getWorld())
                .setNewName(newName)
                .build();
        link.callUntilGone("rename " + target, () -> link.worlds().renameWorld(request));
    }

    public void delete(Target target) {
        link.callUntilGone(
                "delete " + target,
                () -> link.worlds().deleteWorld(target.wire().getWorld()));
    }

    /** Fetched a page at a time, as they are read. */
    public Stream<String> names(String prefix) {
        return WorldNames.after(
                "",
                (slot, after) -> link.call(
                        "list the worlds",
                        () -> link.channel()
                                .atSlot(
                                        slot,
                                        group -> WorldServiceGrpc.newBlockingStub(group)
                                                .withDeadlineAfter(Link.ATTEMPT_SECONDS, TimeUnit.SECONDS)
                                                .listWorlds(ListWorldsRequest.newBuilder()
                                                        .setPrefix(prefix)
                                                        .setAfter(after)
                                                        .build()))));
    }

    private static Description ask(WorldServiceGrpc.WorldServiceBlockingStub stub, Target target, boolean withTags) {
        WorldInfo info = stub.getWorld(GetWorldRequest.newBuilder()
                .setDimension(target.wire())
                .setDataVersion(MinestomVersion.dataVersion())
                .setWithTags(withTags)
                .build());
        if (info.getProtocolRevision() < PROTOCOL_REVISION) {
            throw Status.FAILED_PRECONDITION
                    .withDescription("the server is older than this client; upgrade the server first")
                    .asRuntimeException();
        }
        return new Description(
                new Target(
                        info.getWorld().getName(),
                        info.getWorld().getId(),
                        target.snapshot(),
                        target.dimension(),
                        info.getHasSky()),
                info.getDimensionsList(),
                info.getRevision(),
                withTags ? TagFile.decode(info.getTags().toByteArray()) : Map.of());
    }
}
