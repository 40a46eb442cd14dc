package dev.chunkyard.cli;

import dev.chunkyard.format.Box;
import dev.chunkyard.rpc.Wire;
import dev.chunkyard.v1.JobProgress;
import dev.chunkyard.v1.RelightRequest;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Names;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "relight", description = "Compute a world's light afresh from its blocks, while shards go on using it.")
final class RelightCommand extends RemoteCommand implements Runnable {
    record Result(String world, long chunks) {}

    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "Such as the_nether (default: all, or the overworld with --area).")
    private String dimension = "";

    @Option(names = "--area", paramLabel = AreaConverter.LABEL, description = "Only the chunks that this box touches.")
    private @Nullable Box area;

    @Override
    public void run() {
        RelightRequest.Builder request =
                RelightRequest.newBuilder().setDimension(Connection.dimension(world, dimension));
        if (area != null) request.setArea(Wire.box(area));
        Iterator<JobProgress> steps =
                WorldServiceGrpc.newBlockingStub(connection.channel()).relight(request.build());
        long chunks = 0;
        try (Progress progress = output.progress()) {
            progress.begin("Relighting", "chunks");
            while (steps.hasNext()) {
                JobProgress step = steps.next();
                progress.update(step);
                chunks = step.getDone();
            }
        }
        output.print(
                new Result(world, chunks), "Relit world " + Names.quote(world) + ": visited " + chunks + " chunks");
    }
}
