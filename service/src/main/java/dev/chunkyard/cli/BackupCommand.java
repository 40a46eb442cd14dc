package dev.chunkyard.cli;

import static java.util.Objects.requireNonNullElse;

import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.restore.Verification;
import dev.chunkyard.backup.store.Vault;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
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
                String line, String from, @Nullable String to, String state) {}

        private record Result(List<Row> spans, List<String> problems) {}

        @Mixin
        private BackupPlace place = new BackupPlace();

        @Mixin
        private Output output = new Output();

        @Override
        public Integer call() throws IOException {
            List<Row> rows = new ArrayList<>();
            List<String> problems = new ArrayList<>();
            Vault vault = place.open();
            try (var _ = vault.store()) {
                for (Line line : place.lines(vault)) {
                    rows.addAll(rows(line));
                    line.problems().stream().limit(1).forEach(problem -> problems.add(problem.getMessage()));
                }
            }
            output.print(new Result(rows, problems), out -> {
                Output.table(
                        out,
                        List.of("LINE", "FROM", "TO", "STATE"),
                        rows,
                        row -> List.of(row.line(), row.from(), requireNonNullElse(row.to(), ""), row.state()));
                problems.forEach(out::println);
            });
            return (problems.isEmpty() ? Exit.OK : Exit.DAMAGED).code();
        }

        private static List<Row> rows(Line line) {
            String name = line.id().name();
            List<Line.Span> spans = line.spans();
            if (spans.isEmpty())
                return List.of(new Row(name, "", null, line.problems().isEmpty() ? "no base yet" : "unreadable"));
            List<Row> rows = new ArrayList<>();
            for (int i = 0; i < spans.size(); i++) {
                Line.Span span = spans.get(i);
                rows.add(new Row(name, span.from().toString(), span.to().toString(), "restorable"));
                if (!span.open())
                    rows.add(new Row(
                            name,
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
            Map<String, Verification.Report> reports = new TreeMap<>();
            Vault vault = place.open();
            try (var _ = vault.store();
                    Progress progress = output.progress()) {
                List<Line> lines = place.lines(vault);
                if (lines.stream()
                        .allMatch(line ->
                                line.bases().isEmpty() && line.problems().isEmpty()))
                    throw new Failure(Exit.NOT_FOUND, "the backup has no base yet, so nothing can be restored");
                for (Line line : lines) reports.put(line.id().name(), Verification.of(vault, line, progress::update));
            }
            output.print(
                    reports,
                    out -> reports.forEach((line, report) -> {
                        report.problems().forEach(out::println);
                        out.println("Line " + line + ": read " + report.objects() + " objects, "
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
    }
}
