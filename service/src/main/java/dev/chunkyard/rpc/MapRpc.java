package dev.chunkyard.rpc;

import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Fields;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.EntityFiles;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.region.VoidTable;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.FileInfo;
import dev.chunkyard.v1.FileName;
import dev.chunkyard.v1.GetFileResponse;
import dev.chunkyard.v1.ListFilesResponse;
import dev.chunkyard.v1.LoadEntitiesRequest;
import dev.chunkyard.v1.LoadEntitiesResponse;
import dev.chunkyard.v1.ManifestPart;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.v1.PutFileRequest;
import dev.chunkyard.v1.TrimProgress;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A map's files, entities and manifest. Each read ends by checking that the world's folder is still the one it began in. */
public final class MapRpc extends MapServiceGrpc.MapServiceImplBase {
    private static final int MESSAGE_BYTES = 1 << 20;

    private final Volume volume;
    private final Catalogue catalogue;
    private final Loads loads;
    private final WorldAdmin admin;
    private final Background background;

    public MapRpc(Volume volume, Catalogue catalogue, Loads loads, WorldAdmin admin, Background background) {
        this.volume = volume;
        this.catalogue = catalogue;
        this.loads = loads;
        this.admin = admin;
        this.background = background;
    }

    @Override
    public void listFiles(WorldName request, StreamObserver<ListFilesResponse> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request, Scope.READ)) {
                ListFilesResponse.Builder files = ListFilesResponse.newBuilder();
                for (String name :
                        SideFiles.list(volume, world.folder()).sizes().keySet()) {
                    if (SideFiles.read(volume, world.folder(), name) instanceof byte[] content)
                        files.addFiles(info(name, content));
                }
                world.checkPresent();
                return files.build();
            }
        });
    }

    @Override
    public void getFile(FileName request, StreamObserver<GetFileResponse> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request.getWorld(), Scope.READ)) {
                GetFileResponse.Builder file = GetFileResponse.newBuilder();
                if (SideFiles.read(volume, world.folder(), request.getName()) instanceof byte[] content)
                    file.setFound(true).setData(Fields.of(content));
                world.checkPresent();
                return file.build();
            }
        });
    }

    @Override
    public void putFile(PutFileRequest request, StreamObserver<FileInfo> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request.getFile().getWorld(), Scope.ADMIN)) {
                byte[] content = request.getData().toByteArray();
                admin.putFile(world, request.getFile().getName(), content);
                return info(request.getFile().getName(), content);
            }
        });
    }

    @Override
    public void deleteFile(FileName request, StreamObserver<Empty> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request.getWorld(), Scope.ADMIN)) {
                admin.deleteFile(world, request.getName());
                return Empty.getDefaultInstance();
            }
        });
    }

    @Override
    public void loadEntities(LoadEntitiesRequest request, StreamObserver<LoadEntitiesResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.READ);
                    EntityFiles files = new EntityFiles(
                            volume, world.dimension(request.getDimension().getDimension()))) {
                if (request.getAll()) {
                    for (RegionPos region : files.regions()) send(world, files, files.chunks(region), out);
                } else if (request.getChunksCount() > Limits.BATCH_CHUNKS) {
                    throw Refusal.tooLarge("a batch may hold at most " + Limits.BATCH_CHUNKS + " chunks");
                } else {
                    send(
                            world,
                            files,
                            request.getChunksList().stream()
                                    .map(chunk -> Wire.pos(chunk.getX(), chunk.getZ()))
                                    .toList(),
                            out);
                }
                world.checkPresent();
            }
        });
    }

    @Override
    public void getManifest(DimensionName request, StreamObserver<ManifestPart> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request.getWorld(), Scope.READ)) {
                Dimension dimension = world.dimension(request.getDimension());
                ManifestStream manifest = new ManifestStream(dimension, out);
                manifest.sendChunks(loads, caller.account());
                try (EntityFiles files = new EntityFiles(volume, dimension)) {
                    manifest.sendEntities(files);
                }
                world.checkPresent();
            }
        });
    }

    @Override
    public void trim(WorldName request, StreamObserver<TrimProgress> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request, Scope.ADMIN)) {
                admin.flush(world);
                Map<Dimension, List<RegionPos>> regions = new LinkedHashMap<>();
                for (String key : world.dimensionKeys())
                    regions.put(
                            world.dimension(key), world.dimension(key).regions().list(volume));
                TrimProgress.Builder sum = TrimProgress.newBuilder();
                sum.getProgressBuilder()
                        .setTotal(regions.values().stream().mapToInt(List::size).sum());
                out.send(sum.build());
                Pacer pacer = background.pacer();
                for (var dimension : regions.entrySet()) {
                    for (RegionPos region : dimension.getValue()) {
                        trim(dimension.getKey(), region, sum);
                        out.send(sum.build());
                        pacer.pace();
                    }
                }
            }
        });
    }

    private void trim(Dimension dimension, RegionPos region, TrimProgress.Builder sum) throws IOException {
        Path folder = dimension.regions().path();
        int before = VoidTable.read(volume, folder, region).bySlot().size();
        sum.setBytesBefore(sum.getBytesBefore() + size(folder, region));
        admin.trim(dimension, region);
        sum.setBytesAfter(sum.getBytesAfter() + size(folder, region))
                .setChunks(sum.getChunks()
                        + Math.max(
                                0,
                                VoidTable.read(volume, folder, region).bySlot().size() - before))
                .getProgressBuilder()
                .setDone(sum.getProgress().getDone() + 1);
    }

    private long size(Path folder, RegionPos region) throws IOException {
        long bytes = 0;
        for (String name : List.of(region.fileName(), region.voidFileName())) {
            if (volume.stat(folder.resolve(name)) instanceof Disk.Entry file) bytes += file.size();
        }
        return bytes;
    }

    private static void send(World world, EntityFiles files, List<ChunkPos> chunks, Outbox<LoadEntitiesResponse> out)
            throws IOException {
        LoadEntitiesResponse.Builder message = LoadEntitiesResponse.newBuilder();
        long bytes = 0;
        for (ChunkPos pos : chunks) {
            RegionFile.Stored stored = files.read(pos);
            world.checkPresent();
            if (stored.bytes() instanceof Payload payload) {
                message.addChunksBuilder().setX(pos.x()).setZ(pos.z()).setBytes(Wire.bytes(payload));
                bytes += payload.bytes().length;
            } else if (stored.verdict() instanceof Verdict.Unusable(Decoded.Damaged(String reason))) {
                message.addChunksBuilder()
                        .setX(pos.x())
                        .setZ(pos.z())
                        .setProblem("the entities of chunk " + pos + " of " + world + " are damaged: " + reason);
            }
            if (bytes < MESSAGE_BYTES) continue;
            out.send(message.build());
            message.clear();
            bytes = 0;
        }
        if (message.getChunksCount() > 0) out.send(message.build());
    }

    private static FileInfo info(String name, byte[] content) {
        return FileInfo.newBuilder()
                .setName(name)
                .setSize(content.length)
                .setHash(Fields.of(ContentHash.of(content)))
                .build();
    }
}
