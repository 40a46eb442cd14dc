package dev.chunkyard.server;

import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.group.Group;
import dev.chunkyard.rpc.BackupRpc;
import dev.chunkyard.rpc.ChunkRpc;
import dev.chunkyard.rpc.ClaimRpc;
import dev.chunkyard.rpc.HistoryRpc;
import dev.chunkyard.rpc.MapRpc;
import dev.chunkyard.rpc.RepairRpc;
import dev.chunkyard.rpc.Shards;
import dev.chunkyard.rpc.SnapshotRpc;
import dev.chunkyard.rpc.SurveyRpc;
import dev.chunkyard.rpc.TransferRpc;
import dev.chunkyard.rpc.WorldRpc;
import io.grpc.BindableService;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;

/** The gRPC services of one group. */
record GroupServices(ChunkRpc chunks, List<BindableService> others) {
    static GroupServices of(Group group, OtherGroups neighbours, Shards shards, MeterRegistry registry) {
        Catalogue catalogue = group.catalogue();
        return new GroupServices(
                new ChunkRpc(
                        catalogue,
                        group.loads(),
                        group.commits(),
                        group.feed(),
                        group.claims(),
                        group.background(),
                        shards,
                        registry),
                List.of(
                        new WorldRpc(
                                catalogue,
                                group.admin(),
                                group.commits(),
                                group.relight(),
                                group.snapshots(),
                                neighbours),
                        new ClaimRpc(catalogue, group.claims(), neighbours),
                        new TransferRpc(
                                group.staging(),
                                catalogue,
                                group.admin(),
                                group.relight(),
                                group.snapshots(),
                                group.loads()),
                        new MapRpc(group.volume(), catalogue, group.loads(), group.admin(), group.background()),
                        new SnapshotRpc(catalogue, group.snapshots(), group.rollbacks(), group.history(), neighbours),
                        new HistoryRpc(catalogue, group.history()),
                        new BackupRpc(group.staging(), catalogue, group.admin()),
                        new SurveyRpc(catalogue, group.loads(), group.background()),
                        new RepairRpc(group.volume(), catalogue, group.repairs(), group.background())));
    }
}
