package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.group.Group;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.LongBinaryTag;

/** The requests that the crash tests make, on chunks of one section so that a recovery takes milliseconds. */
final class Workload {
    static final Path DATA = Path.of("/srv/data").toAbsolutePath();

    private static final ChunkPos FAR = Model.PLACES.getLast();
    private static final List<BlockState> BLOCKS = Stream.of(
                    "air", "stone", "glowstone", "torch", "water", "oak_slab[type=top]")
            .map(BlockState::parse)
            .toList();

    /** A world that another program wrote: unlit, without our notes, and short of one region. */
    static final Model START = new Model(new TreeMap<>(Map.of(
            "a",
            new Model.Content(
                    Model.PLACES.stream()
                            .filter(pos -> !pos.equals(new ChunkPos(-1, -1)))
                            .collect(Collectors.toMap(pos -> pos, Workload::roofed)),
                    Map.of()))));

    private Workload() {}

    /** A disk that holds {@link #START}. */
    static SimulatedDisk disk() throws IOException {
        SimulatedDisk disk = new SimulatedDisk();
        for (var file : regionFiles(START.worlds().get("a")).entrySet())
            disk.put(DATA.resolve("worlds/a/region").resolve(file.getKey()), file.getValue());

        return disk;
    }

    /** Something of every kind but oversized chunks. The seed decides the edits, and the order of the middle part. */
    static List<Step.Maker> mixed(long seed) {
        List<List<Step.Maker>> parts = new ArrayList<>(List.of(
                List.of(lamp("a"), checkpoint()),
                List.of(batch("a"), lamp("a")),
                List.of(copy("a", "b"), batch("b"), checkpoint(), lamp("a"), delete("b")),
                List.of(
                        create("c"),
                        batch("c"),
                        rename("c", "d"),
                        batch("d"),
                        checkpoint(),
                        lamp("d"),
                        delete("d"),
                        create("d"))));
        Collections.shuffle(parts, new Random(Hashes.mix(seed, 2)));
        parts.addFirst(List.of(batch("a"), checkpoint(), repair("a"), resize("a", 10), checkpoint()));
        return parts.stream().flatMap(List::stream).toList();
    }

    /** Short enough to be run again for each of its calls. */
    static List<Step.Maker> brief() {
        return List.of(batch("a"), copy("a", "b"), lamp("b"), rename("b", "c"), delete("c"));
    }

    /** A chunk moves to a file of its own, changes there, and moves back. */
    static List<Step.Maker> oversized() {
        return List.of(
                resize("a", 1_050_000),
                checkpoint(),
                resize("a", 1_060_000),
                checkpoint(),
                resize("a", 10),
                checkpoint());
    }

    static Step.Maker checkpoint() {
        return (before, _) -> new Step(
                "checkpoint", before, true, store -> store.checkpoints().run());
    }

    /** Sets one block where four regions meet, so that chunks which are not edited get new light. */
    static Step.Maker lamp(String world) {
        return (before, random) -> {
            ChunkData chunk = before.worlds().get(world).chunks.get(Model.PLACES.getFirst());
            if (chunk == null) return batch(world).make(before, random);
            int cell = Cells.block(0, 8, 0);
            BlockState lamp = BLOCKS.get(chunk.block(cell).equals(BLOCKS.get(2)) ? 0 : 2);
            return save(
                    "lamp",
                    before,
                    world,
                    Map.of(
                            chunk.pos(),
                            ChunkEdit.builder()
                                    .block(cell, chunk.block(cell), lamp)
                                    .build()),
                    Map.of(),
                    random);
        };
    }

    /** Edits most chunks, in several regions, creates those that are absent, and sets a tag of the world. */
    static Step.Maker batch(String world) {
        return (before, random) -> {
            Model.Content content = before.worlds().get(world);
            Map<ChunkPos, ChunkEdit> edits = new TreeMap<>();
            for (ChunkPos pos : Model.PLACES) {
                if (!pos.equals(FAR) && random.nextInt(4) > 0)
                    edits.put(pos, scatter(content.chunks.getOrDefault(pos, roofed(pos)), random));
            }
            Nbt tag = Nbt.of(LongBinaryTag.longBinaryTag(random.nextLong()));
            return save(
                    "batch", before, world, edits, Map.of("mark", new Change<>(content.tags.get("mark"), tag)), random);
        };
    }

