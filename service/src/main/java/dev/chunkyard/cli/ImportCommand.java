package dev.chunkyard.cli;

import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.config.Values;
import dev.chunkyard.source.SourceOptions;
import dev.chunkyard.source.WorldSource;
import dev.chunkyard.transfer.PolarImport;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.FilePiece;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.ImportWorldRequest;
import dev.chunkyard.v1.ImportWorldResponse;
import dev.chunkyard.v1.TransferServiceGrpc;
import dev.chunkyard.v1.WorldReport;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Names;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.BlockingClientCall;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "import", description = "Send a world from this machine to the server. The source is only read.")
final class ImportCommand extends RemoteCommand implements Callable<Integer> {
    private static final int TRIES = 3;

    @Parameters(
            paramLabel = "PATH",
            description =
                    "A world folder, a folder of region files, a Polar map, a folder with one Polar map, or a zip.")
    private Path path = Path.of("");

    @Option(names = "--name", required = true, paramLabel = "WORLD", description = "The new world's name.")
    private String name = "";

    @Option(
            names = "--replace",
            description =
                    "If there is such a world, switch it to this content in one step, and keep the old as a snapshot.")
    private boolean replace;

    /** Accepted for scripts that always pass it. A replacement keeps a snapshot, so it never asks. */
    @Option(
            names = {"-y", "--yes"},
            hidden = true)
    boolean yes;

    @Option(
            names = "--keep-as",
            paramLabel = "SNAPSHOT",
            description = "That snapshot's name (default: before-replace-TIME).")
    private String keepAs = "";

    @Option(names = "--dry-run", description = "Check and report, but make no world.")
    private boolean dryRun;

    @Option(names = "--folder", paramLabel = "NAME", description = "Which world to take, if PATH holds several.")
    private @Nullable String folder;

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "The dimension that a lone region folder or a Polar map is (default: the overworld).")
    private @Nullable String dimension;

    @Option(
            names = "--sky",
            paramLabel = "KEY=true|false",
            description = "Whether a dimension has sky light (default: as its chunks show).")
    private Map<String, String> sky = new LinkedHashMap<>();

    @Option(names = "--alone", description = "Leave out Bukkit's _nether and _the_end folders beside the world.")
    private boolean alone;

    @Override
    public Integer call() throws IOException, StatusException, InterruptedException {
        ImportWorldRequest.Start.Builder start = ImportWorldRequest.Start.newBuilder()
                .setName(Names.world(name))
                .setDryRun(dryRun)
                .setReplace(replace)
                .setKeepAs(keepAs);
        if (!replace && !keepAs.isEmpty()) throw new Failure(Exit.USAGE, "--keep-as needs --replace");
        sky.forEach((key, value) -> start.putSky(Names.dimension(key), bool(value)));
        for (int tries = 1; ; tries++) {
            try {
                WorldReports.print(
                        output,
                        dryRun
                                ? "This would be world " + Names.quote(name) + ". Nothing was imported."
                                : "Imported world " + Names.quote(name) + ".",
                        send(start));
                return Exit.OK.code();
            } catch (StatusException | StatusRuntimeException e) {
                // With a slot, a node has turned it away unread.
                if (tries == TRIES
                        || !(Status.trailersFromThrowable(e) instanceof Metadata trailers)
                        || !trailers.containsKey(Slots.SLOT)) throw e;
            }
        }
    }

    private WorldReport send(ImportWorldRequest.Start.Builder start)
            throws IOException, StatusException, InterruptedException {
        WorldReport.Builder report = WorldReport.newBuilder();
        try (WorldSource source = WorldSource.open(path, new SourceOptions(folder, dimension, alone));
                Progress progress = output.progress()) {
            if (source.polar() instanceof PolarImport polar)
                start.setPolar(polar.path()).setPolarDimension(polar.dimension());
            findGroup();
            var call =
                    TransferServiceGrpc.newBlockingV2Stub(connection.channel()).importWorld();
            write(call, ImportWorldRequest.newBuilder().setStart(start.setBytes(source.bytes())));
            AtomicLong sent = new AtomicLong();
            source.send((file, data) -> {
                write(
                        call,
                        ImportWorldRequest.newBuilder()
                                .setPiece(FilePiece.newBuilder()
                                        .setPath(file)
                                        .setData(UnsafeByteOperations.unsafeWrap(data))));
                progress.updateBytes("Sending", sent.addAndGet(data.length), start.getBytes());
            });
            call.halfClose();
            report.addAllNotes(source.notes());
            while (call.read() instanceof ImportWorldResponse news) {
                if (news.hasProgress()) progress.update(news.getProgress());
                else report.mergeFrom(news.getReport());
            }
        }
        return report.build();
    }

    /** An upload is dear to send again, so a small call finds the right one. */
    private void findGroup() {
        if (!connection.channel().isClustered()) return;
        try {
            var _ = WorldServiceGrpc.newBlockingStub(connection.channel())
                    .getWorld(GetWorldRequest.newBuilder()
                            .setDimension(Connection.dimension(name, ""))
                            .build());
        } catch (StatusRuntimeException e) {
            // Any other refusal has come from the group.
            if (e.getStatus().getCode() == Status.Code.UNAVAILABLE) throw e;
        }
    }

    private static void write(
            BlockingClientCall<ImportWorldRequest, ImportWorldResponse> call, ImportWorldRequest.Builder request) {
        try {
            if (call.write(request.build())) return;
            // The call is over, and reading throws the reason.
            call.read();
            throw new Failure(Exit.FAILED, "the server ended the import early");
        } catch (StatusException e) {
            throw e.getStatus().asRuntimeException(e.getTrailers());
        } catch (InterruptedException e) {
            throw Failure.of(e);
        }
    }

    private static boolean bool(String text) {
        try {
            return Values.bool(text);
        } catch (IllegalArgumentException e) {
            throw new Failure(Exit.USAGE, "--sky has " + Names.quote(text) + ": " + e.getMessage());
        }
    }
}
