package dev.chunkyard.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.group.Group;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.schedule.Workers;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/** A real store on real files, with short ways to save and load. */
public final class TestStore implements Closeable {
    public final SimpleMeterRegistry registry = new SimpleMeterRegistry();
    public final Group store;

    private final Workers.Account account = new Workers.Account();
    private final UUID connection = UUID.randomUUID();
    private final AtomicLong sequence = new AtomicLong();

    public TestStore(Path data) throws IOException {
        this(new LocalDisk(), data, Settings.defaults());
    }

    public TestStore(Disk disk, Path data, Settings settings) throws IOException {
        this(disk, data, settings, InstantSource.system());
    }

    public TestStore(Disk disk, Path data, Settings settings, InstantSource clock) throws IOException {
        store = Group.open(disk, data, settings, clock, registry);
    }

    public Loaded load(String world, ChunkPos pos) throws IOException {
        try (World open = store.catalogue().open(world)) {
            return store.loads().load(account, open.dimension(""), List.of(pos)).getFirst();
        }
    }

    /** A chunk as a shard would decode it. */
    public Decoded.Finished chunk(String world, ChunkPos pos) throws IOException {
        Loaded loaded = load(world, pos);
        assertThat(loaded).isInstanceOf(Loaded.Found.class);
        try (World open = store.catalogue().open(world)) {
            return ChunkDecoder.finished(
                    ((Loaded.Found) loaded).payload(), pos, open.dimension("").hasSky());
        }
    }

    public SaveResult save(String world, Batch.Item... items) throws IOException {
        try (World open = store.catalogue().open(world)) {
            var id = new Batch.Id(connection, sequence.incrementAndGet(), 0, 0);
            return store.commits()
                    .save(
                            account,
                            open.dimension(""),
                            new Batch(id, "test", BlockTable.dataVersion(), List.of(items), new byte[0], 0));
        }
    }

    /** Sets one block, starting from what is stored there. */
    public SaveResult.Part set(String world, int x, int y, int z, String block) throws IOException {
        ChunkPos pos = new ChunkPos(x >> 4, z >> 4);
        int cell = Cells.block(x, y, z);
        ChunkData stored = chunk(world, pos).chunk();
        ChunkEdit edit = ChunkEdit.builder()
                .block(
                        cell,
                        stored.block(cell),
                        BlockState.parse(block),
                        stored.entities().get(cell),
                        null)
                .build();
        return save(world, Batch.Item.of(pos, edit)).chunks().getFirst();
    }

    /** The request that stores a new chunk. */
    public static Batch.Item creating(ChunkData chunk) {
        return new Batch.Item(chunk.pos(), new byte[0], ChunkEncoder.encodeBare(chunk), true, 0, 0);
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
