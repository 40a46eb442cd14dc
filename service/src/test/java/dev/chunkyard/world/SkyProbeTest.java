package dev.chunkyard.world;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Worlds that were copied into the data folder, and so have no note of their sky. */
class SkyProbeTest {
    private static final Path DATA = Path.of("/data");
    private static final ChunkPos UNREADABLE = new ChunkPos(0, 0), READABLE = new ChunkPos(40, 8);

    private final SimulatedDisk disk = new SimulatedDisk();

    @TempDir
    Path folder;

    @Test
    void aRegionThatCannotBeReadLeavesTheRestOfItsWorldInService() throws IOException {
        copyIn(true);
        try (TestStore store = new TestStore(disk, DATA, Settings.defaults().with(HistoryPolicy.OFF))) {
            assertThat(store.chunk("w", READABLE).light().skyAt(Cells.block(0, 300, 0)))
                    .isEqualTo(15);
            assertThatThrownBy(() -> store.load("w", UNREADABLE)).hasMessageContaining("Input/output error");
        }
    }

    @Test
    void theSkyIsNotGuessedWhileARegionThatMayShowItCannotBeRead() throws IOException {
        copyIn(false);
        try (TestStore store = new TestStore(disk, DATA, Settings.defaults().with(HistoryPolicy.OFF))) {
            assertThatThrownBy(() -> store.load("w", READABLE)).hasMessageContaining("Input/output error");
        }
    }

    private void copyIn(boolean lit) throws IOException {
        for (ChunkPos pos : List.of(UNREADABLE, READABLE)) {
            ChunkData chunk = Terrain.flat(pos);
            ChunkLight light =
                    lit ? ReferenceLight.compute(Map.of(pos, chunk), true).get(pos) : null;
            PlainAnvil.write(folder, pos, ChunkEncoder.encode(chunk, light));
            String name = RegionPos.of(pos).fileName();
            disk.put(DATA.resolve("worlds/w/region").resolve(name), Files.readAllBytes(folder.resolve(name)));
        }
        disk.hook((call, path) -> {
            if (call == SimulatedDisk.Call.READ && path.endsWith("r.0.0.mca"))
                throw new IOException("Input/output error");
        });
    }
}
