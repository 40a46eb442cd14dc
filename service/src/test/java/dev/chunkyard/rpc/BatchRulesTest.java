package dev.chunkyard.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.CreateDimensionRequest;
import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.LoadResponse;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.RelightRequest;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.v1.WorldInfo;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Names;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import net.kyori.adventure.nbt.StringBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How a batch is judged, and what a watch and GetWorld say of it, over real gRPC. */
class BatchRulesTest {
    private static final DimensionName OVERWORLD = named("");
    private static final BlockState STONE = BlockState.parse("stone");
    private static final BlockState DIRT = BlockState.parse("dirt");

    @TempDir
    Path data;

    private TestServer test;
    private ChunkServiceGrpc.ChunkServiceBlockingStub chunks;
    private WorldServiceGrpc.WorldServiceBlockingStub worlds;
    private final AtomicLong sequence = new AtomicLong();

    @BeforeEach
    void start() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        connect();
    }

    private void connect() throws IOException {
        test = new TestServer(data);
        chunks = ChunkServiceGrpc.newBlockingStub(test.shard(null));
        worlds = WorldServiceGrpc.newBlockingStub(test.shard(null));
    }

    @AfterEach
    void stop() throws IOException {
        test.close();
    }

    @Test
    void aChangeThatDidNotStartFromTheStoredValueIsRefusedWhateverItsResult() {
        assertThat(save(set(0, BlockState.AIR, STONE), tag(null, "1")))
                .allMatch(saved -> saved.getRefused().isEmpty());
        List<SavedChunk> again = save(set(0, BlockState.AIR, STONE), tag(null, "1"));
        assertThat(refused(again.get(0))).containsExactly(STONE, STONE);
        assertThat(EditCodec.decode(again.get(1).getRefused().toByteArray()).tags())
                .containsKey("n");
    }

    @Test
    void aRivalsEditMarksItsCellEvenIfTheValueIsTheStoredOne() {
        save(withOrigin(ChunkChange.newBuilder().setX(9)));
        assertThat(save(withOrigin(set(9, DIRT, BlockState.AIR)))
                        .getFirst()
                        .getRefused()
                        .isEmpty())
                .isTrue();
        assertThat(refused(save(withOrigin(set(9, DIRT, BlockState.AIR))).getFirst()))
                .hasSize(2);
    }

    @Test
    void aChunkMayComeAgainAndEachChangeHasItsVersionAcrossARestart() throws IOException {
        List<SavedChunk> saved = save(
                withOrigin(set(9, BlockState.AIR, STONE)),
                tag(null, "1"),
                withOrigin(set(9, STONE, DIRT)),
                tag("1", "2"),
                withOrigin(set(9, STONE, BlockState.AIR)));
        assertThat(saved).allMatch(each -> each.getOutcome() == SavedChunk.Outcome.MERGED && !each.getExisted());
        assertThat(saved.get(2).getVersion()).isGreaterThan(saved.get(0).getVersion());
        assertThat(refused(saved.get(4))).containsExactly(BlockState.AIR, DIRT);
        test.close();
        connect();
        assertThat(save(set(9, DIRT, STONE), tag("2", "3")))
                .allMatch(each -> each.getRefused().isEmpty());
    }

    @Test
    void aGroupIsStoredWholeOrRefusedWhole() {
        List<SavedChunk> saved = save(
                set(0, BlockState.AIR, DIRT),
                set(0, DIRT, STONE).setGroup(1),
                set(0, STONE, BlockState.AIR).setGroup(1),
                tag(null, "1").setGroup(1),
                withOrigin(set(9, BlockState.AIR, STONE)).setGroup(1),
                set(1, DIRT, STONE).setGroup(1),
                set(0, DIRT, STONE).setGroup(2),
                tag(null, "2").setGroup(2));
        assertThat(saved.subList(1, 6))
                .allMatch(each -> each.getOutcome() == SavedChunk.Outcome.ABORTED
                        && !each.getRefused().isEmpty());
        assertThat(refused(saved.get(2))).containsExactly(BlockState.AIR, DIRT);
        assertThat(saved.subList(6, 8))
                .allMatch(each -> each.getOutcome() == SavedChunk.Outcome.MERGED
                        && each.getRefused().isEmpty());
        assertThat(load(9).getChunk().getOutcome()).isEqualTo(LoadedChunk.Outcome.ABSENT);
    }

    @Test
    void aChangeThatFailsItsGroupKeepsItsOwnOutcome() {
        List<SavedChunk> saved = save(
                set(0, BlockState.AIR, DIRT).setGroup(7),
                set(9, BlockState.AIR, DIRT).setGroup(7),
                set(1, BlockState.AIR, DIRT).setFence(5).setGroup(7),
                ChunkChange.newBuilder().setEdit(ByteString.copyFromUtf8("?")).setGroup(7));
        assertThat(saved)
                .extracting(SavedChunk::getOutcome)
                .containsExactly(
                        SavedChunk.Outcome.ABORTED,
                        SavedChunk.Outcome.MISSING,
                        SavedChunk.Outcome.FENCED,
                        SavedChunk.Outcome.FAILED);
        assertThat(saved).extracting(SavedChunk::getInvalid).containsExactly(false, false, false, true);
    }

    @Test
    void aBarrierComesAfterAllThatWasDueThoughEditsNeverStop() throws Exception {
        BlockingQueue<WatchResponse> responses = new LinkedBlockingQueue<>();
        StreamObserver<WatchRequest> watch = ChunkServiceGrpc.newStub(test.shard(null))
                .watch(new StreamObserver<>() {
                    @Override
                    public void onNext(WatchResponse response) {
                        responses.add(response);
                    }

                    @Override
                    public void onError(Throwable failure) {}

                    @Override
                    public void onCompleted() {}
                });
        AtomicBoolean editing = new AtomicBoolean(true);
        Thread editor = Thread.startVirtualThread(() -> {
            while (editing.get()) save(set(0, BlockState.AIR, STONE), set(0, STONE, BlockState.AIR));
        });
        WatchRequest.Builder request =
                WatchRequest.newBuilder().setDimension(OVERWORLD).setBarrier(3);
        for (int x = 0; x < 600; x++) request.addAddBuilder().setX(x).setVersion(-1);
        watch.onNext(request.build());
        Set<Integer> told = new HashSet<>();
        try {
            WatchResponse response;
            do {
                response = responses.poll(60, TimeUnit.SECONDS);
                response.getUpdatesList().forEach(update -> told.add(update.getX()));
            } while (response.getBarrier() != 3);
        } finally {
            editing.set(false);
            editor.join();
            watch.onCompleted();
        }
        assertThat(told).hasSize(600);
    }

    @Test
    void aDimensionExistsOnceItIsCreatedOrSavedToAndNotForBeingAskedAbout() throws IOException {
        save(set(0, BlockState.AIR, STONE));
        for (int i = 0; i < 300; i++)
            assertThat(info(named("a:b" + i)).getDimensionsList()).containsExactly(Names.OVERWORLD);
        for (boolean sky : List.of(false, true))
            worlds.createDimension(CreateDimensionRequest.newBuilder()
                    .setDimension(named("a:b1"))
                    .setHasSky(sky)
                    .build());
        assertThat(info(named("a:b1")).getHasSky()).isFalse();
        worlds.createWorld(CreateWorldRequest.newBuilder()
                .setName("clone")
                .setTemplate("w")
                .build());
        test.close();
        connect();
        for (String world : List.of("w", "clone")) {
            WorldInfo info = info(named("a:b1").toBuilder()
                    .setWorld(WorldName.newBuilder().setName(world))
                    .build());
            assertThat(info.getDimensionsList()).containsExactly("a:b1", Names.OVERWORLD);
            assertThat(info.getHasSky()).isFalse();
        }
    }

    @Test
    void relightChangesTheRevision() {
        long before = info(OVERWORLD).getRevision();
        assertThat(info(OVERWORLD).getRevision()).isEqualTo(before);
        worlds.relight(RelightRequest.newBuilder().setDimension(OVERWORLD).build())
                .forEachRemaining(_ -> {});
        assertThat(info(OVERWORLD).getRevision()).isNotEqualTo(before);
    }

    private WorldInfo info(DimensionName dimension) {
        return worlds.getWorld(
                GetWorldRequest.newBuilder().setDimension(dimension).build());
    }

    private LoadResponse load(int x) {
        return chunks.load(LoadRequest.newBuilder()
                .setDimension(OVERWORLD)
                .setChunk(ChunkCoordinates.newBuilder().setX(x))
                .build());
    }

    @CanIgnoreReturnValue
    private List<SavedChunk> save(ChunkChange.Builder... changes) {
        BatchSaveRequest.Builder request = BatchSaveRequest.newBuilder()
                .setDimension(OVERWORLD)
                .setId(SaveId.newBuilder().setSequence(sequence.incrementAndGet()));
        for (ChunkChange.Builder change : changes) request.addChunks(change);
        return chunks.batchSave(request.build()).getChunksList();
    }

    private static DimensionName named(String dimension) {
        return DimensionName.newBuilder()
                .setWorld(WorldName.newBuilder().setName("w"))
                .setDimension(dimension)
                .build();
    }

    private static ChunkChange.Builder set(int x, BlockState before, BlockState after) {
        return change(ChunkEdit.builder().block(Cells.block(1, 1, 1), before, after))
                .setX(x);
    }

    private static ChunkChange.Builder tag(String before, String after) {
        return change(ChunkEdit.builder()
                        .tag(
                                "n",
                                before == null ? null : Nbt.of(StringBinaryTag.stringBinaryTag(before)),
                                Nbt.of(StringBinaryTag.stringBinaryTag(after))))
                .setOfWorldTags(true);
    }

    private static ChunkChange.Builder change(ChunkEdit.Builder edit) {
        return ChunkChange.newBuilder().setEdit(ByteString.copyFrom(EditCodec.encode(edit.build())));
    }

    private static ChunkChange.Builder withOrigin(ChunkChange.Builder change) {
        Payload origin = ChunkEncoder.encodeBare(Terrain.flat(new ChunkPos(change.getX(), 0)));
        return change.setGenerated(true)
                .setOrigin(ChunkBytes.newBuilder()
                        .setCompression(origin.compression().id())
                        .setData(ByteString.copyFrom(origin.bytes())));
    }

    /** The value that was sent and the one that is stored, for each refused block. */
    private static List<BlockState> refused(SavedChunk saved) {
        List<BlockState> values = new ArrayList<>();
        EditCodec.decode(saved.getRefused().toByteArray())
                .forEachBlock((_, sent, stored) -> values.addAll(List.of(sent, stored)));
        return values;
    }
}
