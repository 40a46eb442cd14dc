package dev.chunkyard.cli;

import com.google.common.base.Joiner;
import com.google.protobuf.Empty;
import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.state.WorldFolders;
import dev.chunkyard.transfer.WorldPaths;
import dev.chunkyard.v1.BackupServiceGrpc;
import dev.chunkyard.v1.FilePiece;
import dev.chunkyard.v1.RestoreWorldRequest;
import dev.chunkyard.world.WorldNotes;
import io.grpc.Channel;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Sends a world of a restored data folder to a server, with its snapshots. A file that they share travels once. */
final class WorldSender {
    private final Volume volume = new Volume(new LocalDisk());
    private final Map<String, Path> files = new LinkedHashMap<>();
    private final Map<Object, String> byInode = new HashMap<>();
    private final List<RestoreWorldRequest.Link> links = new ArrayList<>();
    private final RestoreWorldRequest.Start.Builder start = RestoreWorldRequest.Start.newBuilder();
    private final Channel channel;

    WorldSender(Channel channel, String name) {
        this.channel = channel;
        start.setName(name);
    }

    /** Fails as sending would if the name cannot be had, before anything is fetched. */
    void checkName() throws StatusException, InterruptedException {
        end(begin(start.clone().setDryRun(true)));
    }

    void send(Path data, String world, Progress progress) throws IOException, StatusException, InterruptedException {
        Path folder = data.resolve("worlds").resolve(world);
        collect(folder, "");
        if (WorldNotes.read(volume, folder) instanceof WorldNotes notes) {
            start.putAllSky(notes.sky());
            SnapshotTable snapshots = new SnapshotTable(volume, data);
            for (Snapshot snapshot : snapshots.of(notes.id())) {
                collect(snapshots.folder(snapshot), WorldFolders.stagedSnapshot(start.getSnapshotsCount()) + "/");
                start.addSnapshots(RestoreWorldRequest.Snapshot.newBuilder()
                        .setName(snapshot.name())
                        .setTakenMillis(snapshot.taken().toEpochMilli())
                        .setCause(snapshot.cause().name().toLowerCase(Locale.ROOT))
                        .putAllSky(snapshot.sky()));
            }
        }
        var call = begin(start);
        long sent = 0;
        for (var file : files.entrySet()) {
            try (InputStream in = Files.newInputStream(file.getValue())) {
                String path = file.getKey();
                do {
                    byte[] piece = in.readNBytes(WorldPaths.PIECE_BYTES);
                    write(
                            call,
                            RestoreWorldRequest.newBuilder()
                                    .setPiece(FilePiece.newBuilder()
                                            .setPath(path)
                                            .setData(UnsafeByteOperations.unsafeWrap(piece))));
                    sent += piece.length;
                    progress.updateBytes("Sending", sent, start.getBytes());
                    path = "";
                } while (in.available() > 0);
            }
        }
        for (RestoreWorldRequest.Link link : links)
            write(call, RestoreWorldRequest.newBuilder().setLink(link));
        end(call);
    }

    private void collect(Path root, String prefix) throws IOException {
        List<Path> found;
        try (Stream<Path> all = Files.walk(root)) {
            found = all.filter(Files::isRegularFile).toList();
        }
        for (Path file : found) {
            String inside = Joiner.on('/').join(root.relativize(file));
            if (WorldPaths.isLocal(inside)) continue;
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            if (attributes.fileKey() != null
                    && byInode.putIfAbsent(attributes.fileKey(), prefix + inside) instanceof String first) {
                links.add(RestoreWorldRequest.Link.newBuilder()
                        .setPath(prefix + inside)
                        .setSameAs(first)
                        .build());
            } else {
                files.put(prefix + inside, file);
                start.setBytes(start.getBytes() + attributes.size());
            }
        }
    }

    private BlockingClientCall<RestoreWorldRequest, Empty> begin(RestoreWorldRequest.Start.Builder first)
            throws StatusException, InterruptedException {
        var call = BackupServiceGrpc.newBlockingV2Stub(channel).restoreWorld();
        write(call, RestoreWorldRequest.newBuilder().setStart(first));
        return call;
    }

    private static void write(BlockingClientCall<RestoreWorldRequest, Empty> call, RestoreWorldRequest.Builder request)
            throws StatusException, InterruptedException {
        if (call.write(request.build())) return;
        // The call is over, and reading throws the reason.
        call.read();
        throw new Failure(Exit.FAILED, "the server ended the restore early");
    }

    private static void end(BlockingClientCall<RestoreWorldRequest, Empty> call)
            throws StatusException, InterruptedException {
        call.halfClose();
        while (call.hasNext()) call.read();
    }
}
