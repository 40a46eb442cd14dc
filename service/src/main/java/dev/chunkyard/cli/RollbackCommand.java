package dev.chunkyard.cli;

import dev.chunkyard.format.Box;
import dev.chunkyard.rpc.Wire;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.v1.RollBackRequest;
import dev.chunkyard.v1.RollbackReport;
import dev.chunkyard.v1.SnapshotServiceGrpc;
import dev.chunkyard.world.Names;
import io.grpc.StatusRuntimeException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rollback",
        description = "Set a live world, or an area of it, back to a snapshot. Shows what would change, and asks.")
final class RollbackCommand implements Callable<Integer> {
    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Option(names = "--to", required = true, paramLabel = "SNAPSHOT", description = "The snapshot to go back to.")
    private String snapshot = "";

    @Option(names = "--area", paramLabel = AreaConverter.LABEL, description = "Only these blocks, corners included.")
    private @Nullable Box area;

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "Only this dimension (default: the overworld with --area, and else all).")
    private String dimension = "";

    @Option(names = "--dry-run", description = "Only show what would change.")
    private boolean dryRun;

    @Mixin
    private Output output = new Output();

    @Mixin
    private Confirmation confirmation = new Confirmation();

    @Mixin
    private Connection connection = new Connection();

    private boolean underWay;

    @Override
    public Integer call() {
        RollBackRequest.Builder request = RollBackRequest.newBuilder()
                .setDimension(Connection.dimension(world, dimension))
                .setSnapshot(snapshot);
        if (area != null) request.setArea(Wire.box(area));
        if (dryRun || !confirmation.isGiven()) {
            RollbackReport preview = ask(request.setPreview(true));
            if (dryRun) {
                output.print(Messages.plain(preview), out -> describe(out, "This would change", preview));
                return Exit.OK.code();
            }
            describe(output.err(), "This would change", preview);
            output.err().flush();
            confirmation.require("Roll back " + (area == null ? "all of" : "this area of") + " world "
                    + Names.quote(world) + " to " + Names.quote(snapshot) + "?");
            // With its id, so that the answer is about the world that was shown.
            request.getDimensionBuilder().setWorld(preview.getWorld());
        }
        RollbackReport done = rollBack(request.setPreview(false));
        output.print(Messages.plain(done), out -> {
            describe(out, "Rolled back", done);
            out.println("To undo it, run the same command with --to " + done.getUndoSnapshot());
            for (String earlier : done.getSettledSnapshotsList())
                out.println("This also ends an interrupted rollback. Snapshot " + Names.quote(earlier)
                        + " is from before that one.");
        });
        if (done.getSkipped().getCount() == 0) return Exit.OK.code();
        throw new Failure(Exit.DAMAGED, Survey.chunks(done.getSkipped().getCount()) + " could not be rolled back");
    }

    private RollbackReport rollBack(RollBackRequest.Builder request) {
        try {
            return ask(request);
        } catch (StatusRuntimeException e) {
            Failure failure = Failure.of(e);
            if (!underWay && failure.exit() != Exit.UNAVAILABLE) throw failure;
            throw new Failure(
                    failure.exit(),
                    failure.getMessage() + "\nIf the rollback had begun, it may be going on or have stopped halfway."
                            + " `chunkyard snapshot list` tells of one that has stopped, and how to finish or undo it.");
        }
    }

    private RollbackReport ask(RollBackRequest.Builder request) {
        RollbackReport.Builder report = RollbackReport.newBuilder();
        try (Stages stages = new Stages(output)) {
            SnapshotServiceGrpc.newBlockingStub(connection.channel())
                    .rollBack(request.build())
                    .forEachRemaining(news -> {
                        underWay = !request.getPreview();
                        if (news.hasProgress()) stages.update(news.getProgress());
                        else report.mergeFrom(news.getReport());
                    });
        }
        return report.build();
    }

    private static void describe(PrintWriter out, String verb, RollbackReport report) {
        out.println("%s %d blocks (%d with block entities), %d biome cells and %d tags, in %s."
                .formatted(
                        verb,
                        report.getBlocks(),
                        report.getBlockEntities(),
                        report.getBiomeCells(),
                        report.getTags(),
                        Survey.chunks(report.getChunks())));
        for (var swap : Messages.ranked(report.getCommonestMap()))
            out.printf("%10d  %s%n", swap.getValue(), Messages.safe(swap.getKey()));
        list(out, "Kept, being newer than the snapshot", report.getNewer());
        list(out, "Cannot be rolled back", report.getSkipped());
    }

    private static void list(PrintWriter out, String heading, RollbackReport.Chunks chunks) {
        if (chunks.getCount() == 0) return;
        out.println(heading + ": " + Survey.chunks(chunks.getCount()));
        chunks.getExamplesList().forEach(example -> out.println("  " + example));
        if (chunks.getCount() > chunks.getExamplesCount()) out.println("  ...");
    }
}
