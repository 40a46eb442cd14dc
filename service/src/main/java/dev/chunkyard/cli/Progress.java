package dev.chunkyard.cli;

import dev.chunkyard.v1.JobProgress;
import java.io.Console;
import java.io.PrintWriter;
import java.time.Duration;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows how far a job has come: a bar on a terminal, and a line now and then in a script's log. */
final class Progress implements AutoCloseable {
    private static final int COLUMNS = 79;
    private static final long LINE_NANOS = Duration.ofSeconds(10).toNanos();

    private final PrintWriter err;
    private final String task;
    private final String unit;
    private final boolean terminal = System.console() instanceof Console console && console.isTerminal();
    private @Nullable ProgressBar bar;
    private long lastLineNanos = System.nanoTime();

    Progress(PrintWriter err, String task, String unit) {
        this.err = err;
        this.task = task;
        this.unit = unit;
    }

    void update(JobProgress progress) {
        update(progress.getDone(), progress.getTotal());
    }

    synchronized void update(long done, long total) {
        if (terminal) {
            if (total == 0) return;
            if (bar == null) bar = startBar(total);
            bar.maxHint(total).stepTo(done);
        } else if (System.nanoTime() - lastLineNanos >= LINE_NANOS) {
            lastLineNanos = System.nanoTime();
            err.println(task + ": " + done + " of " + total + " " + unit);
            err.flush();
        }
    }

    @Override
    public synchronized void close() {
        if (bar == null) return;
        bar.close();
        err.println();
    }

    private ProgressBar startBar(long total) {
        return new ProgressBarBuilder()
                .setTaskName(task)
                .setUnit(" " + unit, 1)
                .setInitialMax(total)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(200)
                .setConsumer(new DelegatingProgressBarConsumer(
                        line -> err.append("\r" + line).flush(), COLUMNS))
                .build();
    }
}
