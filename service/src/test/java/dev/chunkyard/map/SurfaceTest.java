package dev.chunkyard.map;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.SectionData;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SurfaceTest {
    private static final ChunkPos POS = new ChunkPos(0, 0);
    private static final int STONE = colourOf("stone");

    @Test
    void glassAndBarriersAreLookedThrough() {
        Surface surface = surface(true, "stone*3", "air*20", "glass", "barrier");
        assertThat(surface.colour(0)).isEqualTo(STONE);
        assertThat(surface.height(0)).isEqualTo(2);
        assertThat(surface.visibleColumns()).isOne();
    }

    @Test
    void waterDarkensWithItsDepth() {
        List<Integer> greens = Stream.of(1, 4, 12, 24)
                .map(depth ->
                        Colours.green(surface(true, "sand", "water*" + depth).colour(0)))
                .toList();
        assertThat(greens).doesNotHaveDuplicates().isSortedAccordingTo(Comparator.reverseOrder());
    }

    @Test
    void aRoofShowsTheFloorOfTheTallestCaveBeneathIt() {
        String[] nether = {
            "bedrock", "soul_sand", "air*30", "netherrack*5", "air*2", "netherrack", "bedrock", "red_mushroom"
        };
        assertThat(surface(false, nether).colour(0)).isEqualTo(colourOf("soul_sand"));
        assertThat(surface(true, nether).colour(0)).as("under a sky").isEqualTo(colourOf("red_mushroom"));
    }

    @Test
    void whatIsBuiltOnARoofShows() {
        assertThat(surface(false, "netherrack", "air*30", "bedrock", "gold_block")
                        .colour(0))
                .isEqualTo(colourOf("gold_block"));
    }

    @Test
    void aBedrockFloorIsNoRoof() {
        assertThat(surface(false, "air*5", "bedrock*2").colour(0)).isEqualTo(colourOf("bedrock"));
    }

    @Test
    void aDamagedChunkStandsOutAndAnAbsentOneIsVoid() {
        assertThat(Surface.of(new Decoded.Damaged("torn"), true).colour(7)).isEqualTo(0xFF00FF);
        assertThat(Surface.of(new Decoded.Absent(), true).visibleColumns()).isZero();
    }

    /** A chunk with one column, given from y = 0 upwards. */
    private static Surface surface(boolean hasSky, String... runs) {
        ChunkEdit.Builder edit = ChunkEdit.builder();
        int y = 0;
        for (String run : runs) {
            String[] parts = run.split("\\*", 2);
            int end = y + (parts.length == 1 ? 1 : Integer.parseInt(parts[1]));
            for (; y < end; y++) edit.block(Cells.block(0, y, 0), BlockState.AIR, BlockState.parse(parts[0]));
        }
        ChunkData chunk = ChunkData.of(POS, 0, List.of(SectionData.EMPTY)).with(edit.build());
        return Surface.of(new Decoded.Finished(chunk, null, hasSky), hasSky);
    }

    private static int colourOf(String block) {
        return BlockState.parse(block).mapColour();
    }
}
