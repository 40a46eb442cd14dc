package dev.chunkyard.backup.line;

import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lines of a store, less those that an operator's choice rules out. A line that is named stands alone for its group. */
public final class Lines {
    private final Vault vault;
    private final List<Line> all;
    private final Set<String> named;

    private Lines(Vault vault, List<Line> all, Set<String> named) {
        this.vault = vault;
        this.all = all;
        this.named = named;
    }

    public static Lines read(Vault vault, Collection<String> named) throws IOException {
        List<Line> all = Line.all(vault, null);
        for (String name : named) {
            if (all.stream().noneMatch(line -> line.id().name().equals(name)))
                throw Refusal.notFound(
                        "there is no backup in line " + Names.quote(name) + "; see `chunkyard backup list`");
        }
        if (all.isEmpty()) throw Refusal.notFound("there is no backup there");
        return new Lines(vault, all, Set.copyOf(named));
    }

    /** By family, group and age. */
    public List<Line> chosen() {
        Stream<Line> lines = named.isEmpty()
                ? all.stream()
                : firsts().stream().flatMap(first -> Stream.concat(Stream.of(first), others(first).stream()));
        return lines.distinct()
                .sorted(Comparator.comparingInt(Line::family)
                        .thenComparingInt(line -> line.id().group()))
                .toList();
    }

    public List<Family> families() {
        return firsts().stream().map(this::family).toList();
    }

    /** The one that had begun by a time, or at all. */
    public Family familyAt(@Nullable Instant at) {
        if (Line.only(firsts(), Line.millis(at)) instanceof Line first) return family(first);
        throw Refusal.notFound(
                firsts().isEmpty()
                        ? "group 0 has no backup there; see `chunkyard backup list`"
                        : "there is no backup there as old as " + at + "; see `chunkyard backup list`");
    }

    private Family family(Line first) {
        Set<Integer> claimed = all.stream()
                .filter(line -> line.id().group() == 0)
                .map(Line::family)
                .collect(Collectors.toSet());
        List<Line> orphans = all.stream()
                .filter(line -> first.family() == 0 && !claimed.contains(line.family()) && !line.isUnreadable())
                .toList();
        return new Family(vault, first, others(first), orphans);
    }

    private List<Line> firsts() {
        return choose(all.stream().filter(line -> line.id().group() == 0).toList());
    }

    /** After a change of key each group has a line for either, and choosing the first group's chooses for all. */
    private List<Line> others(Line first) {
        boolean rekeyed = all.stream().anyMatch(line -> line.id().group() == 0 && line.isUnreadable());
        return all.stream()
                .filter(line -> line.id().group() != 0 && line.family() == first.family())
                .filter(line -> !rekeyed || !line.isUnreadable())
                .collect(Collectors.groupingBy(line -> line.id().group()))
                .values()
                .stream()
                .flatMap(lines -> choose(lines).stream())
                .toList();
    }

    private List<Line> choose(List<Line> ofOneGroup) {
        List<Line> wanted = ofOneGroup.stream()
                .filter(line -> named.contains(line.id().name()))
                .toList();
        return wanted.isEmpty() ? ofOneGroup : wanted;
    }
}
