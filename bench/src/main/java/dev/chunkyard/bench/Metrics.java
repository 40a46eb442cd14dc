package dev.chunkyard.bench;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One scrape of a server, by series. */
record Metrics(Map<String, Double> series) {
    private static final Pattern BOUND = Pattern.compile("le=\"([^\"]+)\"");

    static Metrics parse(String text) {
        return new Metrics(text.lines()
                .filter(line -> !line.startsWith("#") && !line.isBlank())
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> number(line.substring(line.lastIndexOf(' ') + 1)))));
    }

    /** Of the series that start so. */
    double sum(String prefix) {
        return starting(prefix).mapToDouble(Map.Entry::getValue).sum();
    }

    Metrics since(Metrics earlier) {
        Map<String, Double> grown = new HashMap<>(series);
        grown.replaceAll((name, value) -> value - earlier.series.getOrDefault(name, 0.0));
        return new Metrics(grown);
    }

    /** The upper bound of the bucket that holds a quantile, over the bucket series that start so. */
    double quantileBound(String prefix, double quantile) {
        TreeMap<Double, Double> counts = new TreeMap<>();
        starting(prefix).forEach(bucket -> {
            Matcher bound = BOUND.matcher(bucket.getKey());
            if (bound.find()) counts.merge(number(bound.group(1)), bucket.getValue(), Double::sum);
        });
        double rank = quantile * counts.lastEntry().getValue();
        return counts.entrySet().stream()
                .filter(bucket -> bucket.getValue() >= rank)
                .findFirst()
                .orElseThrow()
                .getKey();
    }

    private Stream<Map.Entry<String, Double>> starting(String prefix) {
        if (series.keySet().stream().noneMatch(name -> name.startsWith(prefix)))
            throw new IllegalStateException("the server has no metric " + prefix);
        return series.entrySet().stream().filter(entry -> entry.getKey().startsWith(prefix));
    }

    private static double number(String text) {
        return Double.parseDouble(text.replace("Inf", "Infinity"));
    }
}
