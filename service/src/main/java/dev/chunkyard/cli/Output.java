package dev.chunkyard.cli;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --json} option, and the one way for a command to print its result. */
final class Output {
    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Option(names = "--json", order = 900, description = "Print the result as JSON.")
    private boolean json;

    boolean isJson() {
        return json;
    }

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    PrintWriter err() {
        return spec.commandLine().getErr();
    }

    /** Prints {@code result}, made of records, maps and lists, as JSON if that was asked for, and else the text. */
    void print(Object result, Consumer<PrintWriter> text) {
        if (json) out().println(gson().toJson(result));
        else text.accept(out());
    }

    void print(Object result, String line) {
        print(result, out -> out.println(line));
    }

    /** Progress bars on standard error. */
    Progress progress() {
        return new Progress(err());
    }

    /** Prints a row for each item, in aligned columns under a heading. */
    static <T> void table(PrintWriter out, List<String> heading, List<T> items, Function<T, List<?>> cells) {
        List<List<?>> rows = items.stream().map(cells).toList();
        int[] widths = heading.stream().mapToInt(String::length).toArray();
        for (List<?> row : rows) {
            for (int i = 0; i < widths.length; i++)
                widths[i] = Math.max(widths[i], String.valueOf(row.get(i)).length());
        }
        printRow(out, widths, heading);
        rows.forEach(row -> printRow(out, widths, row));
    }

    private static Gson gson() {
        return new GsonBuilder()
                .setPrettyPrinting()
                .disableHtmlEscaping()
                .serializeNulls()
                .create();
    }

    private static void printRow(PrintWriter out, int[] widths, List<?> row) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            String cell = String.valueOf(row.get(i));
            line.append(Messages.safe(cell)).repeat(' ', widths[i] - cell.length() + 2);
        }
        out.println(line.toString().stripTrailing());
    }
}
