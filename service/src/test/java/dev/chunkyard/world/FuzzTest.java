package dev.chunkyard.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.checkpoint.ImageFile;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.crash.QuietLog;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.group.Group;
import dev.chunkyard.log.Journal;
import dev.chunkyard.log.JournalDamagedException;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.repair.Repairs;
import dev.chunkyard.state.Claim;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/**
 * Feeds each parser valid input with a few random changes: it must give a value or its own error, never anything else.
 * The seeds are fixed, and {@code -Djqwik.tries.default=N} makes the run longer.
 */
class FuzzTest {
    /** One change of a byte string. {@code place} is scaled to its length. */
    record Mutation(int kind, int place, int value) {}

    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final Path FOLDER = Path.of("/data").toAbsolutePath();
    private static final ChunkData CHUNK = ChunkData.of(ORIGIN, 0, List.of(SectionData.EMPTY))
            .commit(
                    ChunkEdit.builder()
                            .block(6, BlockState.AIR, BlockState.parse("torch"))
                            .build(),
                    7,
                    1);
    private static final byte[] BARE = ChunkEncoder.encodeBare(CHUNK).inflate();

    @BeforeContainer
    static void silence() {
        QuietLog.set(true);
    }

    @AfterContainer
    static void unsilence() {
        QuietLog.set(false);
    }

    @Provide
    Arbitrary<List<Mutation>> mutations() {
        Arbitrary<Integer> values =
                Arbitraries.oneOf(Arbitraries.integers(), Arbitraries.integers().between(-2, 17));
        return Combinators.combine(Arbitraries.integers().between(0, 5), Arbitraries.integers(), values)
                .as(Mutation::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .withoutEdgeCases();
    }

    @Property(seed = "4")
    void aRegionGivesTheRightChunkOrNoneAndIsSoundAfterARepair(@ForAll("mutations") List<Mutation> mutations)
            throws IOException {
        byte[] payload = Payload.compress(Compression.ZLIB, BARE).bytes();
        // The pointer of the first two slots, and the one chunk: the rest of the file is padding.
        byte[] live = mutate(
                ByteBuffer.allocate(13 + payload.length)
                        .putInt(0x201)
                        .putInt(0)
                        .putInt(payload.length + 1)
                        .put((byte) 2)
                        .put(payload)
                        .array(),
                mutations);
        int head = Math.min(8, live.length);
        SimulatedDisk disk = new SimulatedDisk();
        disk.put(
                FOLDER.resolve("worlds/w/region/r.0.0.mca"),
                ByteBuffer.allocate(8192 + live.length - head)
                        .put(0, live, 0, head)
                        .put(8192, live, head, live.length - head)
                        .array());
        try (Group store = Group.open(
                        disk,
                        FOLDER,
                        new Settings(1, 1 << 20, 4, Duration.ofDays(1), 1 << 20, 0, 1, Duration.ofDays(1)),
                        InstantSource.system(),
                        new CompositeMeterRegistry());
                World world = store.catalogue().open("w")) {
            if (store.loads().peek(world.dimension(""), ORIGIN) instanceof Decoded.Finished found)
                assertThat(ChunkEdit.between(CHUNK, found.chunk()).size()).isZero();
            Repairs repairs = store.repairs();
            repairs.repair(world.dimension(""), RegionPos.of(ORIGIN));
            assertThat(repairs.verify(world.dimension(""), RegionPos.of(ORIGIN)).damage())
                    .isEmpty();
        }
    }

    @Property(seed = "5")
    void aJournalIsRefusedOrGivesAPrefixOfItsRecords(@ForAll("mutations") List<Mutation> mutations) throws IOException {
        SimulatedDisk disk = new SimulatedDisk();
        disk.createDirectory(FOLDER);
        List<String> written = List.of("a".repeat(4000), "b".repeat(9000), "c".repeat(4000));
        try (Journal journal = Journal.open(new Volume(disk), FOLDER, new SimpleMeterRegistry(), _ -> {})) {
            for (String record : written)
                journal.append(record.getBytes(StandardCharsets.UTF_8)).join();
        }
        Path segment = FOLDER.resolve(disk.list(FOLDER).getFirst());
        disk.put(segment, mutate(disk.get(segment), mutations));
        List<String> read = new ArrayList<>();
        try {
            Journal.open(
                            new Volume(disk),
                            FOLDER,
                            new SimpleMeterRegistry(),
                            record -> read.add(new String(record, StandardCharsets.UTF_8)))
                    .close();
        } catch (JournalDamagedException _) {
            return;
        }
        assertThat(read).isEqualTo(written.subList(0, read.size()));
        // Only a change of length, which moves or cuts off the groups that follow, can pass for a torn tail.
        if (mutations.size() == 1 && mutations.getFirst().kind() < 3)
            assertThat(read).isEqualTo(written);
    }

    @Property(seed = "6")
    void aCheckpointsImageIsRefusedOrReadAsItWasWritten(@ForAll("mutations") List<Mutation> mutations)
            throws IOException {
        SimulatedDisk disk = new SimulatedDisk();
        disk.createDirectory(FOLDER);
        Path path = FOLDER.resolve("checkpoint");
        ImageFile file = new ImageFile(new Volume(disk), path);
        Claim claim = new Claim(
                1,
                new WorldRef("w", new UUID(1, 2)),
                new Claim.Area("d", Box.EVERYWHERE),
                "h",
                new UUID(3, 4),
                1,
                1000);
        StateImage image =
                StateImage.newBuilder().setIndex(7).addClaims(claim.toGrant()).build();
        file.write(image);
        disk.put(path, mutate(disk.get(path), mutations));
        try {
            assertThat(file.read()).isEqualTo(image);
        } catch (IOException e) {
            assertThat(e).hasMessageContaining(path.toString());
        }
    }

    private static byte[] mutate(byte[] valid, List<Mutation> mutations) {
        byte[] bytes = valid.clone();
        for (Mutation mutation : mutations) {
            if (bytes.length < 4) break;
            int at = Math.floorMod(Hashes.mix(mutation.place(), mutation.value()), bytes.length - 3);
            int span = Math.floorMod(mutation.value(), Math.min(32, bytes.length - at)) + 1;
            switch (mutation.kind()) {
                case 0 -> bytes[at] ^= (byte) (1 << (mutation.value() & 7));
                case 1 -> bytes[at] = (byte) mutation.value();
                case 2 -> ByteBuffer.wrap(bytes).putInt(at, mutation.value());
                case 3 -> bytes = Arrays.copyOf(bytes, at);
                case 4 ->
                    bytes = ByteBuffer.allocate(bytes.length - span)
                            .put(bytes, 0, at)
                            .put(bytes, at + span, bytes.length - at - span)
                            .array();
                default ->
                    bytes = ByteBuffer.allocate(bytes.length + span)
                            .put(bytes, 0, at + span)
                            .put(bytes, at, bytes.length - at)
                            .array();
            }
        }
        return bytes;
    }
}
