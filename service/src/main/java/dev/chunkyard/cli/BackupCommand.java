package dev.chunkyard.cli;

import static java.util.Objects.requireNonNullElse;

import dev.chunkyard.backup.line.Family;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.Lines;
import dev.chunkyard.backup.restore.Verification;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "backup",
        description = "Look at a backup. No server is needed.",
        subcommands = {BackupCommand.Show.class, BackupCommand.Verify.class})
final class BackupCommand {
    private BackupCommand() {}

    @Command(name = "list", description = "Show which times can be restored, and any gaps.")
    static final class Show implements Callable<Integer> {
        /** A gap that has not ended has no {@code to}. */
        private record Row(
                String line,
                int group,
                String from,
                @Nullable String to,
                String state) {}

        /** {@code whole} is for clusters with several groups, each under its first group's line. */
        private record Result(List<Row> spans, List<Row> whole, List<String> problems) {}

        @Mixin
        private BackupPlace place = new BackupPlace();

        @Mixin
        private Output output = new Output();

        @Override
        public Integer call() throws IOException {
            List<Row> rows = new ArrayList<>();
            List<Row> whole = new ArrayList<>();
            List<String> problems = new ArrayList<>();
            Vault vault = place.open();
            try (var _ = vault.store()) {
                Lines lines = place.lines(vault);
                for (Line line : lines.chosen()) {
                    rows.addAll(rows(line, line.spans(), line.problems().isEmpty() ? "no base yet" : "unreadable"));
                    line.problems().stream().limit(1).forEach(problem -> problems.add(problem.getMessage()));
                }
                for (Family family : lines.families()) {
                    if (family.isSpread()) whole.addAll(rows(family.first(), family.spans(), "never whole"));
                }
            }

            output.print(new Result(rows, whole, problems), out -> {
                if (!whole.isEmpty()) out.println("Each group:");
                table(out, rows, rows.stream().anyMatch(row -> row.group() > 0) || !whole.isEmpty());
                if (!whole.isEmpty()) {
                    out.println();
                    out.println("All groups together, as `restore --data` needs them:");
                    table(out, whole, false);
                }
                problems.forEach(out::println);
            });
            return (problems.isEmpty() ? Exit.OK : Exit.DAMAGED).code();
        }

        private static void table(PrintWriter out, List<Row> rows, boolean withGroups) {
            int first = withGroups ? 0 : 1;
            Output.table(
                    out,
                    List.of("GROUP", "LINE", "FROM", "TO", "STATE").subList(first, 5),
                    rows,
                    row -> List.<Object>of(
                                    row.group(), row.line(), row.from(), requireNonNullElse(row.to(), ""), row.state())
                            .subList(first, 5));
        }

        private static List<Row> rows(Line line, List<Line.Span> spans, String ifNone) {
            String name = line.id().name();
            int group = line.id().group();
            if (spans.isEmpty()) return List.of(new Row(name, group, "", null, ifNone));

            List<Row> rows = new ArrayList<>();
            for (int i = 0; i < spans.size(); i++) {
                Line.Span span = spans.get(i);
                rows.add(new Row(name, group, span.from().toString(), span.to().toString(), "restorable"));
                if (!span.open())
                    rows.add(new Row(
                            name,
                            group,
                            span.to().toString(),
                            i + 1 < spans.size() ? spans.get(i + 1).from().toString() : null,
                            "gap"));
            }
            return rows;
        }
    }

    @Command(name = "verify", description = "Read the whole backup back, and name what is missing or damaged.")
    static final class Verify implements Callable<Integer> {
        @Mixin
        private BackupPlace place = new BackupPlace();

        @Mixin
        private Output output = new Output();

        @Override
        public Integer call() throws IOException {
            Map<String, Verification.Report> reports = new LinkedHashMap<>();
            Map<String, String> titles = new HashMap<>();
            Vault vault = place.open();
            try (var _ = vault.store();
                    Progress progress = output.progress()) {
                Lines all = place.lines(vault);
                List<Line> lines = all.chosen();
                if (lines.stream()
                        .allMatch(line ->
                                line.bases().isEmpty() && line.problems().isEmpty()))
                    throw new Failure(Exit.NOT_FOUND, "the backup has no base yet, so nothing can be restored");
                for (Line line : lines) {
                    String name = line.id().name();
                    reports.put(name, Verification.of(vault, line, progress::update));
                    titles.put(
                            name,
                            "Line " + name
                                    + (line.family() == 0
                                            ? ""
                                            : ", of group " + line.id().group()));
                }
                for (Family family : all.families()) {
                    if (missingGroup(family) instanceof String problem)
                        reports.computeIfPresent(family.first().id().name(), (_, report) -> report.with(problem));
                }
            }
            output.print(
                    reports,
                    out -> reports.forEach((line, report) -> {
                        report.problems().forEach(out::println);
                        out.println(titles.get(line) + ": read " + report.objects() + " objects, "
                                + (report.bytes() >> 20) + " MiB. "
                                + (report.problems().isEmpty()
                                        ? "All are whole."
                                        : "Not every moment can be restored."));
                    }));
            return (reports.values().stream()
                                    .allMatch(report -> report.problems().isEmpty())
                            ? Exit.OK
                            : Exit.DAMAGED)
                    .code();
        }

        /** A line that is gone, or has not begun, leaves no object to miss. */
        private static @Nullable String missingGroup(Family family) {
            try {
                if (family.isSpread()) {
                    var _ = family.whole(null);
                }
                return null;
            } catch (Refusal e) {
                return e.kind() == Refusal.Kind.NOT_FOUND ? e.getMessage() : null;
            } catch (BadObjectException _) {
                // Its line's report names it.
                return null;
            }
        }
    }
}
