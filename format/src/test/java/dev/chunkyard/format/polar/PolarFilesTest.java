package dev.chunkyard.format.polar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.Provenance;
import dev.chunkyard.format.SectionData;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;
import org.junit.jupiter.api.Test;

/** What is refused and what is reported. The client's tests hold the codec against Polar's own library. */
class PolarFilesTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final Nbt ONE = Nbt.of(IntBinaryTag.intBinaryTag(1));

    @Test
    void whatIsNoMapIsNamed() {
        refused(new byte[0], "empty");
        refused("Unauthorized\n".getBytes(UTF_8), "\"Unauthorized\", probably the error of a failed download");
        refused("\n<!DOCTYPE html>\n<title>404".getBytes(UTF_8), "a web page");
        refused("version https://git-lfs.github.com/spec/v1\noid sha256:4d".getBytes(UTF_8), "git lfs pull");
        refused("PK\3\4\0\0".getBytes(UTF_8), "a zip archive");
        refused("\33[2Jtext".getBytes(UTF_8), "some other kind of file");
        refused("Polr\0\10".getBytes(UTF_8), "version 8, newer than 7");
        refused("Polr\0\1\2".getBytes(UTF_8), "compression 2");
    }

    @Test
    void aFileThatEndsAnywhereIsCutOff() throws IOException {
        for (byte[] file : List.of(sample(), file(7, false, sampleWorld()))) {
            assertThat(read(file)).hasSize(2);
            for (int length = 1; length < file.length; length++) refused(Arrays.copyOf(file, length), "cut off");
        }
    }

    @Test
    void aChangedByteOfAWrittenFileNeverGivesOtherChunks() throws IOException {
        byte[] good = sample();
        List<String> expected = contents(read(good));
        for (int at = 11; at < good.length; at++) {
            byte[] bad = good.clone();
            bad[at] ^= 0x10;
            try {
                assertThat(contents(read(bad))).isEqualTo(expected);
            } catch (FormatException e) {
                assertThat(e).message().isNotBlank();
            }
        }
    }

    @Test
    void aFailingStreamIsNotBlamedOnTheFile() throws IOException {
        var failure = new IOException("the disk failed");
        InputStream failing = new InputStream() {
            @Override
            public int read() throws IOException {
                throw failure;
            }

            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
                throw failure;
            }
        };
        var stream = new SequenceInputStream(new ByteArrayInputStream(sample(), 0, 40), failing);
        assertThatThrownBy(() -> PolarReader.open(stream)).isSameAs(failure);
    }

    @Test
    void bombsAreRefusedAtTheirFirstClaim() {
        refused(file(7, true, Integer.MAX_VALUE, new byte[0]), "limit of 1024 MiB");
        refused(file(7, true, Polar.MAX_BYTES, new byte[1 << 20]), "no height");
        refused(file(7, true, 4, Arrays.copyOf(new byte[] {0, 1}, 1 << 20)), "data follows");
        refused(claim(out -> out.varInt(9 << 20)), "user data are over the limit");
        refused(claim(out -> out.writeBytes(new byte[] {0, -1, -1, -1, 127})), "chunks are over the limit");
        refused(claim(out -> out.writeBytes(new byte[] {0, 9, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0})), "occurs twice");
        refused(claim(out -> out.writeBytes(new byte[] {0, 1, -1, -1, -1, 127, 0})), "beyond the limit");
        refused(claim(out -> out.writeBytes(new byte[] {0, 1, 0, 0, 0, -1, 127})), "palette are over the limit");
        refused(entity(out -> out.writeBytes(new byte[] {12, 0, 0, 127, 0, 0, 0})), "over the limit of 32 MiB");
        refused(
                entity(out -> {
                    out.writeBytes(new byte[] {9, 0, 0});
                    for (int depth = 0; depth < 600; depth++) {
                        out.write(9);
                        out.i32(400_000_000);
                    }
                }),
                "nests deeper");
        refused(
                claim(out -> {
                    out.write(0);
                    out.varInt(Polar.MAX_NAMES);
                    for (int x = 0; x < Polar.MAX_NAMES; x++) {
                        out.varInt(x);
                        out.write(0);
                        for (int y = 0; y < 2; y++) {
                            out.writeBytes(new byte[] {0, 1, 3, 'a', 'i', 'r', 1});
                            out.text("biome" + x + "_" + y);
                            out.u16(0);
                        }
                        out.writeBytes(new byte[6]);
                    }
                }),
                "limit of 65536 biomes");
    }

    @Test
    void damageIsRefusedOrGivesChunksThatCanBeStored() throws IOException {
        byte[] world = sampleWorld();
        Random random = new Random(1);
        int accepted = 0, rounds = 5000;
        for (int round = 0; round < rounds; round++) {
            byte[] bad = world.clone();
            for (int left = 1 + random.nextInt(3); left > 0; left--)
                bad[random.nextInt(bad.length)] = (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(13));
            List<ChunkData> chunks;
            try {
                chunks = read(file(round % 4 == 0 ? 1 + random.nextInt(6) : 7, round % 8 == 1, bad));
            } catch (FormatException _) {
                continue;
            }
            accepted++;
            for (ChunkData chunk : chunks) {
                ChunkData stored = ChunkDecoder.finished(ChunkEncoder.encodeBare(chunk), chunk.pos(), true)
                        .chunk();
                assertThat(stored.entities()).isEqualTo(chunk.entities());
            }
        }
        assertThat(accepted).isBetween(rounds / 20, rounds - rounds / 20);
    }

    @Test
    void theWriterSaysWhatItLeftOut() throws IOException {
        var ticks = Nbt.of(TagStringIO.tagStringIO().asTag("[{i:water}]"));
        var structures = Nbt.of(nbt("{References:{fort:[L;1L]},starts:{}}"));
        var tall = new ChunkData(
                ORIGIN,
                4000,
                -1,
                List.of(full("stone"), full("my:block"), full("air")),
                Map.of(Cells.block(0, -1, 0), BlockEntity.of("a:b", nbt("{}"))),
                Map.of("owner\n", ONE, Polar.USER_DATA, ONE),
                Map.of("fluid_ticks", ticks, "structures", structures),
                Provenance.NONE);
        var file = new ByteArrayOutputStream();
        try (var writer = new PolarWriter(0, 2, Map.of("motd", ONE))) {
            writer.add(ChunkData.of(new ChunkPos(1, 0), 0, List.of(full("air"))), null);
            writer.add(tall, null);
            assertThat(writer.finish(file))
                    .satisfiesExactly(
                            loss -> assertThat(loss).contains("world's tags", "1 (motd)"),
                            loss -> assertThat(loss).contains("chunk's tags", "2 (owner?, polar:user_data)"),
                            loss -> assertThat(loss).contains("ticks", ": 1."),
                            loss -> assertThat(loss).contains("structures", ": 1."),
                            loss -> assertThat(loss).contains("one height", ": 1."),
                            loss -> assertThat(loss).contains("DataVersion", ": 1."),
                            loss -> assertThat(loss).contains("as air", "my:block"),
                            loss -> assertThat(loss).contains("without light", ": 2."));
        }
        ChunkData back = read(file.toByteArray()).getLast();
        assertThat(back.dataVersion()).isEqualTo(4000);
        assertThat(back.block(0).name()).isEqualTo("my:block");
        assertThat(back.entities()).isEmpty();
    }

    @Test
    void aNameThatWouldReadAsAnotherIsNotWritten() throws IOException {
        var odd = new SectionData(
                Paletted.uniform(Paletted.BLOCKS, BlockState.of("my:block", Map.of("a", "b,c=d"))),
                SectionData.EMPTY.biomes());
        try (var writer = new PolarWriter(0, 2, Map.of())) {
            assertThatThrownBy(() -> writer.add(ChunkData.of(ORIGIN, 0, List.of(odd)), null))
                    .isInstanceOf(FormatException.class)
                    .hasMessageContainingAll("chunk 0,0", "cannot spell");
        }
    }

    @Test
    void voidIsAirInOneBiomeAndNothingElse() throws IOException {
        var desert = new SectionData(SectionData.EMPTY.blocks(), Paletted.uniform(Paletted.BIOMES, "minecraft:desert"));
        List<SectionData> air = List.of(SectionData.EMPTY, full("air"));
        assertThat(List.of(ChunkData.of(ORIGIN, 0, air), ChunkData.of(ORIGIN, 0, List.of(desert, desert))))
                .allMatch(Polar::isVoid);
        assertThat(List.of(
                        ChunkData.of(ORIGIN, 0, List.of(SectionData.EMPTY, desert)),
                        ChunkData.of(ORIGIN, 0, List.of(SectionData.EMPTY, full("cave_air"))),
                        ChunkData.of(ORIGIN, 4000, 0, air, Map.of(), Polar.tags(new byte[1])),
                        ChunkData.of(ORIGIN, 4000, 0, air, Map.of(0, BlockEntity.of("a:b", nbt("{}"))), Map.of())))
                .noneMatch(Polar::isVoid);
    }

    private static void refused(byte[] file, String cause) {
        assertThatThrownBy(() -> read(file), "%d bytes", file.length)
                .isInstanceOf(FormatException.class)
                .hasMessageContaining(cause);
    }

    private static List<ChunkData> read(byte[] file) throws IOException {
        List<ChunkData> chunks = new ArrayList<>();
        try (var reader = PolarReader.open(new ByteArrayInputStream(file))) {
            for (ChunkData chunk; (chunk = reader.next()) != null; ) chunks.add(chunk);
        }
        return chunks;
    }

    private static List<String> contents(List<ChunkData> chunks) {
        return chunks.stream()
                .map(chunk -> Arrays.toString(ChunkEncoder.encodeBare(chunk).bytes()))
                .toList();
    }

    /** A map of sections 0 and 1 that claims the greatest length, and goes on with {@code rest}. */
    private static byte[] claim(Consumer<PolarOutput> rest) {
        var out = new PolarOutput();
        out.u16(1);
        rest.accept(out);
        return file(7, false, Polar.MAX_BYTES, out.toByteArray());
    }

    private static byte[] entity(Consumer<PolarOutput> members) {
        return claim(out -> {
            out.writeBytes(new byte[] {0, 1, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 1, 10});
            members.accept(out);
        });
    }

    private static byte[] file(int version, boolean compressed, byte[] world) {
        return file(version, compressed, world.length, world);
    }

    private static byte[] file(int version, boolean compressed, int length, byte[] world) {
        var out = new PolarOutput();
        out.writeBytes("Polr".getBytes(UTF_8));
        out.u16(version);
        if (version >= 6) out.varInt(4000);
        out.bool(compressed);
        out.varInt(length);
        out.writeBytes(compressed ? Zstd.compress(world) : world);
        return out.toByteArray();
    }

    private static byte[] sampleWorld() throws IOException {
        var in = new ByteArrayInputStream(sample());
        Header header = Header.read(in);
        return Zstd.decompress(in.readAllBytes(), header.length());
    }

    private static byte[] sample() throws IOException {
        short[] indices = new short[Paletted.BLOCKS];
        indices[7] = 1;
        var mixed = new SectionData(
                Paletted.pack(List.of(BlockState.AIR, BlockState.parse("chest")), indices),
                Paletted.pack(List.of("a:b", "a:c"), Arrays.copyOf(indices, Paletted.BIOMES)));
        var chest =
                BlockEntity.of("minecraft:chest", nbt("{Items:[{id:a,n:1b}],l:[[1s],[]],i:[I;1],m:[a,{b:1d}],s:'é'}"));
        var file = new ByteArrayOutputStream();
        try (var writer = new PolarWriter(-1, 1, Polar.tags(new byte[] {1, 2}))) {
            writer.add(ChunkData.of(ORIGIN, 4000, 0, List.of(mixed), Map.of(7, chest), Polar.tags(new byte[3])), null);
            writer.add(ChunkData.of(new ChunkPos(-1, 300), -1, List.of(full("stone"))), null);
            var _ = writer.finish(file);
        }
        return file.toByteArray();
    }

    private static SectionData full(String block) {
        return new SectionData(Paletted.uniform(Paletted.BLOCKS, BlockState.parse(block)), SectionData.EMPTY.biomes());
    }

    private static CompoundBinaryTag nbt(String text) throws IOException {
        return TagStringIO.builder().acceptHeterogeneousLists(true).build().asCompound(text);
    }
}
