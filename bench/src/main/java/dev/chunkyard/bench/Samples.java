package dev.chunkyard.bench;

import java.util.ArrayList;
import java.util.List;

/** Measurements of one thing. */
final class Samples {
    private final List<Double> values = new ArrayList<>();

    void add(double value) {
        values.add(value);
    }

    void addAll(Samples more) {
        values.addAll(more.values);
    }

    /** Adds the microseconds that the work takes. */
    void time(Runnable work) {
        long start = System.nanoTime();
        work.run();
        add((System.nanoTime() - start) / 1e3);
    }

    Samples first(int count) {
        Samples first = new Samples();
        first.values.addAll(values.subList(0, count));
        return first;
    }

    int count() {
        return values.size();
    }

    double quantile(double share) {
        return values.stream().sorted().toList().get(Math.max(0, (int) Math.ceil(share * count()) - 1));
    }

    double median() {
        return quantile(0.5);
    }

    double mean() {
        return values.stream().mapToDouble(Double::doubleValue).average().orElseThrow();
    }

    /** Each of these by the one that was taken in the same round. */
    Samples over(Samples other) {
        Samples ratios = new Samples();
        for (int i = 0; i < count(); i++) ratios.add(values.get(i) / other.values.get(i));
        return ratios;
    }

    /** As "median (least to most)". */
    String spread() {
        return "%s (%s to %s)".formatted(round(median()), round(quantile(0)), round(quantile(1)));
    }

    String percentiles() {
        return "median %s, p99 %s, most %s, of %,d"
                .formatted(round(median()), round(quantile(0.99)), round(quantile(1)), count());
    }

    static String round(double value) {
        return value >= 100
                ? "%,.0f".formatted(value)
                : value >= 10 ? "%.1f".formatted(value) : "%.2f".formatted(value);
    }
}
