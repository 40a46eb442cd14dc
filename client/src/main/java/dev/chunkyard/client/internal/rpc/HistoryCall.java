package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.client.HistoryPage;
import dev.chunkyard.format.Box;
import dev.chunkyard.v1.ActorInfo;
import dev.chunkyard.v1.BlockChangeInfo;
import dev.chunkyard.v1.ListChangesRequest;
import dev.chunkyard.v1.ListChangesResponse;
import java.time.Instant;
import java.util.UUID;
import net.minestom.server.coordinate.BlockVec;

/** A query of the history, ready to be sent. Immutable. */
public final class HistoryCall {
    private final Link link;
    private final Target target;
    private final ListChangesRequest request;

    HistoryCall(Link link, Target target) {
        this(
                link,
                target,
                ListChangesRequest.newBuilder().setDimension(target.wire()).build());
    }

    private HistoryCall(Link link, Target target, ListChangesRequest request) {
        this.link = link;
        this.target = target;
        this.request = request;
    }

    public HistoryCall within(Box box) {
        return with(request.toBuilder().setArea(ClaimCalls.wire(box)));
    }

    public HistoryCall by(String actor) {
        return with(request.toBuilder().setActor(actor));
    }

    public HistoryCall of(String block) {
        return with(request.toBuilder().setBlock(block));
    }

    public HistoryCall since(Instant time) {
        return with(request.toBuilder().setSinceMillis(time.toEpochMilli()));
    }

    public HistoryCall until(Instant time) {
        return with(request.toBuilder().setUntilMillis(time.toEpochMilli()));
    }

    public HistoryCall after(String next) {
        return with(request.toBuilder().setAfter(next));
    }

    public HistoryCall withSummary() {
        return with(request.toBuilder().setSummary(true));
    }

    /** Asks again while the server stops short of a full page. */
    public HistoryPage fetch(int limit) {
        ListChangesRequest.Builder next = request.toBuilder();
        ListChangesResponse.Builder all = ListChangesResponse.newBuilder();
        do {
            ListChangesRequest asked =
                    next.setLimit(limit - all.getChangesCount()).build();
            ListChangesResponse page = link.call(
                    "read the history of " + target, () -> link.history().listChanges(asked));
            all.mergeFrom(page).setNext(page.getNext());
            next.setAfter(page.getNext()).setSummary(false);
        } while (!all.getNext().isEmpty() && all.getChangesCount() < limit);
        return new HistoryPage(
                all.getChangesList().stream().map(HistoryCall::change).toList(),
                all.getNext().isEmpty() ? null : all.getNext(),
                all.hasCompleteSinceMillis() ? Instant.ofEpochMilli(all.getCompleteSinceMillis()) : null,
                all.getSummaryList().stream()
                        .map(share -> new HistoryPage.Share(
                                actor(share.getActor()), share.getPlaced(), share.getBroken(), share.getAltered()))
                        .toList(),
                all.getSummaryIsPartial());
    }

    private HistoryCall with(ListChangesRequest.Builder narrower) {
        return new HistoryCall(link, target, narrower.build());
    }

    private static HistoryPage.Change change(BlockChangeInfo change) {
        return new HistoryPage.Change(
                Instant.ofEpochMilli(change.getMillis()),
                actor(change.getActor()),
                new BlockVec(change.getX(), change.getY(), change.getZ()),
                change.getBefore(),
                change.getAfter(),
                change.getDataBefore(),
                change.getDataAfter());
    }

    private static HistoryPage.Actor actor(ActorInfo actor) {
        return new HistoryPage.Actor(
                actor.getKind() == ActorInfo.Kind.UNRECOGNIZED
                        ? HistoryPage.Actor.Kind.LABEL
                        : HistoryPage.Actor.Kind.valueOf(actor.getKind().name()),
                actor.getName(),
                actor.getUuid().isEmpty() ? null : UUID.fromString(actor.getUuid()));
    }
}
