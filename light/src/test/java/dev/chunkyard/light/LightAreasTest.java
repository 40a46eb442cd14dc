package dev.chunkyard.light;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LightAreasTest {
    private static final String HERE = "overworld";

    private final LightAreas<String, String> areas = new LightAreas<>();

    @Test
    void areasWhoseRingsOverlapNeverRunTogetherAndEveryChunkRuns() {
        var random = new Random(1);
        Set<ChunkPos> dirty = new HashSet<>();
        List<LightAreas.Area<String, String>> running = new ArrayList<>();
        for (int step = 0; step < 2000 || !areas.isEmpty(); step++) {
            if (step < 2000) dirty.add(add(random.nextInt(-12, 12), random.nextInt(-12, 12)));
            areas.favour(HERE, new ChunkPos(random.nextInt(-12, 12), random.nextInt(-12, 12)));
            if (!running.isEmpty() && random.nextInt(3) == 0)
                areas.finish(running.remove(random.nextInt(running.size())));
            var area = areas.hurriedCount() > 0 && random.nextBoolean() ? areas.takeHurried() : areas.take();
            if (area == null) {
                assertThat(running.isEmpty() && areas.waitingCount() > 0)
                        .as("stuck")
                        .isFalse();
                continue;
            }
            for (ChunkPos pos : area.marks().keySet()) {
                assertThat(dirty.remove(pos)).isTrue();
                running.forEach(other -> assertThat(other.marks().keySet()).doesNotContainAnyElementsOf(pos.around(2)));
            }
            running.add(area);
        }
        assertThat(dirty).isEmpty();
    }

    @Test
    void busyNeighboursCannotBlockAChunkInTurn() {
        add(6, 0);
        var west = areas.take();
        ChunkPos between = add(8, 0);
        add(10, 0);
        assertThat(areas.take()).isNull();
        areas.finish(west);
        assertThat(areas.take().marks()).containsKey(between);
    }

    @Test
    void aWhollyDirtySquareWaitsWhileAnotherCanRunWhole() {
        addSquare(8);
        areas.take();
        addSquare(0);
        addSquare(24);
        assertThat(areas.take().marks()).hasSize(64).containsKey(new ChunkPos(24, 0));
        assertThat(areas.take().marks()).hasSize(48).containsKey(new ChunkPos(0, 0));
    }

    @Test
    void aChunkThatALoadWaitsForGoesFirst() {
        addSquare(8);
        areas.take();
        addSquare(24);
        addSquare(0);
        areas.hurry(HERE, new ChunkPos(1, 1));
        assertThat(areas.take().marks()).containsKey(new ChunkPos(1, 1));
    }

    @Test
    void anEditPassesALongJobWhichKeepsItsPlace() {
        addSquare(0);
        addSquare(24);
        assertThat(areas.takeHurried()).isNull();
        ChunkPos edited = add(100, 0);
        areas.favour(HERE, edited);
        assertThat(areas.takeHurried().marks()).containsOnlyKeys(edited);
        assertThat(areas.take().marks()).containsKey(new ChunkPos(0, 0));
    }

    @Test
    void editsBesideTheOldestChunkCannotKeepItWaiting() {
        ChunkPos oldest = add(7, 0);
        areas.favour(HERE, add(8, 0));
        assertThat(areas.takeHurried().marks()).containsOnlyKeys(oldest);
    }

    private void addSquare(int x) {
        for (int i = 0; i < 64; i++) add(x + i % 8, i / 8);
    }

    private ChunkPos add(int x, int z) {
        var pos = new ChunkPos(x, z);
        areas.add(HERE, pos, "dirty");
        return pos;
    }
}
