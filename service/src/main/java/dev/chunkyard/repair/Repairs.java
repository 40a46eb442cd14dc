package dev.chunkyard.repair;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.state.QuarantinedSaves;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.writeback.Backpressure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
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
            int soundChunks, List<Damage> damage, @Nullable Path quarantine) {
        Report with(List<Damage> more) {
            return new Report(
                    soundChunks, Stream.concat(damage.stream(), more.stream()).toList(), quarantine);
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Repairs.class);

    private final Volume volume;
    private final Path data;
    private final LiveRegions regions;
    private final QuarantinedSaves saves;
    private final OtherCopies others;
    private final Background background;
    private final Backpressure backpressure;

    public Repairs(
            Volume volume,
            Path data,
            LiveRegions regions,
            QuarantinedSaves saves,
            OtherCopies others,
            Background background,
            Backpressure backpressure) {
        this.volume = volume;
        this.data = data;
        this.regions = regions;
        this.saves = saves;
        this.others = others;
        this.background = background;
        this.backpressure = backpressure;
    }

    /** On every node. */
    public Report verify(Dimension dimension, RegionPos pos) throws IOException {
        return verifyOwn(dimension, pos).with(others.check(dimension, pos, false));
    }

    /** On every node, this one first, so that the others find what it has salvaged. */
    public Report repair(Dimension dimension, RegionPos pos) throws IOException {
        return repairOwn(dimension, pos).with(others.check(dimension, pos, true));
    }

    public Report verifyOwn(Dimension dimension, RegionPos pos) throws IOException {
        return regions.read(dimension, pos, region -> {
            RegionCheck check = check(dimension, region);
            return new Report(check.sound().size(), check.damage(), null);
        });
    }

    /** Leaves a sound region as it is. */
    public Report repairOwn(Dimension dimension, RegionPos pos) throws IOException {
        Report found = verifyOwn(dimension, pos);
        if (found.damage().isEmpty()) return found;
        backpressure.checkDisk();

        try {
            backpressure.awaitMemory(dimension.world());
        } catch (Refusal _) {
            // The checkpoint that would make room may be failing on this very damage.
        }
        return regions.change(dimension, pos, region -> rebuild(dimension, region));
    }

    private RegionCheck check(Dimension dimension, RegionFile region) throws IOException {
        return RegionCheck.of(region, dimension.hasSky(), background);
    }

    private Report rebuild(Dimension dimension, RegionFile region) throws IOException {
        RegionCheck check = check(dimension, region);
        if (check.damage().isEmpty()) return new Report(check.sound().size(), List.of(), null);
        Path quarantine = Quarantine.keep(volume, data, dimension, region, check.damage());

        SortedMap<ChunkPos, RegionWriter.Source> chunks = new TreeMap<>();
        check.sound()
                .forEach((pos, verdict) -> chunks.put(
                        pos,
                        new RegionWriter.Source(
                                () -> requireNonNull(region.read(pos).payload()), verdict)));
        Map<ChunkPos, RegionWriter.Source> salvaged = Salvage.of(volume, region, dimension.hasSky());
        SortedMap<ChunkPos, Damage.Remedy> remedies = new TreeMap<>();
        Set<ChunkPos> copied = new TreeSet<>();
        for (ChunkPos pos : region.chunks()) {
            if (chunks.containsKey(pos)) continue;
            if (regions.remembered(dimension, pos) instanceof RegionWriter.Source exact) {
                chunks.put(pos, exact);
                continue;
            }
            Decoded elsewhere = others.chunk(dimension, pos);
            if (!(elsewhere instanceof Decoded.Unusable)) {
                copied.add(pos);
                if (elsewhere instanceof Decoded.Finished sound) {
                    Payload payload = ChunkEncoder.encode(sound.chunk(), null);
                    chunks.put(pos, new RegionWriter.Source(() -> payload, Verdict.UNLIT));
                }
            } else if (salvaged.get(pos) instanceof RegionWriter.Source copy) {
                chunks.put(pos, copy);
                remedies.put(pos, Damage.Remedy.SALVAGED);
            } else {
                remedies.put(pos, Damage.Remedy.LOST);
            }
        }
        // In the same file, so that no crash leaves a sound region whose saves are still in quarantine.
        for (var missed : saves.missedBy(dimension, remedies.keySet()).entrySet()) {
            ChunkPos pos = missed.getKey();
            ChunkData found = chunks.get(pos) instanceof RegionWriter.Source copy
                            && ChunkDecoder.decode(copy.bytes().read(), pos, false) instanceof Decoded.Finished finished
                    ? finished.chunk()
                    : null;
            if (!(missed.getValue().apply(found) instanceof ChunkData caughtUp)) continue;
            chunks.put(pos, new RegionWriter.Source(() -> ChunkEncoder.encode(caughtUp, null), Verdict.UNLIT));
            remedies.put(pos, Damage.Remedy.SALVAGED);
        }
        regions.replace(dimension, region.pos(), chunks, Sets.union(remedies.keySet(), copied));

        List<Damage> done = check.damage().stream()
                .map(damage -> damage.chunk() == null
                        ? (remedies.isEmpty() && !copied.isEmpty()
                                ? damage.after(Damage.Remedy.REWRITTEN)
                                : damage.afterFinding(chunks.size()))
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
