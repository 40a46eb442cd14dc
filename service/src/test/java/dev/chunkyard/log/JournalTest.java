package dev.chunkyard.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.disk.Volume;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class JournalTest {
    private static final Path FOLDER = Path.of("/journal");

    private final SimulatedDisk disk = new SimulatedDisk();

    @BeforeEach
    void makeFolder() throws IOException {
        disk.put(FOLDER.resolve("unrelated"), new byte[0]);
    }

    @Test
    void fewSyncsOfSmallRecordsMakeTheFileLongerAndAllOutliveAPowerLoss() throws IOException {
        Set<Long> sizes = new HashSet<>();
        List<Integer> appended = IntStream.range(0, 100).boxed().toList();
        try (Journal journal = open(disk, _ -> {})) {
            for (int number : appended) {
                journal.append(new byte[] {(byte) number}).join();
                sizes.add(segmentBytes());
            }
            assertThat(sizes).hasSizeLessThan(10);
            assertThat(segmentBytes()).isLessThanOrEqualTo(journal.bytes() + (256 << 10));
            assertThat(replayed(disk.afterPowerLoss(1))).isEqualTo(appended);
        }
    }

    @Test
    void aDiskThatIsNearlyFullGetsNoZeros() throws IOException {
        try (Journal journal = open(disk, _ -> {})) {
            disk.leaveFree(1 << 20);
            for (int i = 0; i < 10; i++) journal.append(new byte[1]).join();
            assertThat(segmentBytes()).isEqualTo(journal.bytes());
        }
    }

    @Test
    void callersThatWriteForThemselvesShowRecordsInTheOrderOfTheFile() throws IOException {
        List<Integer> shown = Collections.synchronizedList(new ArrayList<>());
        try (Journal journal = open(disk, _ -> {})) {
            List<CompletableFuture<Void>> callers = IntStream.range(0, 120)
                    .mapToObj(number -> CompletableFuture.runAsync(
                            () -> {
                                var synced = journal.appendQuietly(new byte[] {(byte) number}, () -> shown.add(number));
                                journal.push();
                                synced.join();
                            },
                            Thread::startVirtualThread))
                    .toList();
            for (int i = 0; i < 5; i++) journal.cut(() -> {});
            for (var caller : callers) assertThat(caller).succeedsWithin(Duration.ofSeconds(30));
            assertThat(replayed(disk.afterPowerLoss(1))).hasSize(120).isEqualTo(shown);
        }
    }

    private long segmentBytes() throws IOException {
        return disk.stat(FOLDER.resolve(disk.list(FOLDER).getFirst())).size();
    }

    private static List<Integer> replayed(SimulatedDisk disk) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        open(disk, record -> numbers.add((int) record[0])).close();
        return numbers;
    }

    private static Journal open(SimulatedDisk disk, RecordReader reader) throws IOException {
        return Journal.open(new Volume(disk), FOLDER, new SimpleMeterRegistry(), reader);
    }
}
