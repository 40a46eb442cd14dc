package dev.chunkyard.rpc;

import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.history.BlockChange;
import dev.chunkyard.history.History;
import dev.chunkyard.history.HistoryQuery;
import dev.chunkyard.survey.BlockQuery;
import dev.chunkyard.v1.ActorInfo;
import dev.chunkyard.v1.BlockChangeInfo;
import dev.chunkyard.v1.ForgetPlayerRequest;
import dev.chunkyard.v1.HistoryServiceGrpc;
import dev.chunkyard.v1.ListChangesRequest;
import dev.chunkyard.v1.ListChangesResponse;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reading the history, and forgetting a player. */
public final class HistoryRpc extends HistoryServiceGrpc.HistoryServiceImplBase {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    private final Catalogue catalogue;
    private final History history;

    public HistoryRpc(Catalogue catalogue, History history) {
        this.catalogue = catalogue;
        this.history = history;
    }

    @Override
    public void listChanges(ListChangesRequest request, StreamObserver<ListChangesResponse> response) {
        Calls.unary(response, caller -> {
            HistoryQuery query;
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.HISTORY)) {
                query = query(world, request);
            }
            if (Integer.toUnsignedLong(request.getLimit()) > MAX_LIMIT)
                throw Refusal.invalid("a page of history holds at most " + MAX_LIMIT + " changes");
            History.Page page = history.page(
                    query, request.getAfter(), request.getLimit() == 0 ? DEFAULT_LIMIT : request.getLimit());
            ListChangesResponse.Builder answer =
                    ListChangesResponse.newBuilder().setNext(page.next());
            for (BlockChange change : page.changes()) answer.addChanges(info(change));
            if (query.sinceMillis() < page.completeSinceMillis())
                answer.setCompleteSinceMillis(page.completeSinceMillis());
            if (!request.getSummary()) return answer.build();
            History.Summary summary = history.summary(query);
            for (History.Share share : summary.shares()) {
                answer.addSummaryBuilder()
                        .setActor(Wire.actor(share.actor()))
                        .setPlaced(share.placed())
                        .setBroken(share.broken())
                        .setAltered(share.altered());
            }
            return answer.setSummaryIsPartial(summary.partial()).build();
        });
    }

    @Override
    public void forgetPlayer(ForgetPlayerRequest request, StreamObserver<ActorInfo> response) {
        Calls.unary(response, caller -> {
            caller.require(Scope.ADMIN, "*");
            return Wire.actor(history.forget(request.getPlayer()));
        });
    }

    private static HistoryQuery query(World world, ListChangesRequest request) throws IOException {
        boolean everyDimension =
                !request.hasArea() && request.getDimension().getDimension().isEmpty();
        Predicate<BlockState> block =
                request.getBlock().isEmpty() ? _ -> true : BlockQuery.parse(request.getBlock())::matches;
        long since = Math.max(0, request.getSinceMillis());
        long until = request.hasUntilMillis() ? request.getUntilMillis() : Long.MAX_VALUE;
        if (request.hasSinceMillis() && until < request.getSinceMillis())
            throw Refusal.invalid("the time to search until is before the time to search since");
        return new HistoryQuery(
                world.ref(),
                everyDimension
                        ? null
                        : SurveyRpc.dimensions(world, world.dimensionKeys(), request.getDimension(), true)
                                .getFirst()
                                .key(),
                request.hasArea() ? Wire.box(request.getArea()) : Box.EVERYWHERE,
                request.getActor(),
                block,
                since,
                until);
    }

    private static BlockChangeInfo info(BlockChange change) throws IOException {
        return BlockChangeInfo.newBuilder()
                .setMillis(change.millis())
                .setActor(Wire.actor(change.actor()))
                .setDimension(change.dimension())
                .setX(change.x())
                .setY(change.y())
                .setZ(change.z())
                .setBefore(change.before().toString())
                .setAfter(change.after().toString())
                .setDataBefore(text(change.entity().before()))
                .setDataAfter(text(change.entity().after()))
                .build();
    }

    private static String text(@Nullable BlockEntity entity) throws IOException {
        return entity == null ? "" : Reports.text(entity.data());
    }
}
