package dev.chunkyard.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KnownBytesTest {
    private static final ChunkPos POS = new ChunkPos(0, 0);

    private final KnownBytes known = new KnownBytes();
    private final Payload lit = ChunkEncoder.encode(
            Terrain.flat(POS),
            ReferenceLight.compute(Map.of(POS, Terrain.flat(POS)), true).get(POS));

    @Test
    void onlyTheSameBytesAtTheSamePlaceUnderTheSameSkyShareAVerdict() {
        Verdict first = judge(POS, lit.bytes(), true);
        byte[] rotten = lit.bytes().clone();
        rotten[rotten.length / 2] ^= 1;

        assertThat(first).isInstanceOf(Verdict.Lit.class);
        assertThat(judge(POS, lit.bytes().clone(), true)).isSameAs(first);
        assertThat(judge(POS, rotten, true)).isInstanceOf(Verdict.Unusable.class);
        assertThat(judge(POS.offset(1, 0), lit.bytes(), true)).isInstanceOf(Verdict.Unusable.class);
        assertThat(judge(POS, lit.bytes(), false)).isNotEqualTo(first);
    }

    private Verdict judge(ChunkPos pos, byte[] bytes, boolean hasSky) {
        return known.judge(new RegionFile.Stored(pos, new Payload(lit.compression(), bytes), null, null), hasSky);
    }
}
