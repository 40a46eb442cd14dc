package dev.chunkyard.client;

import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a server with the world "w": three by three chunks of stone up to y = -1. */
abstract class OnAFlatWorld {
    @TempDir
    Path data;

    Network network;

    @BeforeEach
    void startNetwork() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        network = new Network(data);
    }

    @AfterEach
    void stopNetwork() throws IOException {
        network.close();
    }
}
