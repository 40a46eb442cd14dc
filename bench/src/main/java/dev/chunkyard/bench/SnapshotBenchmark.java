package dev.chunkyard.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.group.Group;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a snapshot of 100,352 chunks costs: in disk, and in the time that saves take meanwhile. The peer is the same
 * stretch of time with an ordinary checkpoint in the snapshot's place. Chunks are of the smallest size, one sector, which
 * is the worst case for the share of disk.
 */
public final class SnapshotBenchmark {
    private static final int REGIONS_WIDE = 14;
    private static final int REGIONS_DEEP = 7;
    private static final int SHARDS = 4;
    private static final int ROUNDS = 7;
    private static final Duration BETWEEN_SAVES = Duration.ofMillis(5);
    private static final Duration SETTLE = Duration.ofMillis(500);

    /** One stretch: the action, and then the checkpoint that copies the region files that it left shared. */
    private record Stretch(double actionMillis, double medianSaveMillis, double slowestSaveMillis) {}

    private final Group store;
    private final World world;
    private final Queue<Long> saveNanos = new ConcurrentLinkedQueue<>();
    private volatile boolean stopped;

    private SnapshotBenchmark(Group store, World world) {
        this.store = store;
        this.world = world;
    }

    public static void main(String[] args) throws IOException {
        Path data = Files.createTempDirectory("chunkyard-snapshot");
        try {
            generate(data.resolve("worlds/flat/region"));
            SimpleMeterRegistry registry = new SimpleMeterRegistry();
            try (Group store =
                            Group.open(new LocalDisk(), data, Settings.defaults(), InstantSource.system(), registry);
                    World world = store.catalogue().open("flat")) {
                Snapshots snapshots = store.snapshots();
                long before = diskBytes(data);
                snapshots.create(world, null, Snapshot.Cause.MANUAL);
                long more = diskBytes(data) - before;
                System.out.printf(
                        "A snapshot of %,d chunks adds %d KiB to %d MiB: %.4f%%%n",
                        REGIONS_WIDE * REGIONS_DEEP * RegionPos.SLOTS, more >> 10, before >> 20, 100.0 * more / before);
                new SnapshotBenchmark(store, world).underLoad(snapshots);
            }
        } finally {
            MoreFiles.deleteRecursively(data, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private void underLoad(Snapshots snapshots) throws IOException {
        List<Stretch> plain = new ArrayList<>(), snapshot = new ArrayList<>();
        List<CompletableFuture<Void>> shards = IntStream.range(0, SHARDS)
                .mapToObj(shard -> CompletableFuture.runAsync(() -> save(shard), Thread::startVirtualThread))
                .toList();
        try {
            for (int round = -1; round < ROUNDS; round++) {
                if (round == 0) List.of(plain, snapshot).forEach(List::clear);
                snapshot.add(stretch(() -> snapshots.create(world, null, Snapshot.Cause.MANUAL)));
                plain.add(stretch(store.checkpoints()::run));
            }
        } finally {
            stopped = true;
            shards.forEach(CompletableFuture::join);
        }
        System.out.printf(
                "%nMilliseconds, with %d shards saving. Median (least to most) of %d rounds%n", SHARDS, ROUNDS);
        print("snapshot", snapshot);
        print("checkpoint alone", plain);
    }

    private Stretch stretch(DiskAction action) throws IOException {
        Uninterruptibles.sleepUninterruptibly(SETTLE);
        saveNanos.clear();
        long start = System.nanoTime();
        action.run();
        long took = System.nanoTime() - start;
        Uninterruptibles.sleepUninterruptibly(SETTLE);
        store.checkpoints().run();
        Uninterruptibles.sleepUninterruptibly(SETTLE);
        List<Long> sorted = saveNanos.stream().sorted().toList();
        return new Stretch(took / 1e6, sorted.get(sorted.size() / 2) / 1e6, sorted.getLast() / 1e6);
    }

    /** Sets one block at a time, anywhere in the 16 by 16 chunks around a place where four regions meet. */
    private void save(int shard) {
        Workers.Account account = new Workers.Account();
        UUID connection = UUID.randomUUID();
        Random random = new Random(shard);
        BlockState planks = BlockState.parse("oak_planks");
        try {
            for (long sequence = 1; !stopped; sequence++) {
                ChunkPos pos = new ChunkPos(shard * 64 + 24 + random.nextInt(16), 24 + random.nextInt(16));
                ChunkEdit edit = ChunkEdit.builder()
                        .block(random.nextInt(Paletted.BLOCKS), BlockState.AIR, planks)
                        .build();
                Batch batch = new Batch(
                        new Batch.Id(connection, sequence, sequence, 0),
                        "bench",
                        BlockTable.dataVersion(),
                        List.of(Batch.Item.of(pos, edit)),
                        new byte[0],
                        0);
                long start = System.nanoTime();
                var _ = store.commits().save(account, world.dimension(""), batch);
                saveNanos.add(System.nanoTime() - start);
                Uninterruptibles.sleepUninterruptibly(BETWEEN_SAVES);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void generate(Path folder) throws IOException {
        ChunkData flat = Terrain.flat(new ChunkPos(0, 0));
        ChunkLight light =
                ReferenceLight.compute(Map.of(flat.pos(), flat), true).get(flat.pos());
        for (int region = 0; region < REGIONS_WIDE * REGIONS_DEEP; region++) {
            RegionPos at = new RegionPos(region % REGIONS_WIDE, region / REGIONS_WIDE);
            for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
                PlainAnvil.write(
                        folder,
                        at.chunk(slot),
                        ChunkEncoder.encode(ChunkData.of(at.chunk(slot), flat.minSection(), flat.sections()), light));
            }
            // So that the kernel is not still writing the world out while saves are timed.
            try (FileChannel file = FileChannel.open(folder.resolve(at.fileName()), StandardOpenOption.WRITE)) {
                file.force(true);
            }
        }
    }

    /** In whole blocks, with folders, and with each file once however many names it has. */
    private static long diskBytes(Path folder) throws IOException {
        long block = Files.getFileStore(folder).getBlockSize();
        Map<Object, Long> sizes = new HashMap<>();
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.toList()) {
                BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
                sizes.put(Objects.requireNonNullElse(file.fileKey(), path), Math.ceilDiv(file.size(), block) * block);
            }
        }
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    private static void print(String action, List<Stretch> rounds) {
        print(action, rounds, Stretch::actionMillis);
        print("  median save", rounds, Stretch::medianSaveMillis);
        print("  slowest save", rounds, Stretch::slowestSaveMillis);
    }

    private static void print(String label, List<Stretch> rounds, ToDoubleFunction<Stretch> figure) {
        double[] values = rounds.stream().mapToDouble(figure).sorted().toArray();
        System.out.printf("  %-18s %.1f (%.1f to %.1f)%n", label, values[ROUNDS / 2], values[0], values[ROUNDS - 1]);
    }
}
