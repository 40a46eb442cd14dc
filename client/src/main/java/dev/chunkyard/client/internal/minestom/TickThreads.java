package dev.chunkyard.client.internal.minestom;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.minestom.server.thread.TickSchedulerThread;
import net.minestom.server.thread.TickThread;

/** The threads that run the game's ticks, and whether one of them is waiting for us. */
public final class TickThreads {
    private static final ScopedValue<Boolean> IN_TICK = ScopedValue.newInstance();
    private static final AtomicInteger BLOCKED = new AtomicInteger();

    private TickThreads() {}

    /** Makes the calling thread count as one, as it must where a program ticks its instances by itself. */
    public static void tick(Runnable tick) {
        ScopedValue.where(IN_TICK, true).run(tick);
    }

    public static boolean isCurrent() {
        return IN_TICK.isBound() || isMinestoms(Thread.currentThread());
    }

    /** A wait that may last until a tick has ended. Close it when that is over. */
    public interface Wait extends AutoCloseable {
        @Override
        void close();
    }

    /** Says that this thread is about to wait. If it runs the tick, that tick cannot end first. */
    public static Wait waiting() {
        if (!isCurrent()) return () -> {};
        BLOCKED.incrementAndGet();
        return BLOCKED::decrementAndGet;
    }

    public static boolean isAnyWaiting() {
        return BLOCKED.get() > 0;
    }

    /** For a server that is stopping: whether game code may still finish a tick. Code that ended the JVM will not. */
    public static boolean isAnyInGameCode() {
        return Thread.getAllStackTraces().entrySet().stream()
                .filter(thread -> isMinestoms(thread.getKey()))
                .map(thread -> Stream.of(thread.getValue())
                        .map(StackTraceElement::getMethodName)
                        .collect(Collectors.toSet()))
                .anyMatch(methods ->
                        methods.contains("tick") && !methods.contains("exit") && !methods.contains("updateAndAwait"));
    }

    private static boolean isMinestoms(Thread thread) {
        return thread instanceof TickThread || thread instanceof TickSchedulerThread;
    }
}
