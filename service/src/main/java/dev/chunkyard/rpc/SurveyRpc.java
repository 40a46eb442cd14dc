package dev.chunkyard.rpc;

import dev.chunkyard.access.Scope;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.survey.BlockQuery;
import dev.chunkyard.survey.BlockSearch;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.v1.ChunkReport;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.FindBlocksRequest;
import dev.chunkyard.v1.FindBlocksResponse;
import dev.chunkyard.v1.InspectChunkRequest;
import dev.chunkyard.v1.InspectWorldResponse;
import dev.chunkyard.v1.SurveyServiceGrpc;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Dimension;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.Store;
import dev.chunkyard.world.World;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Questions about what a world holds. */
public final class SurveyRpc extends SurveyServiceGrpc.SurveyServiceImplBase {
    private final Store store;

    public SurveyRpc(Store store) {
        this.store = store;
    }

    @Override
    public void inspectWorld(WorldName request, StreamObserver<InspectWorldResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(store.catalogue(), request, Scope.READ)) {
                Survey survey = Survey.of(
                        store,
                        world,
                        (stage, done, total) -> out.send(InspectWorldResponse.newBuilder()
                                .setProgress(Reports.progress(stage, done, total))
                                .build()));
                out.send(InspectWorldResponse.newBuilder()
                        .setReport(Reports.world(survey))
                        .build());
            }
        });
    }

    @Override
    public void inspectChunk(InspectChunkRequest request, StreamObserver<ChunkReport> response) {
        Calls.unary(response, caller -> {
            try (World world =
                    caller.open(store.catalogue(), request.getDimension().getWorld(), Scope.READ)) {
                Dimension dimension = world.dimension(request.getDimension().getDimension());
                ChunkPos pos =
                        Wire.pos(request.getChunk().getX(), request.getChunk().getZ());
                return switch (store.loads().peek(dimension, pos)) {
                    case Decoded.Finished finished -> Reports.chunk(finished);
                    case Decoded.Absent _ ->
                        throw new Refusal(
                                Refusal.Kind.NOT_FOUND,
                                dimension.describe(pos) + " is not stored, or the game never finished it");
                    case Decoded.Unusable cause ->
                        throw new Refusal(
                                Refusal.Kind.PRECONDITION, dimension.describe(pos) + " " + cause.explanation());
                };
            }
        });
    }

    @Override
    public void findBlocks(FindBlocksRequest request, StreamObserver<FindBlocksResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world =
                    caller.open(store.catalogue(), request.getDimension().getWorld(), Scope.READ)) {
                BlockSearch search = new BlockSearch(
                        store,
                        BlockQuery.parse(request.getBlock()),
                        request.hasArea() ? Wire.box(request.getArea()) : Box.EVERYWHERE,
                        request.getLimit() > 0 ? request.getLimit() : Long.MAX_VALUE,
                        found -> out.send(found(found)));
                search.run(
                        dimensions(world, world.dimensionKeys(), request.getDimension(), request.hasArea()),
                        (stage, done, total) -> out.send(FindBlocksResponse.newBuilder()
                                .setProgress(Reports.progress(stage, done, total))
                                .build()));
                out.send(FindBlocksResponse.newBuilder()
                        .setEnd(FindBlocksResponse.End.newBuilder()
                                .setMore(search.hasMore())
                                .setUnreadableChunks(search.unreadableChunks()))
                        .build());
            }
        });
    }

    /** The one of {@code keys} that is named. If none is: the overworld for an area, and otherwise all. */
    static List<Dimension> dimensions(World world, Set<String> keys, DimensionName named, boolean hasArea)
            throws IOException {
        if (hasArea || !named.getDimension().isEmpty()) {
            String key = Names.dimension(named.getDimension());
            if (keys.contains(key)) return List.of(world.dimension(key));
            throw new Refusal(
                    Refusal.Kind.NOT_FOUND,
                    world + " has no chunks in " + key
                            + (keys.isEmpty() ? "" : "; its dimensions are " + String.join(", ", keys)));
        }
        List<Dimension> all = new ArrayList<>();
        for (String key : keys) all.add(world.dimension(key));
        return all;
    }

    private static FindBlocksResponse found(List<BlockSearch.Found> blocks) {
        FindBlocksResponse.Builder answer = FindBlocksResponse.newBuilder();
        for (BlockSearch.Found found : blocks) {
            answer.addFoundBuilder()
                    .setDimension(found.dimension())
                    .setX(found.x())
                    .setY(found.y())
                    .setZ(found.z())
                    .setBlock(found.block().toString());
        }
        return answer.build();
    }
}
