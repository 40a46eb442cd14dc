package dev.chunkyard.cli;

import dev.chunkyard.cluster.Survivor;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.NodeWiring;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "recover",
        description =
                "When a majority is gone for good: make a stopped node's folder a single server's, or revive some groups from it.")
@SuppressWarnings("NullAway.Init")
final class RecoverCommand implements Callable<Integer> {
    record Copy(
            int group,
            int endSlot,
            String holdsChangesUntil,
            @Nullable String damage) {}

    /** The time and the damage are those of the first of {@code groups}. There is none if a merge was only finished. */
    record Recovered(
            String node,
            @Nullable String holdsChangesUntil,
            @Nullable String damage,
            List<Copy> groups,
            List<String> notes) {}

    @Option(names = "--data", paramLabel = "DIR", required = true, description = "The node's data folder.")
    private Path data;

    @Option(
            names = "--group",
            paramLabel = "NUMBER",
            description = "Keep the node in its cluster, as the only member of this group. May be repeated.")
    private List<Integer> groups = new ArrayList<>();

    @Mixin
    private Confirmation confirmation;

    @Mixin
    private Output output;

    @Override
    public Integer call() throws IOException {
        confirmation.require(
                groups.isEmpty()
                        ? "Take " + data
                                + " out of its cluster? The other nodes must never start again on their folders."
                        : "Make " + data + " the only copy of groups " + groups
                                + "? What only their other members hold is lost," + " also if those are running.");
        Survivor.Outcome outcome = NodeWiring.recover(
                new LocalDisk(), Settings.defaults().with(HistoryPolicy.WHOLE), data, new TreeSet<>(groups));

        List<Copy> copies = outcome.groups().stream()
                .map(copy -> new Copy(copy.group(), copy.endSlot(), until(copy), copy.damage()))
                .toList();
        Copy first = copies.isEmpty() ? null : copies.getFirst();
        output.print(
                new Recovered(
                        outcome.node(),
                        first == null ? null : first.holdsChangesUntil(),
                        first == null ? null : first.damage(),
                        copies,
                        outcome.notes()),
                out -> {
                    out.println("Recovered node " + outcome.node() + ".");
                    outcome.groups().forEach(copy -> describe(copy, out));
                    outcome.notes().forEach(out::println);
                    out.println(
                            "Saves that the other nodes answered without it are missing. Its last few may never have been answered.");
                    out.println(
                            groups.isEmpty()
                                    ? "Restart the shards, and start it alone or with empty peers."
                                    : "Restart the shards, and start it as before. The cluster then gives these groups copies again.");
                });
        return Exit.OK.code();
    }

    private static void describe(Survivor.Copy copy, PrintWriter out) {
        String subject = copy.endSlot() - copy.group() == Slots.COUNT
                ? "Its last change"
                : "The last change of group " + copy.group() + " (slots to " + (copy.endSlot() - 1) + ")";
        out.println(subject + " is from "
                + (copy.lastChange() == null
                        ? "before " + until(copy) + ", when it last wrote its files, and may be much older."
                        : until(copy) + "."));
        if (copy.damage() != null) out.println("Its log could not be read to the end: " + copy.damage());
    }

    private static String until(Survivor.Copy copy) {
        return Objects.requireNonNullElse(copy.lastChange(), copy.checkpoint()).toString();
    }
}
