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
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rollback",
        description = "Set a live world, or areas of it, back to a snapshot or a time, or undo one player."
                + " Shows what would change, and asks.",
        footer = "%n" + Times.HELP)
final class RollbackCommand extends RemoteCommand implements Callable<Integer> {
    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Option(names = "--to", paramLabel = "SNAPSHOT|TIME", description = "The snapshot or the time to go back to.")
    private @Nullable String to;

    @Option(
            names = "--player",
            paramLabel = "PLAYER",
            description = "Undo only this name or UUID, label or shard, and leave what others have changed since.")
    private @Nullable String player;

    @Option(
            names = "--since",
            paramLabel = "TIME",
            converter = Times.class,
            description = "With --player: from when on.")
    private @Nullable Instant since;

    @Option(
            names = "--undo",
            paramLabel = "ROLLBACK",
            description = "Undo an earlier rollback, by the name that it printed, and leave what was changed since.")
    private @Nullable String undo;

    @Option(
            names = "--area",
            paramLabel = AreaConverter.LABEL,
            description = "Only these blocks, corners included. May be repeated.")
    private List<Box> areas = new ArrayList<>();

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "Only this dimension (default: the overworld with --area, and else all).")
    private String dimension = "";

    @Option(names = "--dry-run", description = "Only show what would change.")
    private boolean dryRun;

    @Mixin
    private Confirmation confirmation = new Confirmation();

    private boolean underWay;

    @Override
    public Integer call() {
        RollBackRequest.Builder request = request();
        if (dryRun || !confirmation.isGiven()) {
            RollbackReport preview = ask(request.setPreview(true));
            if (dryRun) {
                output.print(Messages.plain(preview), out -> describe(out, "This would change", preview));
                return Exit.OK.code();
            }
            describe(output.err(), "This would change", preview);
            output.err().flush();
            confirmation.require(question(request, preview));
            // With these, so that the answer is about what was shown.
            request.getDimensionBuilder().setWorld(preview.getWorld());
            request.setSnapshot(preview.getSnapshot()).setActor(preview.getActor());
            if (!preview.getSnapshot().isEmpty()) request.clearToMillis();
        }
        RollbackReport done = rollBack(request.setPreview(false));
        output.print(Messages.plain(done), out -> {
            describe(out, "Rolled back", done);
            if (!done.getSnapshot().isEmpty())
                out.println("To undo it, run the same command with --to " + done.getUndoSnapshot());
            else if (done.getChunks() > 0)
                out.println("To undo it, roll this world back with --undo " + done.getUndoSnapshot());
            if (player != null && done.getLeft().getCount() > 0)
                out.println("For the blocks that were left, undo those who changed them since, and run this again.");
            for (String earlier : done.getSettledSnapshotsList())
                out.println("This also ends an interrupted rollback. Snapshot " + Names.quote(earlier)
                        + " is from before that one.");
        });
        if (done.getSkipped().getCount() == 0) return Exit.OK.code();
        throw new Failure(Exit.DAMAGED, Survey.chunks(done.getSkipped().getCount()) + " could not be rolled back");
    }

    private RollBackRequest.Builder request() {
        List<String> goals =
                Stream.of(to, player, undo).filter(Objects::nonNull).toList();
        if (goals.size() != 1 || goals.getFirst().isEmpty())
            throw new Failure(Exit.USAGE, "give one of --to, --player and --undo");
        if ((player == null) != (since == null))
            throw new Failure(Exit.USAGE, "--player and --since go together, as in --player Steve --since 2h");
        RollBackRequest.Builder request =
                RollBackRequest.newBuilder().setDimension(Connection.dimension(world, dimension));
        for (Box area : areas) {
            if (request.hasArea()) request.addMoreAreas(Wire.box(area));
            else request.setArea(Wire.box(area));
        }
        if (to != null) {
            request.setSnapshot(to);
            Times.parse(to).ifPresent(time -> request.setToMillis(time.toEpochMilli()));
        }
        if (player != null && since != null) request.setActor(player).setSinceMillis(since.toEpochMilli());
        if (undo != null) request.setActor("rollback:" + undo);
        return request;
    }

    private String question(RollBackRequest.Builder request, RollbackReport preview) {
        String where = (areas.isEmpty() ? "all of" : areas.size() == 1 ? "this area of" : "these areas of") + " world "
                + Names.quote(world);
        if (undo != null) return "Undo that rollback in " + where + "?";
        if (player != null)
            return "Undo what " + Names.quote(player) + " did in " + where + " since "
                    + Times.show(request.getSinceMillis()) + "?";
        return "Roll back " + where + " to "
                + (preview.getSnapshot().isEmpty()
                        ? Times.show(request.getToMillis())
                        : Names.quote(preview.getSnapshot()))
                + "?";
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
        try (Progress progress = output.progress()) {
            SnapshotServiceGrpc.newBlockingStub(connection.channel())
                    .rollBack(request.build())
                    .forEachRemaining(news -> {
                        underWay = !request.getPreview();
                        if (news.hasProgress()) progress.update(news.getProgress());
                        else report.mergeFrom(news.getReport());
                    });
        } catch (StatusRuntimeException e) {
            Failure failure = Failure.of(e);
            String message = String.valueOf(failure.getMessage());
            if (underWay || request.hasToMillis() || !message.contains("has no snapshot")) throw e;
            throw new Failure(failure.exit(), message + "\n--to also takes a time. " + Times.HELP);
        }
        return report.build();
    }

    private void describe(PrintWriter out, String verb, RollbackReport report) {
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
        list(out, "Kept, being newer than the snapshot", report.getNewer(), Survey::chunks);
        list(out, "Cannot be rolled back", report.getSkipped(), Survey::chunks);
        list(out, "Left, being changed by others since", report.getLeft(), RollbackCommand::blocks);
        list(out, "Warning: cut in two by the edge of an area", report.getCut(), RollbackCommand::blocks);
        if (report.hasCompleteSinceMillis()) out.println("Warning: " + Times.notKept(report.getCompleteSinceMillis()));
    }

    private static String blocks(long count) {
        return count + (count == 1 ? " block" : " blocks");
    }

    private static void list(
            PrintWriter out, String heading, RollbackReport.Chunks chunks, LongFunction<String> counted) {
        if (chunks.getCount() == 0) return;
        out.println(heading + ": " + counted.apply(chunks.getCount()));
        chunks.getExamplesList().forEach(example -> out.println("  " + example));
        if (chunks.getCount() > chunks.getExamplesCount()) out.println("  ...");
    }
}
