package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A copy of a world's folder brings the world's id along, and must never be taken for it. */
@ExtendWith(QuietLog.class)
class FolderCopiesTest {
    private static final Path A = Workload.DATA.resolve("worlds/a"), B = Workload.DATA.resolve("worlds/b");

    private SimulatedDisk disk;
    private TestStore test;
    private String untouched;

    @BeforeEach
    void start() throws IOException {
        disk = Workload.disk();
        test = new TestStore(disk, Workload.DATA, Life.SETTINGS);
        test.set("a", 1, 5, 1, "gold_block");
        test.store.checkpoints().drain();
        untouched = block("a", 2);
    }

    @AfterEach
    void end() {
        Life.abandon(disk, test.store);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyUnderTheNameOfAFailedRenameIsAWorldOfItsOwn(boolean killed) throws IOException {
        disk.hook((call, path) -> {
            if (call == SimulatedDisk.Call.NAME && path.equals(B)) throw new IOException("Device or resource busy");
        });
        try (World world = test.store.catalogue().open("a")) {
            assertThatThrownBy(() -> test.store.admin().rename(world, "b")).hasMessageContaining("busy");
        }
        disk.hook((_, _) -> {});
        copy(A, B);
        if (killed) restart();
        assertThat(block("b", 2)).isEqualTo(untouched);
        test.set("a", 2, 5, 1, "diamond_block");
        assertThat(block("a", 2)).isEqualTo("minecraft:diamond_block");
        assertThat(block("b", 2)).isEqualTo(untouched);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyOfADeletedWorldGetsNeitherItsSavesNorItsHeaders(boolean written) throws IOException {
        copy(A, B);
        test.set("a", 2, 5, 1, "diamond_block");
        if (written) test.store.checkpoints().run();
        try (World world = test.store.catalogue().open("a")) {
            test.store.admin().delete(world);
        }
        assertThat(block("b", 2)).isEqualTo(untouched);
        restart();
        assertThat(block("b", 1)).isEqualTo("minecraft:gold_block");
        assertThat(block("b", 2)).isEqualTo(untouched);

        test.store.checkpoints().run();
        assertThat(disk.list(Workload.DATA.resolve("ids")))
                .containsExactly(String.valueOf(test.store.catalogue().idOf("b")));
    }

    private void restart() throws IOException {
        SimulatedDisk killed = disk.afterKill();
        end();
        disk = killed;
        test = new TestStore(disk, Workload.DATA, Life.SETTINGS);
    }

    private String block(String world, int x) throws IOException {
        return test.chunk(world, new ChunkPos(0, 0))
                .chunk()
                .block(Cells.block(x, 5, 1))
                .name();
    }

    private void copy(Path from, Path to) throws IOException {
        for (String name : disk.list(from)) {
            if (disk.stat(from.resolve(name)).directory()) copy(from.resolve(name), to.resolve(name));
            else disk.put(to.resolve(name), disk.get(from.resolve(name)));
        }
    }
}
