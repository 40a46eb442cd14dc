package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class VoidChunkTest {
    private static final ChunkPos POS = new ChunkPos(-3, 70);
    private static final ChunkData AIR = ChunkData.of(POS, -4, Collections.nCopies(24, SectionData.EMPTY));

    @Test
    void itsFewBytesGiveWhatItsAnvilFormGives() {
        ChunkData tagged = AIR.asGenerated()
                .commit(ChunkEdit.builder().tag("k", null, Nbt.string("v")).build(), 1234, 4000);
        for (ChunkData chunk : List.of(AIR, tagged)) {
            byte[] bytes = VoidChunk.of(chunk, null).asLit().encode();
            assertThat(bytes.length).isLessThan(50);
            VoidChunk read = VoidChunk.decode(bytes);
            for (boolean sky : List.of(true, false)) {
                Decoded.Finished whole = ChunkDecoder.finished(read.payload(POS), POS, sky);
                assertThat(ChunkEdit.between(chunk, whole.chunk()).isEmpty()).isTrue();
                assertThat(whole.chunk().provenance()).isEqualTo(chunk.provenance());
                assertThat(whole.light().skyAt(Cells.block(3, -64, 3))).isEqualTo(sky ? 15 : 0);
                assertThat(read.at(POS, sky).light().hash())
                        .isEqualTo(whole.light().hash());
                assertThat(VoidChunk.of(whole.chunk(), whole.light())).isEqualTo(read);
            }
        }
    }

    @Test
    void whateverElseAChunkHoldsKeepsItWhole() {
        for (ChunkEdit.Builder edit : List.of(
                ChunkEdit.builder().block(Cells.block(0, 0, 0), BlockState.AIR, BlockState.parse("cave_air")),
                ChunkEdit.builder().biome(0, "minecraft:plains", "minecraft:desert"),
                ChunkEdit.builder().tag("k", null, Nbt.string("v".repeat(300)))))
            assertThat(VoidChunk.of(AIR.with(edit.build()), null)).isNull();
        byte[][] sky = new byte[26][], block = new byte[26][];
        Arrays.fill(sky, ChunkLight.BRIGHT);
        Arrays.setAll(block, _ -> new byte[ChunkLight.SECTION_BYTES]);
        block[7][0] = 1;
        assertThat(VoidChunk.of(AIR, new ChunkLight(-5, true, sky, block))).isNull();
    }

    @Test
    void cutOffBytesAreRefused() {
        byte[] bytes = VoidChunk.of(AIR, null).encode();
        for (int length = 0; length < bytes.length; length++) {
            byte[] cut = Arrays.copyOf(bytes, length);
            assertThatThrownBy(() -> VoidChunk.decode(cut)).isInstanceOf(FormatException.class);
        }
    }
}
