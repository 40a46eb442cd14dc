package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.LongArrayBinaryTag;

/**
 * Feeds each parser valid input with a few random changes: it must give a value or its own error, never anything else.
 * The seeds are fixed, and {@code -Djqwik.tries.default=N} makes the run longer.
 */
class FuzzTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final ChunkEdit EDIT = ChunkEdit.builder()
            .block(
                    5,
                    BlockState.AIR,
                    BlockState.parse("chest[facing=east]"),
                    null,
                    BlockEntity.of(
                            "minecraft:chest",
                            CompoundBinaryTag.builder()
                                    .put(
                                            "Items",
                                            ListBinaryTag.from(List.of(CompoundBinaryTag.builder()
                                                    .putString("id", "é")
                                                    .putIntArray("a", new int[3])
                                                    .build())))
                                    .build()))
            .block(6, BlockState.AIR, BlockState.parse("torch"))
            .biome(3, "minecraft:plains", "minecraft:desert")
            .tag("tag", null, Nbt.of(ListBinaryTag.from(List.of(LongArrayBinaryTag.longArrayBinaryTag(1, 2)))))
            .build();
    private static final ChunkData EMPTY =
            ChunkData.of(ORIGIN, 0, List.of(SectionData.EMPTY)).asGenerated();
    private static final ChunkData CHUNK = EMPTY.commit(EDIT, 7, 1);
    private static final byte[] LIT = ChunkEncoder.encode(
                    CHUNK,
                    new ChunkLight(
                            -1,
                            true,
                            new byte[][] {ChunkLight.DARK, ChunkLight.BRIGHT, ChunkLight.BRIGHT},
                            new byte[][] {ChunkLight.DARK, ChunkLight.BRIGHT, ChunkLight.DARK}))
            .inflate();
    private static final byte[] BARE = ChunkEncoder.encodeBare(CHUNK).inflate();

    @Property(seed = "1")
    void anEditIsRefusedOrMergesIntoAChunkThatReadsBack(@ForAll long seed) {
        ChunkData merged;
        try {
            ChunkEdit edit = EditCodec.decode(mutate(EditCodec.encode(EDIT), seed));
            assertThat(EditCodec.encode(Merge.of(CHUNK, edit, false, List.of()).refused()))
                    .isNotEmpty();
            merged = EMPTY.with(Merge.of(EMPTY, edit, true, List.of()).accepted());
            merged.checkLimits();
        } catch (FormatException _) {
            return;
        }
        assertReadsBack(merged);
    }

    @Property(seed = "2")
    void aChunkIsNamedAsDamagedOrCanBeLitAndReadsBack(@ForAll long seed, @ForAll boolean lit) {
        Payload payload = new Payload(Compression.NONE, mutate(lit ? LIT : BARE, seed));
        ChunkStamp stamp = ChunkStamp.of(payload);
        if (!(ChunkDecoder.decode(payload, ORIGIN, true) instanceof Decoded.Finished found)) return;
        if (stamp != null) assertThat(stamp.pos()).isEqualTo(ORIGIN);
        assertReadsBack(found.chunk());
        if (found.light() != null)
            assertThat(ChunkDecoder.decode(ChunkEncoder.encode(found.chunk(), found.light()), ORIGIN, true))
                    .isInstanceOf(Decoded.Finished.class);
    }

    @Property(seed = "3")
    void compressedBytesAreNamedAsDamagedOrGiveTheSameChunk(@ForAll long seed, @ForAll Compression compression) {
        Payload payload = new Payload(
                compression, mutate(Payload.compress(compression, BARE).bytes(), seed));
        if (ChunkDecoder.decode(payload, ORIGIN, true) instanceof Decoded.Finished found
                && compression != Compression.NONE) {
            assertThat(ChunkEdit.between(CHUNK, found.chunk()).size()).isZero();
        }
    }

    private static void assertReadsBack(ChunkData chunk) {
        ChunkData read = ChunkDecoder.finished(ChunkEncoder.encode(chunk, null), ORIGIN, true)
                .chunk();
        assertThat(ChunkEdit.between(chunk, read).size()).isZero();
        // A shard parses these with another library.
        read.tags().values().forEach(tag -> assertThat(tag.parse()).isNotNull());
        read.entities()
                .values()
                .forEach(entity -> assertThat(entity.data().parse()).isNotNull());
    }

    private static byte[] mutate(byte[] valid, long seed) {
        var random = new SplittableRandom(seed);
        byte[] bytes = valid.clone();
        for (int left = random.nextInt(1, 4); left > 0 && bytes.length > 4; left--) {
            int at = random.nextInt(bytes.length - 3);
            int end = Math.min(bytes.length, at + random.nextInt(1, 33));
            // Small numbers are NBT's types, and counts that look plausible.
            int value = random.nextBoolean() ? random.nextInt() : random.nextInt(-2, 18);
            switch (random.nextInt(6)) {
                case 0 -> bytes[at] ^= (byte) (1 << (value & 7));
                case 1 -> bytes[at] = (byte) value;
                case 2 -> ByteBuffer.wrap(bytes).putInt(at, value);
                case 3 -> bytes = Arrays.copyOf(bytes, at);
                case 4 -> bytes = splice(bytes, at, end);
                default -> bytes = splice(bytes, end, at);
            }
        }
        return bytes;
    }

    /** The bytes before {@code until}, then those from {@code from}: a stretch is dropped or doubled. */
    private static byte[] splice(byte[] bytes, int until, int from) {
        return ByteBuffer.allocate(until + bytes.length - from)
                .put(bytes, 0, until)
                .put(bytes, from, bytes.length - from)
                .array();
    }
}
