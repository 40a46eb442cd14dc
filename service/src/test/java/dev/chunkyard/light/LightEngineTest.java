package dev.chunkyard.light;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Terrain;
import org.junit.jupiter.api.Test;

class LightEngineTest {
    @Test
    void hillsGetTheReferenceLight() {
        var world = new LitWorld(new LightEngine(), true);
        world.update(new ChunkPos(0, 0)
                .around(1).stream().map(Terrain::hills).map(world::put).toList());
        world.assertEqualsReference("hills");
    }
}
