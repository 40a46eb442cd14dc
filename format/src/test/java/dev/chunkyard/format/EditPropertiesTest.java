package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.junit.jupiter.api.Test;

class EditPropertiesTest {
    private static final ChunkPos POS = new ChunkPos(-3, 7);
    private static final List<BlockState> STATES =
            BlockTable.names().stream().map(BlockState::parse).toList();

    @Property(tries = 60, seed = "1")
    void theDifferenceOfTwoChunksLeadsFromOneToTheOtherThroughTheCodecs(@ForAll long seed) {
        Random random = new Random(seed);
        ChunkData from = stored(empty().with(randomEdit(empty(), random)));
        ChunkEdit edit = randomEdit(from, random);
        ChunkData to = stored(from.with(edit));
        edit.forEachBlock((cell, _, after) -> {
            assertThat(to.block(cell)).isEqualTo(after);
            assertThat(to.entities().get(cell)).isEqualTo(edit.entity(cell).after());
        });
        ChunkEdit found = EditCodec.decode(EditCodec.encode(ChunkEdit.between(from, to)));
        assertThat(found.size()).isLessThanOrEqualTo(edit.size());
        assertThat(ChunkEdit.between(from.with(found), to).isEmpty()).isTrue();
    }

    @Property(tries = 60, seed = "2")
    void afterAdoptingWhatWasRefusedTheLoserAgreesWithTheStoreOnEveryCellThatItSent(@ForAll long seed) {
        Random random = new Random(seed);
        ChunkData base = empty().with(randomEdit(empty(), random));
        ChunkEdit first = ChunkEdit.between(base, base.with(randomEdit(base, random)));
        ChunkEdit second = ChunkEdit.between(base, base.with(randomEdit(base, random)));
        Merge merge = Merge.of(base.with(first), second, false, List.of());
        ChunkData stored = base.with(first).with(merge.accepted());
        ChunkData loser = base.with(second).with(merge.refused());
        first.forEachBlock((cell, _, after) -> assertThat(stored.block(cell)).isEqualTo(after));
        second.forEachBlock((cell, _, after) -> {
            assertThat(loser.block(cell)).isEqualTo(stored.block(cell));
            assertThat(loser.entities().get(cell)).isEqualTo(stored.entities().get(cell));
            if (!first.hasBlock(cell)) assertThat(stored.block(cell)).isEqualTo(after);
        });
        assertThat(Merge.of(stored, second, false, List.of()).accepted().isEmpty())
                .isTrue();
    }

    @Property(tries = 200, seed = "3")
    void anIndexOutsideThePaletteIsFoundAtAnyWidth(@ForAll long seed) {
        Random random = new Random(seed);
        int size = random.nextInt(2, 2 << random.nextInt(1, 10));
        int bits = Paletted.bitsFor(Paletted.BLOCKS, size + 1);
        List<Integer> palette = IntStream.range(0, size).boxed().toList();
        long[] words = new long[Math.ceilDiv(Paletted.BLOCKS, 64 / bits)];
        int cell = random.nextInt(Paletted.BLOCKS);
        words[cell / (64 / bits)] = (long) (size - 1) << (cell % (64 / bits) * bits);
        assertThat(Paletted.packed(Paletted.BLOCKS, palette, words).get(cell)).isEqualTo(size - 1);
        words[cell / (64 / bits)] = (long) size << (cell % (64 / bits) * bits);
        assertThatThrownBy(() -> Paletted.packed(Paletted.BLOCKS, palette, words))
                .hasMessageContaining("outside a palette of " + size);
    }

    @Test
    void statesCompareUnderTodaysNameWithTheirDefaults() {
        assertThat(BlockState.parse("chain"))
                .isEqualTo(BlockState.parse("minecraft:iron_chain[axis=y,waterlogged=false]"));
        assertThat(BlockState.parse("grass")).isEqualTo(BlockState.parse("short_grass"));
        assertThat(BlockState.parse("mod:pipe").optics().opacity()).isEqualTo(15);
    }

    private static ChunkData empty() {
        return ChunkData.of(POS, -1, List.of(SectionData.EMPTY, SectionData.EMPTY));
    }

    private static ChunkData stored(ChunkData chunk) {
        return ChunkDecoder.finished(ChunkEncoder.encode(chunk, null), POS, true)
                .chunk();
    }

    /** From a handful of cells to nearly all, of a few kinds or hundreds, also beyond the chunk's height. */
    private static ChunkEdit randomEdit(ChunkData chunk, Random random) {
        ChunkEdit.Builder edit = ChunkEdit.builder();
        int gap = 2 << random.nextInt(11);
        int kinds = 1 << random.nextInt(1, 11);
        for (int cell = -8192; cell < 8192; cell += random.nextInt(1, gap)) {
            BlockEntity entity = random.nextInt(40) > 0
                    ? null
                    : BlockEntity.of(
                            random.nextBoolean() ? "a:b" : null,
                            CompoundBinaryTag.builder()
                                    .putInt("n", random.nextInt(3))
                                    .build());
            edit.block(
                    cell,
                    chunk.block(cell),
                    STATES.get(random.nextInt(kinds)),
                    chunk.entities().get(cell),
                    entity);
        }
        for (int cell = -64; cell < 64; cell += random.nextInt(1, 9)) {
            edit.biome(cell, chunk.section(cell >> 6).biomes().get(cell & 63), "a:" + random.nextInt(kinds));
        }
        return edit.tag(
                        "tag",
                        chunk.tags().get("tag"),
                        random.nextBoolean() ? null : Nbt.string("" + random.nextInt(3)))
                .build();
    }
}
