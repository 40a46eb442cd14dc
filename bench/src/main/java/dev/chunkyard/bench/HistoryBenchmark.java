package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChunkWrite;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.Fields;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.group.Group;
import dev.chunkyard.history.History;
import dev.chunkyard.history.HistoryQuery;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.RollBackRequest;
import dev.chunkyard.v1.SnapshotServiceGrpc;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/** What history costs, and how fast it answers and undoes. */
final class HistoryBenchmark {
    private static final BlockState STONE = BlockState.parse("stone");
    private static final int ROUNDS = 4;
    private static final int PLAYERS = 200;
    private static final int QUERIES = 300;
    private static final int WARMING_QUERIES = 3000;
    private static final int PASTE_HEIGHT = 64;

    /** Players build in the chunks up to this far from the centre, and in four sections of each. */
    private static final int BUILT_RADIUS = 20;

    private HistoryBenchmark() {}

    /** A paste of 16 kinds of block at random, which is harder to compress than any building. The first round warms up. */
    static void undo(Path scratch, String[] args) throws IOException {
        int side = (int) Math.ceil(Math.sqrt(argument(args, 2_000_000) / (double) PASTE_HEIGHT));
        long blocks = (long) side * side * PASTE_HEIGHT;
        int radius = side / 32 + 2;
        Game.start();
        List<Block> kinds = Block.values().stream()
                .filter(block -> block.name().endsWith("_concrete"))
                .toList();
        Terrain.write(scratch.resolve("data/worlds/world"), radius, Terrain::flat);
        try (Server server = new Server(scratch.resolve("data"));
                Chunkyard yard = Chunkyard.connect(server.address())) {
            Samples pastes = new Samples();
            Samples undos = new Samples();
            Random random = new Random(1);
            for (int round = 0; round < ROUNDS; round++) {
                String label = "paste" + round;
                LiveInstance live = Game.load(yard.world("world").createInstance(), new ChunkPos(0, 0).around(radius));
                (round == 0 ? new Samples() : pastes).time(() -> {
                    live.editAs(label, () -> {
                        for (int i = 0; i < blocks; i++)
                            live.setBlock(
                                    i % side - side / 2,
                                    i / side / side,
                                    i / side % side - side / 2,
                                    kinds.get(random.nextInt(kinds.size())),
                                    false);
                    });
                    live.save().join();
                });
                Game.drop(live);
                server.flush("world");
                if (round == 0) {
                    // The gauge follows within a second of a query.
                    yard.world("world").history().newest(1).join();
                    Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(3));
                    System.out.printf(
                            "%.2f bytes a pasted block%n", server.metrics().sum("chunkyard_history_bytes") / blocks);
                }
                (round == 0 ? new Samples() : undos).time(() -> {
                    long undone = rollBack(server, label);
                    if (undone != blocks) throw new IllegalStateException(undone + " of " + blocks + " were undone");
                    server.flush("world");
                });
            }
            System.out.printf(
                    "%,d blocks. Set and saved in %.2f s; undone, relit and in the region files in %.2f s: %s times that%n",
                    blocks,
                    pastes.median() / 1e6,
                    undos.median() / 1e6,
                    undos.over(pastes).spread());
        }
    }

    /** Blocks placed one by one, 36,000 an hour, in one area. They go straight to the index, since saving them would take hours. */
    static void queries(Path scratch, String[] args) throws IOException {
        int few = argument(args, 1_000_000);
        Path data = scratch.resolve("data");
        Terrain.write(data.resolve("worlds/world"), 0, Terrain::flat);
        var registry = new SimpleMeterRegistry();
        try (Group group = Group.open(new LocalDisk(), data, Settings.defaults(), InstantSource.system(), registry)) {
            WorldRef world;
            try (var open = group.catalogue().open("world")) {
                world = open.ref();
            }
            Random random = new Random(1);
            long start = System.currentTimeMillis();
            int made = 0;
            List<Double> medians = new ArrayList<>();
            for (int total : new int[] {few, 10 * few}) {
                // Spread evenly over the new changes. Most blocks of the area have none, and would be too easy.
                List<Box> changed = new ArrayList<>();
                int every = Math.max(1, (total - made) / (2 * QUERIES));
                for (; made < total; made++) {
                    BlockVec at = new BlockVec(
                            random.nextInt(-16 * BUILT_RADIUS, 16 * BUILT_RADIUS),
                            random.nextInt(64),
                            random.nextInt(-16 * BUILT_RADIUS, 16 * BUILT_RADIUS));
                    group.indexer()
                            .hear(made + 1, placing(world.id(), at, random.nextInt(PLAYERS), start + 100L * made));
                    if (made % every == 0)
                        changed.add(Box.between(
                                at.blockX(), at.blockY(), at.blockZ(), at.blockX(), at.blockY(), at.blockZ()));
                }
                group.indexer().tidy();
                long hourAgo = start + 100L * made - Duration.ofHours(1).toMillis();
                Samples block = new Samples();
                Samples player = new Samples();
                // The first size would otherwise be measured on code that is not compiled yet, which flatters the
                // second.
                for (int i = -WARMING_QUERIES; i < QUERIES; i++) {
                    ask(
                            group,
                            HistoryQuery.of(
                                    world,
                                    Names.OVERWORLD,
                                    changed.get((i < 0 ? 2 * (-i % QUERIES) + 1 : 2 * i) % changed.size())),
                            i < 0 ? new Samples() : block);
                    ask(
                            group,
                            HistoryQuery.of(world, null, Box.EVERYWHERE)
                                    .by("player" + random.nextInt(PLAYERS))
                                    .between(hourAgo, Long.MAX_VALUE),
                            i < 0 ? new Samples() : player);
                }
                medians.addAll(List.of(block.median(), player.median()));
                System.out.printf("%,d changes. Milliseconds%n", total);
                System.out.println("  one block               " + block.percentiles());
                System.out.println("  one player's last hour  " + player.percentiles());
                System.out.printf(
                        "  %.1f bytes a block placed by hand%n",
                        registry.get("chunkyard.history.bytes").gauge().value() / total);
            }
            System.out.printf(
                    "With ten times the changes, one block takes %.2f times as long, and one player %.2f times%n",
                    medians.get(2) / medians.get(0), medians.get(3) / medians.get(1));
        }
    }

    /** Two servers take turns, so that both meet the same machine. The first half of the time warms up. */
    static void recording(Path scratch, String[] args) throws IOException {
        Duration half = Duration.ofMillis(500L * argument(args, 60));
        Game.start();
        List<ChunkPos> chunks = new ChunkPos(0, 0).around(8);
        Terrain.write(scratch.resolve("on/worlds/world"), 8, Terrain::hills);
        Terrain.write(scratch.resolve("off/worlds/world"), 8, Terrain::hills);
        try (Server on = new Server(scratch.resolve("on"));
                Server off = new Server(scratch.resolve("off"), List.of("--history-size", "0"));
                Chunkyard withYard = Chunkyard.connect(on.address());
                Chunkyard withoutYard = Chunkyard.connect(off.address())) {
            Saver with = new Saver(on, withYard, chunks);
            Saver without = new Saver(off, withoutYard, chunks);
            for (int pass = 0; pass < 2; pass++) {
                with.reset();
                without.reset();
                Game.repeatFor(half, () -> List.of(with, without).forEach(Saver::round));
            }
            System.out.printf(
                    "A one-block save: median %.0f microseconds with history and %.0f without, or %.2f times%n",
                    with.small.median(), without.small.median(), with.small.median() / without.small.median());
            System.out.printf(
                    "A save of 1,024 blocks in each of %d chunks: %.0f ms and %.0f ms, or %s times%n",
                    chunks.size(),
                    with.mass.median() / 1e3,
                    without.mass.median() / 1e3,
                    with.mass.over(without.mass).spread());
        }
    }

    private static final class Saver {
        private final Server server;
        private final InstanceContainer instance;
        private final List<ChunkPos> chunks;
        private final Random random = new Random(1);
        Samples small = new Samples();
        Samples mass = new Samples();

        Saver(Server server, Chunkyard yard, List<ChunkPos> chunks) {
            this.server = server;
            this.chunks = chunks;
            instance = Game.load(Game.instance(yard.world("world").loader()), chunks);
        }

        void reset() {
            small = new Samples();
            mass = new Samples();
        }

        /** Small saves go on for more than a second, so that they meet the index being written. */
        void round() {
            Game.repeatFor(Duration.ofMillis(1500), () -> {
                ChunkPos pos = chunks.get(random.nextInt(chunks.size()));
                Game.toggleLamp(instance, pos);
                Chunk chunk = requireNonNull(instance.getChunk(pos.x(), pos.z()));
                small.time(() -> instance.getChunkLoader().saveChunk(chunk));
            });
            server.flush("world");
            for (Chunk chunk : instance.getChunks()) {
                chunk.lockWriteLock();
                Block block = chunk.getBlock(0, -32, 0).compare(Block.SAND) ? Block.GRAVEL : Block.SAND;
                for (int cell = 0; cell < 1024; cell++)
                    chunk.setBlock(cell & 15, -32 + (cell >> 8), (cell >> 4) & 15, block);
                chunk.unlockWriteLock();
            }
            mass.time(() -> instance.getChunkLoader().saveChunks(instance.getChunks()));
            server.flush("world");
        }
    }

    private static void ask(Group group, HistoryQuery query, Samples millis) throws IOException {
        long start = System.nanoTime();
        History.Page page = group.history().page(query, "", 1000);
        millis.add((System.nanoTime() - start) / 1e6);
        if (page.changes().isEmpty() || !page.next().isEmpty())
            throw new IllegalStateException("a query found nothing, or not all: " + query);
    }

    private static Command placing(UUID world, BlockVec at, int player, long millis) {
        ChunkEdit edit = ChunkEdit.builder()
                .block(Cells.block(at.blockX(), at.blockY(), at.blockZ()), BlockState.AIR, STONE)
                .build();
        return Command.newBuilder()
                .setAtMillis(millis)
                .setCommitSave(CommitSave.newBuilder()
                        .setWorld(Fields.of(world))
                        .setDimension(Names.OVERWORLD)
                        .addChunks(ChunkWrite.newBuilder()
                                .setX(at.chunkX())
                                .setZ(at.chunkZ())
                                .addEdits(ChunkWrite.Edit.newBuilder()
                                        .setEdit(Fields.of(EditCodec.encode(edit)))
                                        .setActor(Actor.newBuilder()
                                                .setKind(Actor.Kind.PLAYER)
                                                .setName("player" + player)
                                                .setPlayer(Fields.of(new UUID(0, player)))))))
                .build();
    }

    private static long rollBack(Server server, String label) {
        long[] blocks = {0};
        SnapshotServiceGrpc.newBlockingStub(server.channel())
                .rollBack(RollBackRequest.newBuilder()
                        .setDimension(DimensionName.newBuilder()
                                .setWorld(WorldName.newBuilder().setName("world")))
                        .setActor(label)
                        .build())
                .forEachRemaining(news -> blocks[0] += news.getReport().getBlocks());
        return blocks[0];
    }

    private static int argument(String[] args, int otherwise) {
        return args.length > 0 ? Integer.parseInt(args[0]) : otherwise;
    }
}
