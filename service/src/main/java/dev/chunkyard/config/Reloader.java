package dev.chunkyard.config;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies files again when they change. It compares their content, since Kubernetes swaps links and copies keep their
 * times, and it waits for two equal readings, since an editor may be half-way through.
 */
public final class Reloader implements AutoCloseable {
    private static final long POLL_MILLIS = 500;
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("chunkyard-reload").factory());
    private final MeterRegistry registry;

    public Reloader(MeterRegistry registry) {
        this.registry = registry;
    }

    /**
     * Applies the files now, and throws if that fails. A later failure is logged and leaves the last good ones in force.
     *
     * @param kind the metric's label
     * @param apply takes the content of each file, and throws {@link ConfigException} before it changes anything
     */
    public void follow(String kind, List<Path> files, Consumer<List<byte[]>> apply) {
        Followed followed = new Followed(kind, files, apply);
        Gauge.builder("chunkyard.reload.failing", () -> followed.failing ? 1 : 0)
                .description("1 while a changed file cannot be used, so that its old content is in force")
                .tag("file", kind)
                .register(registry);
        var _ = timer.scheduleWithFixedDelay(followed::poll, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        timer.close();
    }

    private sealed interface Reading {}

    private record Contents(List<ByteBuffer> files) implements Reading {}

    private record Unreadable(String problem) implements Reading {}

    private static final class Followed {
        private final String kind;
        private final List<Path> files;
        private final Consumer<List<byte[]>> apply;
        private Reading previous;
        private Reading handled;
        private volatile boolean failing;

        Followed(String kind, List<Path> files, Consumer<List<byte[]>> apply) {
            this.kind = kind;
            this.files = files;
            this.apply = apply;
            previous = read();
            handled = previous;
            use(handled);
        }

        void poll() {
            Reading reading = read();
            boolean settled = reading.equals(previous);
            previous = reading;
            if (!settled || reading.equals(handled)) return;
            handled = reading;
            try {
                use(reading);
                failing = false;
                LOG.info("Reloaded the {} from {}", kind, files.getFirst());
            } catch (RuntimeException e) {
                failing = true;
                LOG.error("Kept the old {}: {}", kind, e.getMessage());
            }
        }

        private Reading read() {
            try {
                return new Contents(files.stream()
                        .map(SmallFile::read)
                        .map(ByteBuffer::wrap)
                        .toList());
            } catch (ConfigException e) {
                return new Unreadable(String.valueOf(e.getMessage()));
            }
        }

        private void use(Reading reading) {
            switch (reading) {
                case Contents(List<ByteBuffer> contents) ->
                    apply.accept(contents.stream().map(ByteBuffer::array).toList());
                case Unreadable(String problem) -> throw new ConfigException(problem);
            }
        }
    }
}
