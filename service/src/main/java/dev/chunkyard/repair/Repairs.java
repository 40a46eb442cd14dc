package dev.chunkyard.repair;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.world.Dimension;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SetAside;
import dev.chunkyard.world.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Verifies and repairs one region at a time. Both read the disk afresh, and trust nothing that is held in memory. */
public final class Repairs {
    /**
     * What one region held.
     *
     * @param quarantine where its files were kept, if it was rewritten
     */
    public record Report(
            int soundChunks, List<Damage> damage, @Nullable Path quarantine) {}

    private static final Logger LOG = LoggerFactory.getLogger(Repairs.class);

    private final Store store;

    public Repairs(Store store) {
        this.store = store;
    }

    public Report verify(Dimension dimension, RegionPos pos) throws IOException {
        return store.mending().read(dimension, pos, region -> {
            RegionCheck check = check(dimension, region);
            return new Report(check.sound().size(), check.damage(), null);
        });
    }

    /** Leaves a sound region as it is. */
    public Report repair(Dimension dimension, RegionPos pos) throws IOException {
        Report found = verify(dimension, pos);
        if (found.damage().isEmpty()) return found;
        store.room().checkDisk();
        store.lighting().settle();
        try {
            store.room().awaitMemory();
        } catch (Refusal _) {
            // The checkpoint that would make room may be failing on this very damage.
        }
        Set<ChunkPos> changed = new HashSet<>();
        Report report = store.mending().change(dimension, pos, region -> rebuild(dimension, region, changed));
        SetAside.apply(store, dimension, changed);
        return report;
    }

    private RegionCheck check(Dimension dimension, RegionFile region) throws IOException {
        return RegionCheck.of(
                region, dimension.hasSky(), store.workers(), store.background().account());
    }

    /** Adds to {@code changed} the chunks that were salvaged or lost. */
    private Report rebuild(Dimension dimension, RegionFile region, Set<ChunkPos> changed) throws IOException {
        RegionCheck check = check(dimension, region);
        if (check.damage().isEmpty()) return new Report(check.sound().size(), List.of(), null);
        Path quarantine = Quarantine.keep(store.volume(), store.folder(), dimension, region, check.damage());

        SortedMap<ChunkPos, RegionWriter.Source> chunks = new TreeMap<>();
        check.sound()
                .forEach((pos, verdict) -> chunks.put(
                        pos,
                        new RegionWriter.Source(
                                () -> requireNonNull(region.read(pos).payload()), verdict)));
        Map<ChunkPos, RegionWriter.Source> salvaged = Salvage.of(store.volume(), region, dimension.hasSky());
        SortedMap<ChunkPos, Damage.Remedy> remedies = new TreeMap<>();
        for (ChunkPos pos : region.chunks()) {
            if (chunks.containsKey(pos)) continue;
            if (store.mending().remembered(dimension, pos) instanceof RegionWriter.Source exact) {
                chunks.put(pos, exact);
            } else if (salvaged.get(pos) instanceof RegionWriter.Source copy) {
                chunks.put(pos, copy);
                remedies.put(pos, Damage.Remedy.SALVAGED);
            } else {
                remedies.put(pos, Damage.Remedy.LOST);
            }
        }
        changed.addAll(remedies.keySet());
        store.mending().replace(dimension, region.pos(), chunks, changed);

        List<Damage> done = check.damage().stream()
                .map(damage -> damage.chunk() == null
                        ? damage.afterFinding(chunks.size())
                        : damage.after(remedies.getOrDefault(damage.chunk(), Damage.Remedy.REWRITTEN)))
                .toList();
        List<ChunkPos> lost = done.stream()
                .filter(damage -> damage.remedy() == Damage.Remedy.LOST)
                .flatMap(damage -> Stream.ofNullable(damage.chunk()))
                .toList();
        LOG.warn(
                "Rebuilt {} of {} with {} chunks{}. The damaged file is kept in {}",
                region.pos().fileName(),
                dimension,
                chunks.size(),
                lost.isEmpty() ? "" : ", and lost " + lost,
                quarantine);
        return new Report(chunks.size(), done, quarantine);
    }
}
