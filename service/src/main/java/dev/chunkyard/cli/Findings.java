package dev.chunkyard.cli;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.DamageFound;
import dev.chunkyard.v1.DamageReport;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What {@code verify} or {@code repair} reported. {@code unchecked} names the nodes that did not answer, with the cause. */
record Findings(long regions, long soundChunks, List<Finding> damage, List<String> quarantine, List<String> unchecked) {
    record Finding(
            String world,
            String dimension,
            String file,
            @Nullable ChunkPos chunk,
            String kind,
            String detail,
            @Nullable String remedy) {
        boolean isUnmended() {
            return remedy == null || remedy.equals("lost");
        }
    }

    static Findings collect(Iterator<DamageReport> reports, Output output, String task) {
        long regions = 0, sound = 0;
        List<Finding> damage = new ArrayList<>();
        List<String> quarantine = new ArrayList<>();
        Set<String> unchecked = new TreeSet<>();
        try (Progress progress = output.progress()) {
            progress.begin(task, "regions");
            while (reports.hasNext()) {
                DamageReport report = reports.next();
                progress.update(report.getProgress());
                if (report.hasProgress()) regions++;
                sound += report.getSoundChunks();
                for (DamageFound found : report.getDamageList()) {
                    if (found.getKind() == DamageFound.Kind.UNCHECKED) unchecked.add(found.getDetail());
                    else damage.add(finding(found));
                }
                if (!report.getQuarantine().isEmpty()) quarantine.add(report.getQuarantine());
            }
        }
        return new Findings(regions, sound, damage, quarantine, List.copyOf(unchecked));
    }

    static Findings sum(List<Findings> parts) {
        return new Findings(
                parts.stream().mapToLong(Findings::regions).sum(),
                parts.stream().mapToLong(Findings::soundChunks).sum(),
                parts.stream().flatMap(part -> part.damage.stream()).toList(),
                parts.stream().flatMap(part -> part.quarantine.stream()).toList(),
                parts.stream()
                        .flatMap(part -> part.unchecked.stream())
                        .distinct()
                        .toList());
    }

    void requireEveryNode() {
        if (!unchecked.isEmpty())
            throw new Failure(
                    Exit.UNAVAILABLE,
                    "the copies on " + String.join(" and ", unchecked) + " were not checked; all others are sound");
    }

    private static Finding finding(DamageFound found) {
        return new Finding(
                found.getWorld(),
                found.getDimension(),
                found.getFile(),
                found.hasChunk()
                        ? new ChunkPos(found.getChunk().getX(), found.getChunk().getZ())
                        : null,
                found.getKind().name().toLowerCase(Locale.ROOT),
                found.getDetail(),
                found.getRemedy() == DamageFound.Remedy.REMEDY_UNSPECIFIED
                        ? null
                        : found.getRemedy().name().toLowerCase(Locale.ROOT));
    }

    void print(PrintWriter out) {
        if (!damage.isEmpty()) {
            Output.table(
                    out,
                    List.of("WORLD", "DIMENSION", "FILE", "CHUNK", "FAULT", "REMEDY", "DETAIL"),
                    damage,
                    each -> List.of(
                            each.world(),
                            each.dimension(),
                            each.file(),
                            Objects.toString(each.chunk(), "-"),
                            each.kind(),
                            Objects.toString(each.remedy(), "-"),
                            each.detail()));
        }
        quarantine.forEach(folder -> out.println("The damaged files are kept on the server in " + folder));
        out.println("Regions read: " + regions + ". Sound chunks: " + soundChunks + ". Faults: " + damage.size() + ".");
    }
}
