package dev.chunkyard.cli;

import dev.chunkyard.source.ExportTarget;
import dev.chunkyard.v1.ExportWorldRequest;
import dev.chunkyard.v1.ExportWorldResponse;
import dev.chunkyard.v1.TransferServiceGrpc;
import dev.chunkyard.v1.WorldReport;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        description =
                "Write a world, as it is at one moment, to this machine as plain Anvil or Polar. Saves go on meanwhile.")
final class ExportCommand extends RemoteCommand implements Callable<Integer> {
    private enum Layout {
        CLASSIC,
        MODERN
    }

    @Parameters(index = "0", paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Parameters(
            index = "1",
            paramLabel = "DIR",
            description = "A new or empty folder, or a new file whose name ends in .zip or .polar.")
    private Path path = Path.of("");

    @Option(names = "--snapshot", paramLabel = "NAME", description = "Export this snapshot of the world.")
    private String snapshot = "";

    @Option(
            names = "--layout",
            paramLabel = "classic|modern",
            description = "The folders of before Minecraft 26.1, or of since (default: as stored).")
    private @Nullable Layout layout;

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "For a Polar map, which dimension (default: the overworld).")
    private String dimension = "";

    @Override
    public Integer call() throws IOException {
        ExportWorldRequest.Builder request = ExportWorldRequest.newBuilder()
                .setWorld(Connection.world(world))
                .setSnapshot(snapshot);
        if (layout != null) request.setLayout(ExportWorldRequest.Layout.valueOf(layout.name()));
        WorldReport report = WorldReport.getDefaultInstance();
        try (ExportTarget target = new ExportTarget(path, world);
                Progress progress = output.progress()) {
            if (target.isPolar() ? layout != null : !dimension.isEmpty())
                throw new Failure(
                        Exit.USAGE, "--layout is for Anvil, and --dimension for a file whose name ends in .polar");
            request.setPolar(target.isPolar()).setPolarDimension(dimension);
            long total = 0;
            long received = 0;
            for (var stream = TransferServiceGrpc.newBlockingStub(connection.channel())
                            .exportWorld(request.build());
                    stream.hasNext(); ) {
                ExportWorldResponse news = stream.next();
                switch (news.getNewsCase()) {
                    case BYTES -> total = news.getBytes();
                    case PIECE -> {
                        target.piece(
                                news.getPiece().getPath(),
                                news.getPiece().getData().toByteArray());
                        received += news.getPiece().getData().size();
                        progress.updateBytes("Receiving", received, total);
                    }
                    case PROGRESS -> progress.update(news.getProgress());
                    case REPORT -> report = news.getReport();
                    case NEWS_NOT_SET -> {}
                }
            }
            if (received != total)
                throw new Failure(Exit.FAILED, "the server announced " + total + " bytes and sent " + received);
            target.finish();
        }
        WorldReports.print(output, "Exported world " + Names.quote(world) + " to " + path + ".", report);
        WorldReports.failOverDamage(report, "the export is whole, but it");
        return Exit.OK.code();
    }
}
