package dev.chunkyard.client.internal.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import net.minestom.server.coordinate.ChunkRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CourseTest {
    @ParameterizedTest
    @CsvSource({
        "rows, 2",
        "columns backwards, 2",
        "to and fro, 2",
        "a disc, 4",
        "wide rows, 3",
        "a line, 6",
        "two patches, 3",
        "a spiral, 12"
    })
    void aRunTakesFewCallsAndLittleWaste(String shape, int mostCallsInAHundred) {
        List<ChunkPos> run = run(shape);
        Course course = new Course(run.getFirst());
        Set<ChunkPos> held = new HashSet<>();
        int calls = 1;
        for (ChunkPos pos : run.subList(1, run.size())) {
            course.step(pos);
            List<ChunkPos> wanted = course.wanted(held);
            assertThat(wanted).hasSizeLessThanOrEqualTo(Course.MOST_CHUNKS).noneMatch(held::contains);
            if (held.addAll(wanted)) calls++;
            if (!held.contains(pos)) calls++;
        }

        assertThat(calls * 100.0 / run.size()).isLessThan(mostCallsInAHundred);
        assertThat(held.size()).isLessThan(4 * run.size());
    }

    private static List<ChunkPos> run(String shape) {
        List<ChunkPos> run = new ArrayList<>();
        if (shape.equals("a spiral")) ChunkRange.chunksInRange(0, 0, 15, (x, z) -> run.add(new ChunkPos(x, z)));
        for (int i = 0; i < 1600; i++) {
            int u = i % 40 - 20, v = i / 40 - 20;
            switch (shape) {
                case "rows" -> run.add(new ChunkPos(u, v));
                case "columns backwards" -> run.add(new ChunkPos(-v, -u));
                case "to and fro" -> run.add(new ChunkPos(v % 2 == 0 ? u : -1 - u, v));
                case "wide rows" -> run.add(new ChunkPos(i % 400, i / 400));
                case "two patches" -> run.add(new ChunkPos(u < 0 ? u : u + 500, v));
                case "a line" -> run.add(new ChunkPos(3, -i));
                case "a disc" -> {
                    if (u * u + v * v < 400) run.add(new ChunkPos(u, v));
                }
                default -> {}
            }
        }
        return run;
    }
}
