package dev.chunkyard.cli;

import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkReport;
import dev.chunkyard.v1.InspectChunkRequest;
import dev.chunkyard.v1.SurveyServiceGrpc;
import dev.chunkyard.v1.WorldReport;
import dev.chunkyard.world.Names;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "inspect", description = "Report what a world holds, or one chunk of it.")
final class InspectCommand extends RemoteCommand implements Runnable {
    private static final Pattern CHUNK = Pattern.compile(" *([-+]?\\d{1,8}) *, *([-+]?\\d{1,8}) *");

    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Option(names = "--chunk", paramLabel = "X,Z", description = "One chunk, in chunk coordinates.")
    private @Nullable String chunk;

    @Option(names = "--dimension", paramLabel = "KEY", description = "The chunk's dimension (default: the overworld).")
    private String dimension = "";

    @Override
    public void run() {
        if (chunk != null) inspectChunk(chunk);
        else if (dimension.isEmpty()) inspectWorld();
        else throw new Failure(Exit.USAGE, "--dimension goes with --chunk");
    }

    private void inspectWorld() {
        WorldReport.Builder report = WorldReport.newBuilder();
        try (Progress progress = output.progress()) {
            SurveyServiceGrpc.newBlockingStub(connection.channel())
                    .inspectWorld(Connection.world(world))
                    .forEachRemaining(news -> {
                        if (news.hasProgress()) progress.update(news.getProgress());
                        else report.mergeFrom(news.getReport());
                    });
        }
        WorldReports.print(
                output,
                "World " + Names.quote(world) + (report.getDimensionsCount() == 0 ? " is empty." : ""),
                report.build());
        WorldReports.failOverDamage(report.build(), "world " + Names.quote(world));
    }

    private void inspectChunk(String text) {
        Matcher at = CHUNK.matcher(text);
        if (!at.matches()) throw new Failure(Exit.USAGE, "--chunk takes X,Z, such as -3,12, not " + Names.quote(text));
        ChunkReport report = SurveyServiceGrpc.newBlockingStub(connection.channel())
                .inspectChunk(InspectChunkRequest.newBuilder()
                        .setDimension(Connection.dimension(world, dimension))
                        .setChunk(ChunkCoordinates.newBuilder()
                                .setX(Integer.parseInt(at.group(1)))
                                .setZ(Integer.parseInt(at.group(2))))
                        .build());
        output.print(Messages.plain(report), out -> describe(out, report));
    }

    private void describe(PrintWriter out, ChunkReport report) {
        out.println("Chunk " + report.getX() + "," + report.getZ() + " of world " + Names.quote(world));
        WorldReports.line(
                out,
                "DataVersion",
                report.getDataVersion()
                        + (report.getNewestWriter() > report.getDataVersion()
                                ? ", with edits of " + report.getNewestWriter()
                                : ""));
        WorldReports.line(
                out,
                "last saved",
                report.getVersion() == 0
                        ? "not by Chunkyard"
                        : Instant.ofEpochMilli(report.getVersion()).toString());
        WorldReports.line(out, "height", "y " + report.getMinY() + " to " + report.getMaxY());
        WorldReports.line(out, "light", report.getLit() ? "stored" : "not computed yet");
        Messages.ranked(report.getBlocksMap())
                .forEach(count ->
                        WorldReports.line(out, "blocks", "%6d %s".formatted(count.getValue(), count.getKey())));
        Messages.ranked(report.getBiomesMap())
                .forEach(count ->
                        WorldReports.line(out, "biome cells", "%6d %s".formatted(count.getValue(), count.getKey())));
        for (ChunkReport.Entity entity : report.getBlockEntitiesList()) {
            WorldReports.line(
                    out,
                    "block entity",
                    "%d %d %d %s %s %s"
                            .formatted(
                                    entity.getX(),
                                    entity.getY(),
                                    entity.getZ(),
                                    entity.getBlock(),
                                    entity.getHandler(),
                                    entity.getData()));
        }
        int hidden = report.getBlockEntityCount() - report.getBlockEntitiesCount();
        if (hidden > 0) WorldReports.line(out, "block entity", "and " + hidden + " more");
        new TreeMap<>(report.getTagsMap()).forEach((key, value) -> WorldReports.line(out, "tag", key + " = " + value));
    }
}
