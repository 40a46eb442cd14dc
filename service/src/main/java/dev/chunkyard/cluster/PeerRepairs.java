package dev.chunkyard.cluster;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.command.ChunkCopy;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RegionFindings;
import dev.chunkyard.command.RepairRequest;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.repair.Damage;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.repair.Repairs;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;

/** Both sides of verifying and repairing across nodes. */
final class PeerRepairs implements OtherCopies {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final long CATCH_UP_NANOS = Duration.ofSeconds(10).toNanos();

    private final int group;
    private final Identity identity;
    private final Peers peers;
    private final RatisLog log;

    PeerRepairs(int group, Identity identity, Peers peers, RatisLog log) {
        this.group = group;
        this.identity = identity;
        this.peers = peers;
        this.log = log;
    }

    @Override
    public Decoded chunk(Dimension dimension, ChunkPos pos) throws IOException {
        IOException silence = null;
        for (var other : others().entrySet()) {
            try {
                ChunkCopy copy = peers.call(
                        other.getValue(),
                        PeerCalls.CHUNK,
                        request(dimension, pos.x(), pos.z()).build(),
                        PATIENCE);
                if (copy.getDamaged()) continue;
                if (copy.getData().isEmpty()) return new Decoded.Absent();
                Payload payload = new Payload(
                        Compression.byId(copy.getCompression()), copy.getData().toByteArray());
                if (ChunkDecoder.decode(payload, pos, dimension.hasSky()) instanceof Decoded.Finished sound)
                    return sound;
            } catch (IOException e) {
                silence =
                        new IOException("node " + other.getKey() + " may have a sound copy, but: " + e.getMessage(), e);
            }
        }
        if (silence != null) throw silence;
        return NONE.chunk(dimension, pos);
    }

    @Override
    public List<Damage> check(Dimension dimension, RegionPos region, boolean mend) {
        List<Damage> all = new ArrayList<>();
        others().forEach((name, address) -> {
            String where = "on node " + name + ": ";
            try {
                RepairRequest request =
                        request(dimension, region.x(), region.z()).setMend(mend).build();
                for (RegionFindings.Finding found :
                        peers.call(address, PeerCalls.REGION, request, PATIENCE).getFindingsList()) {
                    all.add(new Damage(
                            found.hasX() ? new ChunkPos(found.getX(), found.getZ()) : null,
                            Damage.Kind.valueOf(found.getKind()),
                            where + found.getDetail(),
                            found.getRemedy().isEmpty() ? null : Damage.Remedy.valueOf(found.getRemedy())));
                }
            } catch (Peers.UnansweredException e) {
                all.add(new Damage(null, Damage.Kind.UNCHECKED, "node " + name + " (" + e.getMessage() + ")", null));
            } catch (IOException e) {
                all.add(new Damage(null, Damage.Kind.IO, where + e.getMessage(), null));
            }
        });
        return all;
    }

    ChunkCopy answerChunk(OpenWorlds worlds, RepairRequest request) throws IOException {
        try (World world = open(worlds, request)) {
            ChunkCopy.Builder copy = ChunkCopy.newBuilder();
            switch (worlds.loads()
                    .peek(world.dimension(request.getDimension()), new ChunkPos(request.getX(), request.getZ()))) {
                case Decoded.Finished sound -> {
                    Payload payload = ChunkEncoder.encode(sound.chunk(), null);
                    copy.setCompression(payload.compression().id()).setData(Fields.of(payload.bytes()));
                }
                case Decoded.Unusable _ -> copy.setDamaged(true);
                case Decoded.Absent _ -> {}
            }
            return copy.build();
        }
    }

    RegionFindings answerRegion(OpenWorlds worlds, RepairRequest request) throws IOException {
        try (World world = open(worlds, request)) {
            Dimension dimension = world.dimension(request.getDimension());
            RegionPos region = new RegionPos(request.getX(), request.getZ());
            RegionFindings.Builder findings = RegionFindings.newBuilder();
            Repairs.Report report = request.getMend()
                    ? worlds.repairs().repairOwn(dimension, region)
                    : worlds.repairs().verifyOwn(dimension, region);
            for (Damage damage : report.damage()) {
                RegionFindings.Finding.Builder found = findings.addFindingsBuilder()
                        .setKind(damage.kind().name())
                        .setDetail(damage.detail())
                        .setRemedy(
                                damage.remedy() == null ? "" : damage.remedy().name());
                if (damage.chunk() instanceof ChunkPos(int x, int z))
                    found.setX(x).setZ(z);
            }
            return findings.build();
        }
    }

    private World open(OpenWorlds worlds, RepairRequest request) throws IOException {
        for (long start = System.nanoTime();
                log.appliedEntry() < request.getApplied();
                LockSupport.parkNanos(5_000_000)) {
            if (System.nanoTime() - start > CATCH_UP_NANOS) throw new IOException("it is behind");
        }
        log.awaitFolders();
        if (worlds.catalogue().find(Fields.id(request.getWorld())) instanceof World world) return world;
        throw new IOException("it has no such world");
    }

    private RepairRequest.Builder request(Dimension dimension, int x, int z) {
        return RepairRequest.newBuilder()
                .setCluster(identity.cluster())
                .setGroup(group)
                .setWorld(Fields.of(dimension.world().id()))
                .setDimension(dimension.key())
                .setX(x)
                .setZ(z)
                .setApplied(log.appliedEntry());
    }

    /** Addresses by name. */
    private Map<String, String> others() {
        Map<String, String> others = new TreeMap<>();
        requireNonNull(log.consensus()).members().addresses().forEach((member, address) -> {
            if (!member.equals(identity.get().member())) others.put(Peer.nameOf(member), address);
        });
        return others;
    }
}
