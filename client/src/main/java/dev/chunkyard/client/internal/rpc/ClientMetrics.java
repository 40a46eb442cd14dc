package dev.chunkyard.client.internal.rpc;

import java.time.Duration;
import java.util.function.Supplier;

/** What the client measures. An interface, so that Micrometer is needed only by those who use it. */
public interface ClientMetrics {
    ClientMetrics NONE = new ClientMetrics() {};

    default void watchOldestUnansweredSave(Supplier<Duration> age) {}

    default void loaded(long nanos) {}

    default void saved(long nanos) {}

    default void retried() {}

    default void conflicts(int count) {}
}
