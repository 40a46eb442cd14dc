package dev.chunkyard.cli;

import com.google.protobuf.ByteString;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.v1.WorldName;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** One connection of {@code chunkyard bench}. It writes a share of the scratch world of its own, and reads all of it. */
final class BenchShard implements AutoCloseable {
    private static final int BATCH = 64;
    private static final int MIN_SECTION = -4, GROUND_SECTION = 4, END_SECTION = 20;
    private static final int LAMP_CELL = Cells.block(8, 72, 8);
    private static final BlockState LAMP = BlockState.parse("glowstone");
    private static final List<SectionData> TERRAIN = terrain();
    private static final long CALL_SECONDS = 60;
    private static final long BACKOFF_NANOS = 50_000_000;

    private final ManagedChannel channel;
    private final DimensionName dimension;
    private final int chunks;
    private final int side;
    private final int first;
    private final int end;
    private final SplittableRandom random;
    private final BitSet lamps = new BitSet();
    private int unsaved;
    private long sequence;

    BenchShard(ManagedChannel channel, WorldName world, int number, int shards, int chunks) {
        this.channel = channel;
        this.chunks = chunks;
        dimension = DimensionName.newBuilder().setWorld(world).build();
        side = (int) Math.ceil(Math.sqrt(chunks));
        first = (int) ((long) chunks * number / shards);
        end = (int) (chunks * (number + 1L) / shards);
        unsaved = first;
        random = new SplittableRandom(number);
    }

    /** Saves the next chunks of its share, and returns how many. */
    int saveNew() {
        List<ChunkChange> changes = new ArrayList<>();
        for (; unsaved < end && changes.size() < BATCH; unsaved++) {
            Payload origin = ChunkEncoder.encodeBare(ChunkData.of(pos(unsaved), MIN_SECTION, TERRAIN));
            changes.add(change(unsaved)
                    .setOrigin(ChunkBytes.newBuilder()
                            .setCompression(origin.compression().id())
                            .setData(ByteString.copyFrom(origin.bytes())))
                    .build());
        }
        return changes.isEmpty() ? 0 : save(changes);
    }

    /** Places or removes a lamp, which changes the light of nine chunks. */
    int saveBlock() {
        int index = random.nextInt(first, end);
        boolean lit = lamps.get(index - first);
        lamps.flip(index - first);
        ChunkEdit edit = ChunkEdit.builder()
                .block(LAMP_CELL, lit ? LAMP : BlockState.AIR, lit ? BlockState.AIR : LAMP)
                .build();
        return save(List.of(change(index)
                .setEdit(ByteString.copyFrom(EditCodec.encode(edit)))
                .build()));
    }

    int load(int count) {
        BatchLoadRequest.Builder request = BatchLoadRequest.newBuilder().setDimension(dimension);
        for (int i = 0, start = random.nextInt(chunks); i < count; i++) {
            ChunkPos pos = pos((start + i) % chunks);
            request.addChunksBuilder().setX(pos.x()).setZ(pos.z());
        }
        List<LoadedChunk> loaded = stub().batchLoad(request.build()).getChunksList();
        for (LoadedChunk chunk : loaded) {
            if (chunk.getOutcome() != LoadedChunk.Outcome.FOUND)
                throw wrong("load", chunk.getOutcome(), chunk.getProblem());
        }
        return loaded.size();
    }

    private int save(List<ChunkChange> changes) {
        sequence++;
        BatchSaveRequest request = BatchSaveRequest.newBuilder()
                .setDimension(dimension)
                .setId(SaveId.newBuilder().setSequence(sequence).setOldestUnanswered(sequence))
                .setDataVersion(BlockTable.dataVersion())
                .addAllChunks(changes)
                .build();
        for (SavedChunk chunk : sendWhenThereIsRoom(request).getChunksList()) {
            if (chunk.getOutcome() != SavedChunk.Outcome.MERGED)
                throw wrong("save", chunk.getOutcome(), chunk.getProblem());
        }
        return changes.size();
    }

    /** Back-pressure is part of what is measured, so it counts as the call's time. */
    private SaveResponse sendWhenThereIsRoom(BatchSaveRequest request) {
        var stub = stub();
        while (true) {
            try {
                return stub.batchSave(request);
            } catch (StatusRuntimeException e) {
                if (e.getStatus().getCode() != Status.Code.RESOURCE_EXHAUSTED) throw e;
                LockSupport.parkNanos(BACKOFF_NANOS);
            }
        }
    }

    private ChunkServiceGrpc.ChunkServiceBlockingStub stub() {
        return ChunkServiceGrpc.newBlockingStub(channel).withDeadlineAfter(CALL_SECONDS, TimeUnit.SECONDS);
    }

    private ChunkChange.Builder change(int index) {
        return ChunkChange.newBuilder().setX(pos(index).x()).setZ(pos(index).z());
    }

    private ChunkPos pos(int index) {
        return new ChunkPos(index % side, index / side);
    }

    private static Failure wrong(String call, Enum<?> outcome, String problem) {
        return new Failure(Exit.FAILED, "the server answered a " + call + " with " + outcome + " " + problem);
    }

    /** Stone with specks of ore and air, enough of them that a chunk compresses as one of the game's does. */
    private static List<SectionData> terrain() {
        List<BlockState> blocks = Stream.of("stone", "granite", "gravel", "coal_ore", "iron_ore", "cave_air")
                .map(BlockState::parse)
                .toList();
        SplittableRandom random = new SplittableRandom(0);
        List<SectionData> sections = new ArrayList<>(Collections.nCopies(END_SECTION - MIN_SECTION, SectionData.EMPTY));
        for (int y = MIN_SECTION; y < GROUND_SECTION; y++) {
            short[] indices = new short[Paletted.BLOCKS];
            for (int cell = 0; cell < indices.length; cell++)
                indices[cell] = (short) (random.nextInt(8) == 0 ? random.nextInt(blocks.size()) : 0);
            sections.set(y - MIN_SECTION, new SectionData(Paletted.pack(blocks, indices), SectionData.EMPTY.biomes()));
        }
        return sections;
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