    static Step.Maker resize(String world, int bytes) {
        return (before, random) -> {
            byte[] noise = new byte[bytes];
            random.nextBytes(noise);
            Nbt old = before.worlds().get(world).chunks.get(FAR).tags().get("noise");
            ChunkEdit edit = ChunkEdit.builder()
                    .tag("noise", old, Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(noise)))
                    .build();
            return save("resize", before, world, Map.of(FAR, edit), Map.of(), random);
        };
    }

    static Step.Maker create(String world) {
        return (before, _) -> new Step(
                "create " + world,
                before.with(world, Model.Content.EMPTY),
                false,
                store -> store.admin().create(world));
    }

    static Step.Maker copy(String from, String to) {
        return (before, _) -> on(
                from,
                "clone",
                before.with(to, before.worlds().get(from)),
                false,
                (store, world) -> store.admin().createFrom(world, to));
    }

    static Step.Maker rename(String from, String to) {
        return (before, _) -> on(
                from,
                "rename",
                before.with(to, before.worlds().get(from)).without(from),
                false,
                (store, world) -> store.admin().rename(world, to));
    }

    static Step.Maker delete(String name) {
        return (before, _) -> on(
                name,
                "delete",
                before.without(name),
                false,
                (store, world) -> store.admin().delete(world));
    }

    /** Lets a chunk claim a sector of the next, which changes no content, and has the region rebuilt for it. */
    static Step.Maker repair(String name) {
        return (before, _) -> on(name, "repair", before, false, (store, world) -> {
            Path path = world.dimension("").regions().path().resolve("r.0.0.mca");
            byte[] file = store.volume().read(path, 1 << 20);
            RegionHeader header = new RegionHeader(file);
            List<Integer> slots = IntStream.range(0, RegionPos.SLOTS)
                    .filter(header::has)
                    .boxed()
                    .sorted(Comparator.comparingInt(header::firstSector))
                    .toList();
            file[slots.get(0) * 4 + 3] =
                    (byte) (header.firstSector(slots.get(1)) - header.firstSector(slots.get(0)) + 1);
            store.volume().replace(path, file);
            assertThat(store.repairs()
                            .repair(world.dimension(""), new RegionPos(0, 0))
                            .quarantine())
                    .isNotNull();
        });
    }

    interface WorldAction {
        void run(Group store, World world) throws IOException;
    }

    static Step on(String name, String verb, Model after, boolean repeatable, WorldAction action) {
        return new Step(verb + " " + name, after, repeatable, store -> {
            try (World world = store.catalogue().open(name)) {
                action.run(store, world);
            }
        });
    }

    private static Step save(
            String verb,
            Model before,
            String name,
            Map<ChunkPos, ChunkEdit> edits,
            Map<String, Change<Nbt>> tags,
            Random random) {
        Model.Content content = before.worlds().get(name);
        Map<ChunkPos, ChunkData> chunks = new HashMap<>(content.chunks);
        List<Batch.Item> items = new ArrayList<>();
        edits.forEach((pos, edit) -> {
            Payload origin = chunks.containsKey(pos) ? null : ChunkEncoder.encodeBare(roofed(pos));
            chunks.put(pos, chunks.getOrDefault(pos, roofed(pos)).with(edit));
            // Made after every rollback there may have been.
            items.add(new Batch.Item(pos, EditCodec.encode(edit), origin, true, 0, Integer.MAX_VALUE));
        });
        var id = new Batch.Id(new UUID(random.nextLong(), random.nextLong()), 1, 1, 0);
        var batch = new Batch(
                id,
                "test",
                BlockTable.dataVersion(),
                items,
                tags.isEmpty() ? new byte[0] : EditCodec.encode(ChunkEdit.ofTags(tags)),
                0);
        Model after = before.with(name, new Model.Content(chunks, Change.apply(content.tags, tags)));
        return on(name, verb, after, true, (store, world) -> {
            for (SaveResult.Part part : store.commits()
                    .save(new Workers.Account(), world.dimension(""), batch)
                    .chunks()) {
                if (part.outcome() != SaveResult.Outcome.MERGED || part.refused().length > 0)
                    throw new AssertionError("a save was refused: " + part);
            }
        });
    }

    private static ChunkEdit scatter(ChunkData chunk, Random random) {
        ChunkEdit.Builder edit = ChunkEdit.builder();
        random.ints(4, 0, Paletted.BLOCKS).distinct().sorted().forEach(cell -> {
            int other = BLOCKS.indexOf(chunk.block(cell)) + random.nextInt(1, BLOCKS.size());
            edit.block(cell, chunk.block(cell), BLOCKS.get(other % BLOCKS.size()));
        });
        return edit.build();
    }

    /** Air between a floor and a roof, which has one hole. */
    static ChunkData roofed(ChunkPos pos) {
        short[] cells = new short[Paletted.BLOCKS];
        Arrays.fill(cells, 0, 256, (short) 1);
        Arrays.fill(cells, 15 * 256, Paletted.BLOCKS - 1, (short) 1);
        return ChunkData.of(pos, 0, List.of(new SectionData(Paletted.pack(BLOCKS, cells), SectionData.EMPTY.biomes())));
    }

    /** Unlit region files by name. Each chunk must fit one sector. */
    static SortedMap<String, byte[]> regionFiles(Model.Content content) {
        SortedMap<String, byte[]> files = new TreeMap<>();
        new TreeMap<>(content.chunks).forEach((pos, chunk) -> {
            byte[] old = files.getOrDefault(RegionPos.of(pos).fileName(), new byte[8192]);
            byte[] payload = ChunkEncoder.encode(chunk, null).bytes();
            ByteBuffer file = ByteBuffer.wrap(Arrays.copyOf(old, old.length + 4096))
                    .putInt(RegionPos.slot(pos) * 4, ((old.length / 4096) << 8) | 1);
            file.position(old.length).putInt(payload.length + 1).put((byte) 2).put(payload);
            files.put(RegionPos.of(pos).fileName(), file.array());
        });
        return files;
    }
}
