package dev.chunkyard.cli;

import com.google.gson.stream.JsonWriter;
import dev.chunkyard.format.Box;
import dev.chunkyard.rpc.Wire;
import dev.chunkyard.survey.BlockQuery;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.v1.FindBlocksRequest;
import dev.chunkyard.v1.FindBlocksResponse;
import dev.chunkyard.v1.SurveyServiceGrpc;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.util.Iterator;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "find", description = "List where a block is, as: dimension x y z block.")
final class FindCommand extends RemoteCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Parameters(
            index = "1",
            paramLabel = "BLOCK",
            description = "Such as chest, '*command_block' or 'oak_slab[type=top]'.")
    private String block = "";

    @Option(names = "--area", paramLabel = AreaConverter.LABEL, description = "Only these blocks, corners included.")
    private @Nullable Box area;

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "Only this dimension (default: the overworld with --area, and else all).")
    private String dimension = "";

    @Option(names = "--limit", paramLabel = "N", description = "Stop after N blocks; 0 for no limit (default: 1000).")
    private long limit = 1000;

    /** Prints blocks as they come, since there may be more than memory holds. */
    @Override
    public Integer call() throws IOException {
        if (limit < 0) throw new Failure(Exit.USAGE, "--limit cannot be negative");
        BlockQuery query = BlockQuery.parse(block);
        FindBlocksRequest.Builder request = FindBlocksRequest.newBuilder()
                .setDimension(Connection.dimension(world, dimension))
                .setBlock(block)
                .setLimit(limit);
        if (area != null) request.setArea(Wire.box(area));
        Iterator<FindBlocksResponse> stream =
                SurveyServiceGrpc.newBlockingStub(connection.channel()).findBlocks(request.build());
        FindBlocksResponse news = stream.next();
        JsonWriter json = output.isJson()
                ? new JsonWriter(output.out()).beginObject().name("found").beginArray()
                : null;
        long count = 0;
        try (Progress progress = output.progress()) {
            for (; !news.hasEnd(); news = stream.next()) {
                // A bar would get between the lines.
                if (news.hasProgress() && count == 0) progress.update(news.getProgress());
                if (news.getFoundCount() > 0) progress.close();
                for (FindBlocksResponse.Found found : news.getFoundList()) print(found, json);
                count += news.getFoundCount();
            }
        }
        FindBlocksResponse.End end = news.getEnd();
        if (json != null) {
            json.endArray()
                    .name("more")
                    .value(end.getMore())
                    .name("unreadableChunks")
                    .value(end.getUnreadableChunks())
                    .endObject();
            output.out().println();
        }
        output.out().flush();
        output.err().println("Found " + count + (end.getMore() ? ", and there are more: raise --limit." : "."));
        if (count == 0 && !query.namesKnownBlock())
            output.err().println("The game has no block " + Names.quote(block) + ". Is it misspelt?");
        if (end.getUnreadableChunks() > 0)
            output.err()
                    .println(Survey.chunks(end.getUnreadableChunks())
                            + " could not be searched, being damaged or too old.");
        return (end.getDamagedChunks() > 0 ? Exit.DAMAGED : Exit.OK).code();
    }

    private void print(FindBlocksResponse.Found found, @Nullable JsonWriter json) throws IOException {
        if (json == null) {
            output.out()
                    .println(found.getDimension() + " " + found.getX() + " " + found.getY() + " " + found.getZ() + " "
                            + Messages.safe(found.getBlock()));
            return;
        }
        json.beginObject().name("dimension").value(found.getDimension());
        json.name("x")
                .value(found.getX())
                .name("y")
                .value(found.getY())
                .name("z")
                .value(found.getZ());
        json.name("block").value(found.getBlock()).endObject();
    }
}
