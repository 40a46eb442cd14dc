package dev.chunkyard.cli;

import dev.chunkyard.survey.Survey;
import dev.chunkyard.v1.BlockBox;
import dev.chunkyard.v1.DimensionReport;
import dev.chunkyard.v1.WorldReport;
import java.io.PrintWriter;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Prints what a world holds, as import, export and inspect all do. */
final class WorldReports {
    private WorldReports() {}

    static void print(Output output, String headline, WorldReport report) {
        output.print(Messages.plain(report), out -> {
            out.println(headline);
            report.getDimensionsList().forEach(dimension -> print(out, dimension));
            if (report.getNotesCount() > 0) out.println();
            report.getNotesList().forEach(note -> out.println("Note: " + note));
        });
    }

    /** Ends the command with {@link Exit#DAMAGED} if the report counts any damage. */
    static void failOverDamage(WorldReport report, String lead) {
        long damaged = report.getDimensionsList().stream()
                .mapToLong(DimensionReport::getDamaged)
                .sum();
        if (damaged > 0) throw new Failure(Exit.DAMAGED, lead + " has damage in " + Survey.chunks(damaged));
    }

    private static void print(PrintWriter out, DimensionReport report) {
        out.println();
        out.println(report.getDimension() + (report.getHasSky() ? ", with sky light" : ", without sky light"));
        line(
                out,
                "chunks",
                "%d finished (%d unlit, %d mixed), %d unfinished, %d damaged, %d too old"
                        .formatted(
                                report.getFinished(),
                                report.getUnlit(),
                                report.getMixed(),
                                report.getUnfinished(),
                                report.getDamaged(),
                                report.getTooOld()));
        if (report.getVoidChunks() > 0) line(out, "void", Survey.chunks(report.getVoidChunks()));
        if (report.hasBounds()) {
            BlockBox box = report.getBounds();
            line(
                    out,
                    "extent",
                    "x %d to %d, y %d to %d, z %d to %d"
                            .formatted(
                                    box.getMinX(),
                                    box.getMaxX(),
                                    box.getMinY(),
                                    box.getMaxY(),
                                    box.getMinZ(),
                                    box.getMaxZ()));
            line(out, "block entities", String.valueOf(report.getBlockEntities()));
        }
        counts(out, "DataVersion", new TreeMap<>(report.getDataVersionsMap()).entrySet());
        counts(out, "unknown blocks", Messages.ranked(report.getUnknownBlocksMap()));
        report.getProblemsList().forEach(problem -> line(out, "damaged", problem));
    }

    private static void counts(PrintWriter out, String label, Collection<? extends Map.Entry<?, Long>> counts) {
        if (counts.isEmpty()) return;
        line(
                out,
                label,
                counts.stream()
                        .map(count -> count.getKey() + " in " + Survey.chunks(count.getValue()))
                        .collect(Collectors.joining(", ")));
    }

    static void line(PrintWriter out, String label, String text) {
        out.printf("  %-16s%s%n", label, Messages.safe(text));
    }
}
