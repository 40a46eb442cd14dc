package dev.chunkyard.cli;

import dev.chunkyard.survey.Survey;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.v1.TrimProgress;
import dev.chunkyard.world.Names;
import java.util.Iterator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "trim", description = "Free the disk that a world's void chunks take, while shards go on using it.")
final class TrimCommand extends RemoteCommand implements Runnable {
    record Result(String world, long chunks, long bytesBefore, long bytesAfter) {}

    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Override
    public void run() {
        Iterator<TrimProgress> steps =
                MapServiceGrpc.newBlockingStub(connection.channel()).trim(Connection.world(world));
        TrimProgress last = TrimProgress.getDefaultInstance();
        try (Progress progress = output.progress()) {
            progress.begin("Trimming", "regions");
            while (steps.hasNext()) {
                last = steps.next();
                progress.update(last.getProgress());
            }
        }
        output.print(
                new Result(world, last.getChunks(), last.getBytesBefore(), last.getBytesAfter()),
                "Trimmed " + Survey.chunks(last.getChunks()) + " of world " + Names.quote(world)
                        + ". Its regions went from " + (last.getBytesBefore() >> 10) + " to "
                        + (last.getBytesAfter() >> 10) + " KiB.");
    }
}
