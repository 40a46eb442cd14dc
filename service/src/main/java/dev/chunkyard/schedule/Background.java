package dev.chunkyard.schedule;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The duty cycle of background work: as configured, and a quarter of that while shards wait or the heap is tight. */
public final class Background {
    private static final long SLOW_REQUEST_NANOS = 25_000_000;
    private static final long YIELD_NANOS = 1_000_000_000;
    private static final double TIGHT_HEAP = 0.85;

    private final Workers workers;
    private final double dutyCycle;
    private final Pacer.Clock clock;
    private final Workers.Account account = new Workers.Account(Workers.Kind.LONG_JOB);
    private volatile long yieldUntil;

    public Background(Workers workers, double dutyCycle, Pacer.Clock clock) {
        this.workers = workers;
        this.dutyCycle = dutyCycle;
        this.clock = clock;
        this.yieldUntil = clock.nanos();
    }

    /** The account that all background work is charged to. */
    public Workers.Account account() {
        return account;
    }

    /** Does {@code step} for every item on the workers, {@code slice} items to a task. */
    public <T, R> List<R> map(List<T> items, int slice, Workers.Step<T, R> step) throws IOException {
        return workers.map(account, items, slice, step);
    }

    /** As {@link #map}, without waiting. */
    public <T> void begin(List<T> items, int slice, Consumer<T> step) {
        for (List<T> part : Lists.partition(items, slice)) workers.submit(account, () -> part.forEach(step));
    }

    public Pacer pacer() {
        return pacer(() -> false);
    }

    /** A pacer that does not rest while the job is {@code urgent}. */
    public Pacer pacer(BooleanSupplier urgent) {
        return new Pacer(() -> urgent.getAsBoolean() ? 1 : currentDutyCycle(), clock);
    }

    public double currentDutyCycle() {
        return clock.nanos() - yieldUntil < 0 ? dutyCycle / 4 : dutyCycle;
    }

    /** Hears how long a small foreground request took. */
    public void observeRequest(long nanos) {
        workers.spareACore();
        if (nanos > SLOW_REQUEST_NANOS) yieldUntil = clock.nanos() + YIELD_NANOS;
    }

    /** Looks at how full the last collection left the heap. */
    public void observeHeap() {
        long live = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            MemoryUsage usage = pool.getCollectionUsage();
            if (pool.getType() == MemoryType.HEAP && usage != null) live += usage.getUsed();
        }
        observeHeap((double) live / Runtime.getRuntime().maxMemory());
    }

    void observeHeap(double shareInUse) {
        if (shareInUse > TIGHT_HEAP) yieldUntil = clock.nanos() + YIELD_NANOS;
    }
}
