package dev.chunkyard.backup.tree;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TreeTest {
    @TempDir
    Path folder;

    private final AtomicLong ids = new AtomicLong();
    private Vault vault;
    private Blob root;
    private Map<Long, Integer> packs = Map.of();

    @BeforeEach
    void open() throws IOException {
        vault = new Target(Files.createDirectory(folder.resolve("store")).toString(), null, null).open();
    }

    @Test
    void chunksOtherFilesAndDamagedRegionsComeBack() throws IOException {
        Path world = Terrain.write(folder.resolve("in/w"), 1, Terrain::hills);
        Files.createDirectory(world.resolve("empty folder"));
        Files.write(world.resolve("region/r.7.7.mca"), new byte[0]);
        byte[] damaged = Files.readAllBytes(world.resolve("region/r.0.0.mca"));
        damaged[1] = 99;
        Files.write(world.resolve("region/r.8.8.mca"), damaged);
        byte[] large = new byte[(5 << 20) + 7];
        new Random(1).nextBytes(large);
        Files.write(world.resolve("map.bin"), large);
        store();
        Path out = unpack().resolve("w");
        assertThat(out.resolve("empty folder")).isEmptyDirectory();
        for (String name : List.of("region/r.7.7.mca", "region/r.8.8.mca", "map.bin")) {
            assertThat(Files.mismatch(out.resolve(name), world.resolve(name)))
                    .as(name)
                    .isEqualTo(-1);
            Files.delete(out.resolve(name));
        }
        var chunks = PlainAnvil.finished(out.resolve("region"), true);
        assertThat(chunks).hasSize(9);
        chunks.forEach((pos, chunk) -> assertThat(
                        ChunkEdit.between(chunk.chunk(), Terrain.hills(pos)).isEmpty())
                .isTrue());
    }

    @Test
    void aCopyCostsNothingAndAnEditOneChunk() throws IOException {
        Path world = Terrain.write(folder.resolve("in/w"), 3, Terrain::hills);
        long first = store();
        assertThat(store()).isZero();
        TestWorlds.copy(world, folder.resolve("in/copy"));
        ChunkPos pos = new ChunkPos(1, 1);
        PlainAnvil.write(world.resolve("region"), pos, ChunkEncoder.encode(Terrain.flat(pos), null));
        assertThat(store()).isBetween(1L, first / 20);
        Path out = unpack();
        assertThat(Files.isSameFile(out.resolve("w/region/r.-1.0.mca"), out.resolve("copy/region/r.-1.0.mca")))
                .isTrue();
        assertThat(Files.isSameFile(out.resolve("w/region/r.0.0.mca"), out.resolve("copy/region/r.0.0.mca")))
                .isFalse();
    }

    @Test
    void anEditThatLeavesTheHeaderAndTheFilesTimeAsTheyWereIsStored() throws IOException {
        Path region = Terrain.write(folder.resolve("in/w"), 3, Terrain::hills).resolve("region/r.0.0.mca");
        store();
        byte[] before = Files.readAllBytes(unpack().resolve("w/region/r.0.0.mca"));
        new Volume(new LocalDisk()).deleteTree(folder.resolve("out"));
        byte[] bytes = Files.readAllBytes(region);
        FileTime time = Files.getLastModifiedTime(region);
        bytes[new RegionHeader(bytes).firstSector(1) * RegionHeader.SECTOR + 50] ^= 1;
        Files.setLastModifiedTime(Files.write(region, bytes), time);
        store();

        before[new RegionHeader(before).firstSector(1) * RegionHeader.SECTOR + 50] ^= 1;
        assertThat(unpack().resolve("w/region/r.0.0.mca")).hasBinaryContent(before);
    }

    @Test
    void aPackThatIsMostlyDeadIsLeftBehind() throws IOException {
        Path world = Terrain.write(folder.resolve("in/w"), 1, Terrain::hills);
        Files.write(world.resolve("large"), new byte[900_000]);
        var _ = store();
        long mixed =
                Collections.max(packs.entrySet(), Map.Entry.comparingByValue()).getKey();
        Files.delete(world.resolve("large"));
        var _ = store();
        assertThat(packs).containsKey(mixed);
        var _ = store();
        assertThat(packs).doesNotContainKey(mixed);
    }

    /** Returns the bytes of new packs. */
    @CanIgnoreReturnValue
    private long store() throws IOException {
        long before = ids.get();
        KnownBlobs known =
                root == null ? new KnownBlobs() : KnownBlobs.of(new TreeReader(vault, TreeTest::name), root, packs);
        try (Packer packer = new Packer(vault, TreeTest::name, ids::incrementAndGet, known)) {
            root = new TreeWriter(packer, () -> {}).write(folder.resolve("in"));
            packs = packer.finish();
        }
        return Maps.filterKeys(packs, id -> id > before).values().stream()
                .mapToLong(size -> size)
                .sum();
    }

    private Path unpack() throws IOException {
        Path out = folder.resolve("out");
        new Unpacker(new TreeReader(vault, TreeTest::name), new Volume(new LocalDisk()), (_, _) -> {})
                .unpack(root, out, _ -> true);
        return out;
    }

    private static String name(long pack) {
        return "packs/" + pack;
    }
}
