package dev.chunkyard.cli;

import dev.chunkyard.v1.JobProgress;
import dev.chunkyard.v1.StageProgress;
import java.io.Console;
import java.io.PrintWriter;
import java.time.Duration;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows how far each stage of a job has come: a bar on a terminal, and a line now and then in a script's log. */
final class Progress implements AutoCloseable {
    private static final int COLUMNS = 79;
    private static final long LINE_NANOS = Duration.ofSeconds(10).toNanos();

    private final PrintWriter err;
    private final boolean terminal = System.console() instanceof Console console && console.isTerminal();
    private @Nullable String stage;
    private String unit = "";
    private @Nullable ProgressBar bar;
    private long lastLineNanos;

    Progress(PrintWriter err) {
        this.err = err;
    }

    /** Goes on to a stage, unless it is the present one. {@code newUnit} is a plural, such as "chunks". */
    synchronized void begin(String name, String newUnit) {
        if (name.equals(stage)) return;
        close();
        stage = name;
        unit = newUnit;
        lastLineNanos = System.nanoTime();
    }

    void update(JobProgress progress) {
        update(progress.getDone(), progress.getTotal());
    }

    void update(StageProgress progress) {
        update(progress.getStage(), "chunks", progress.getDone(), progress.getTotal());
    }

    void updateBytes(String name, long done, long total) {
        update(name, "MiB", Math.ceilDiv(done, 1 << 20), Math.ceilDiv(total, 1 << 20));
    }

    void update(String name, String newUnit, long done, long total) {
        begin(name, newUnit);
        update(done, total);
    }

    private synchronized void update(long done, long total) {
        if (terminal) {
            if (total == 0) return;
            if (bar == null) bar = startBar(total);
            bar.maxHint(total).stepTo(done);
        } else if (System.nanoTime() - lastLineNanos >= LINE_NANOS) {
            lastLineNanos = System.nanoTime();
            err.println(stage + ": " + done + " of " + total + " " + unit);
            err.flush();
        }
    }

    @Override
    public synchronized void close() {
        stage = null;
        if (bar == null) return;
        bar.close();
        bar = null;
        err.println();
    }

    private ProgressBar startBar(long total) {
        return new ProgressBarBuilder()
                .setTaskName(stage)
                .setUnit(" " + unit, 1)
                .setInitialMax(total)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(200)
                .setConsumer(new DelegatingProgressBarConsumer(
                        line -> err.append("\r" + line).flush(), COLUMNS))
                .build();
    }
}
