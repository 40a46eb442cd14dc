package dev.chunkyard.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a process holds. A figure that the system does not tell is NaN. */
record Footprint(double heapBytes, double residentBytes, double threads, double descriptors) {
    static final String HEADING = "%10s %13s %8s %12s".formatted("heap MiB", "resident MiB", "threads", "descriptors");

    /** Of this process, after a full collection. */
    static Footprint own() throws IOException {
        ManagementFactory.getMemoryMXBean().gc();
        return new Footprint(
                (double)
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                residentBytes(ProcessHandle.current()),
                ManagementFactory.getThreadMXBean().getThreadCount(),
                ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                        ? (double) unix.getOpenFileDescriptorCount()
                        : Double.NaN);
    }

    static double residentBytes(ProcessHandle process) throws IOException {
        Path status = Path.of("/proc/" + process.pid() + "/status");
        if (!Files.exists(status)) return Double.NaN;
        Matcher resident = Pattern.compile("VmRSS:\\s*(\\d+) kB").matcher(Files.readString(status));
        return resident.find() ? Long.parseLong(resident.group(1)) * 1024.0 : Double.NaN;
    }

    /** With the collector and the compiler. Linux counts in steps of 10 ms. */
    static long cpuNanos(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow().toNanos();
    }

    @Override
    public String toString() {
        return "%10.1f %13.0f %8.0f %12.0f"
                .formatted(heapBytes / (1 << 20), residentBytes / (1 << 20), threads, descriptors);
    }
}
