package org.example.arena;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.testing.ChunkyardExtension;
import dev.chunkyard.testing.TestServer;
import java.nio.file.Path;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ChunkyardExtension.class)
class ArenaTest {
    @BeforeAll
    static void initMinestom() {
        MinecraftServer.init();
    }

    @Test
    void eachGameStartsOnAWholeFloor(TestServer server) {
        server.importWorld(Arena.MAP, Path.of("maps/arena.polar"));
        Chunkyard yard = server.connect();
        Point floor = Arena.SPAWN.sub(0, 1, 0);

        Arena first = new Arena(yard);
        first.instance().setBlock(floor, Block.AIR);
        Arena second = new Arena(yard);

        assertEquals(Block.AIR, first.instance().getBlock(floor));
        assertEquals(Block.SNOW_BLOCK, second.instance().getBlock(floor));
    }
}
