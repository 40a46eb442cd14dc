package dev.chunkyard.cli;

import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.ListWorldsResponse;
import dev.chunkyard.v1.WorldServiceGrpc;
import java.util.ArrayList;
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
        List<String> names = new ArrayList<>();
        ListWorldsResponse page;
        do {
            page = WorldServiceGrpc.newBlockingStub(connection.channel())
                    .listWorlds(ListWorldsRequest.newBuilder()
                            .setPrefix(prefix)
                            .setAfter(names.isEmpty() ? after : names.getLast())
                            .setPageSize(limit - names.size())
                            .build());
            names.addAll(page.getNamesList());
        } while (page.getMore() && names.size() < limit);
        output.print(new Result(names, page.getMore()), out -> names.forEach(out::println));
        if (output.isJson()) return;
        if (page.getMore()) output.err().println("There are more: pass the last name to --after.");
        else if (names.isEmpty()) output.err().println("No worlds.");
    }
}
