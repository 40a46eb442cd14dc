package dev.chunkyard.cli;

import dev.chunkyard.v1.StageProgress;
import org.jspecify.annotations.Nullable;

/** One progress bar after another, for a job that has several stages. */
final class Stages implements AutoCloseable {
    private final Output output;
    private String stage = "";
    private @Nullable Progress bar;

    Stages(Output output) {
        this.output = output;
    }

    void update(StageProgress progress) {
        show(progress.getStage(), "chunks").update(progress.getDone(), progress.getTotal());
    }

    void update(String name, String unit, long done, long total) {
        show(name, unit).update(done, total);
    }

    void updateBytes(String name, long done, long total) {
        show(name, "MiB").update(Math.ceilDiv(done, 1 << 20), Math.ceilDiv(total, 1 << 20));
    }

    private Progress show(String name, String unit) {
        if (bar != null && name.equals(stage)) return bar;
        close();
        stage = name;
        bar = output.progress(name, unit);
        return bar;
    }

    @Override
    public void close() {
        if (bar != null) bar.close();
        bar = null;
    }
}
