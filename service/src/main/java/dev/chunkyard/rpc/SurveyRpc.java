package dev.chunkyard.rpc;

import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.load.Loads;
import dev.chunkyard.schedule.Background;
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
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Questions about what a world holds. */
public final class SurveyRpc extends SurveyServiceGrpc.SurveyServiceImplBase {
    private final Catalogue catalogue;
    private final Loads loads;
    private final Background background;

    public SurveyRpc(Catalogue catalogue, Loads loads, Background background) {
        this.catalogue = catalogue;
        this.loads = loads;
        this.background = background;
    }

    @Override
    public void inspectWorld(WorldName request, StreamObserver<InspectWorldResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request, Scope.READ)) {
                Survey survey = Survey.of(
                        loads,
                        background,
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
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.READ)) {
                Dimension dimension = named(world, world.dimensionKeys(), request.getDimension());
                ChunkPos pos =
                        Wire.pos(request.getChunk().getX(), request.getChunk().getZ());
                return switch (loads.peek(dimension, pos)) {
                    case Decoded.Finished finished -> Reports.chunk(finished);
                    case Decoded.Absent _ ->
                        throw Refusal.notFound(
                                dimension.describe(pos) + " is not stored, or the game never finished it");
                    case Decoded.Damaged cause ->
                        throw Status.DATA_LOSS
                                .withDescription(dimension.describe(pos) + " " + cause.explanation())
                                .asRuntimeException();
                    case Decoded.TooOld cause ->
                        throw Refusal.precondition(dimension.describe(pos) + " " + cause.explanation());
                };
            }
        });
    }

    @Override
    public void findBlocks(FindBlocksRequest request, StreamObserver<FindBlocksResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.READ)) {
                BlockSearch search = new BlockSearch(
                        loads,
                        background,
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
                                .setDamagedChunks(search.damagedChunks())
                                .setUnreadableChunks(search.unreadableChunks()))
                        .build());
            }
        });
    }

    /** The dimension that is named. If none is: the overworld for an area, and otherwise all of {@code keys}. */
    static List<Dimension> dimensions(World world, Set<String> keys, DimensionName named, boolean hasArea)
            throws IOException {
        if (hasArea || !named.getDimension().isEmpty()) return List.of(named(world, keys, named));
        List<Dimension> all = new ArrayList<>();
        for (String key : keys) all.add(world.dimension(key));
        return all;
    }

    /** Refuses a dimension that is neither vanilla, nor in the world's notes, nor among {@code keys}. */
    private static Dimension named(World world, Set<String> keys, DimensionName named) throws IOException {
        String key = Names.dimension(named.getDimension());
        SortedSet<String> known = new TreeSet<>(keys);
        known.addAll(Layout.CLASSIC.keySet());
        known.addAll(world.notes().sky().keySet());
        if (known.contains(key)) return world.dimension(key);
        throw Refusal.notFound(world + " has no dimension " + key + "; its dimensions are " + String.join(", ", known));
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
