package dev.chunkyard.bench;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a Java process has used, as Linux counts it.
 *
 * @param writtenBytes what it has handed to files and sockets
 * @param dirtiedBytes of the page cache. A small append counts as the whole folio that it falls in, which may be a megabyte.
 * @param threads the CPU seconds of each thread, by its name and id
 */
record Usage(double cpuSeconds, double writtenBytes, double dirtiedBytes, Map<String, Double> threads) {
    static Usage of(ProcessHandle process) throws IOException {
        Path folder = Path.of("/proc/" + process.pid());
        Map<String, Double> threads = new HashMap<>();
        try (Stream<Path> tasks = Files.list(folder.resolve("task"))) {
            for (Path task : tasks.toList()) {
                try {
                    threads.put(
                            Files.readString(task.resolve("comm")).strip() + task.getFileName(),
                            ticks(Files.readString(task.resolve("stat"))) / 100.0);
                } catch (IOException _) {
                    // It has ended.
                }
            }
        }
        Properties io = new Properties();
        io.load(new StringReader(Files.readString(folder.resolve("io"))));
        return new Usage(
                Footprint.cpuNanos(process) / 1e9,
                Double.parseDouble(io.getProperty("wchar")),
                Double.parseDouble(io.getProperty("write_bytes")),
                threads);
    }

    /** The use of each second since then. */
    Usage rateSince(Usage earlier, double seconds) {
        Map<String, Double> grown = new HashMap<>(threads);
        grown.replaceAll((name, used) -> (used - earlier.threads.getOrDefault(name, 0.0)) / seconds);
        return new Usage(
                (cpuSeconds - earlier.cpuSeconds) / seconds,
                (writtenBytes - earlier.writtenBytes) / seconds,
                (dirtiedBytes - earlier.dirtiedBytes) / seconds,
                grown);
    }

    /** The kinds of thread that used most, in hundredths. */
    String busiestThreads() {
        return threads.entrySet().stream()
                .collect(Collectors.groupingBy(
                        thread -> thread.getKey().replaceAll("[-#\\d]*$|(?<=^n)\\d.*", ""),
                        Collectors.summingDouble(Map.Entry::getValue)))
                .entrySet()
                .stream()
                .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
                .limit(12)
                .map(kind -> "%s %.1f".formatted(kind.getKey(), 100 * kind.getValue()))
                .collect(Collectors.joining(", "));
    }

    /** The user's and the system's, of 10 ms each. They follow the name, which may hold spaces. */
    private static long ticks(String stat) {
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return Long.parseLong(fields[11]) + Long.parseLong(fields[12]);
    }
}
