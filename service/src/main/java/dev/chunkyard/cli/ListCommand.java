package dev.chunkyard.cli;

import com.google.common.primitives.Ints;
import dev.chunkyard.transport.WorldNames;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.WorldServiceGrpc;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List the worlds, in order of name.")
final class ListCommand extends RemoteCommand implements Runnable {
    record Result(List<String> worlds, boolean more) {}

    @Option(names = "--prefix", paramLabel = "TEXT", description = "Only names that start like this.")
    private String prefix = "";

    @Option(names = "--after", paramLabel = "WORLD", description = "Only names after this one, for the next page.")
    private String after = "";

    @Option(names = "--limit", paramLabel = "N", description = "At most this many (default: all).")
    private int limit = Integer.MAX_VALUE;

    @Override
    public void run() {
        if (limit < 1) throw new Failure(Exit.USAGE, "--limit must be at least 1");
        List<String> found = WorldNames.after(
                        after,
                        (slot, last) -> connection
                                .channel()
                                .atSlot(
                                        slot,
                                        group -> WorldServiceGrpc.newBlockingStub(group)
                                                .listWorlds(ListWorldsRequest.newBuilder()
                                                        .setPrefix(prefix)
                                                        .setAfter(last)
                                                        .setPageSize(Ints.saturatedCast(limit + 1L))
                                                        .build())))
                .limit(limit + 1L)
                .toList();
        boolean more = found.size() > limit;
        List<String> names = more ? found.subList(0, limit) : found;
        output.print(new Result(names, more), out -> names.forEach(out::println));
        if (output.isJson()) return;
        if (more) output.err().println("There are more: pass the last name to --after.");
        else if (names.isEmpty()) output.err().println("No worlds.");
    }
}
