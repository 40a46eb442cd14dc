package dev.chunkyard.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import dev.chunkyard.cluster.Adoption;
import dev.chunkyard.cluster.Survivor;
import dev.chunkyard.command.CopyEnd;
import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.command.TreeBatch;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.group.GroupMerger;
import dev.chunkyard.raft.TreeReceiver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;

/** What a node promises about the folders that it is sent, and about becoming a single server. */
final class ClusterScenarios {
    private static final DataFolder DATA = DataFolder.at(Workload.DATA);
    private static final Path IDENTITY = DATA.cluster().resolve("node.json");
    private static final Path INCOMING = DATA.cluster().resolve("incoming");
    private static final String CLUSTER = "00000000-0000-0000-0000-000000000001";

    private ClusterScenarios() {}

    /** A batch that was written need never come again: those after it make the folder whole. */
    static PowerCuts receiveATree(SimulatedDisk disk) throws IOException {
        Path root = INCOMING.resolve("data");
        new Volume(disk).createDirectories(root.getRoot(), root);
        byte[] large = new byte[6000];
        new Random(1).nextBytes(large);
        byte[] small = "small".getBytes(UTF_8);
        List<TreeBatch> batches = List.of(
                TreeBatch.newBuilder()
                        .addPieces(TreeBatch.Piece.newBuilder().setPath("w").setDirectory(true))
                        .addPieces(piece("w/large", large, 0, 4096))
                        .build(),
                TreeBatch.newBuilder()
                        .addPieces(piece("w/large", large, 4096, large.length))
                        .addPieces(piece("small", small, 0, small.length))
                        .addPieces(
                                TreeBatch.Piece.newBuilder().setPath("w/same").setSameAs("small"))
                        .build());
        PowerCuts cuts = new PowerCuts(disk, _ -> {});
        for (int written = 0; written <= batches.size(); written++) {
            List<TreeBatch> rest = batches.subList(written, batches.size());
            cuts.promise(written + " batches", lost -> {
                for (TreeBatch batch : rest) new TreeReceiver(new Volume(lost), root).write(batch);
                assertThat(lost.get(root.resolve("w/large"))).isEqualTo(large);
                assertThat(lost.get(root.resolve("small"))).isEqualTo(small);
                assertThat(lost.get(root.resolve("w/same"))).isEqualTo(small);
            });
            if (!rest.isEmpty()) new TreeReceiver(new Volume(disk), root).write(rest.getFirst());
        }
        return cuts;
    }

    /**
     * A node was stopped with a whole copy that is not yet in place, and is made a single server. That can be run again until
     * it has ended. Once the log is in use, the copy is not put in place again, which would set the log's start back.
     */
    static PowerCuts survive(SimulatedDisk disk) throws IOException {
        disk.put(
                IDENTITY,
                ("{'format':1,'member':'one.0123456789abcdef','cluster':'" + CLUSTER + "','admittedAt':-1}")
                        .replace('\'', '"')
                        .getBytes(UTF_8));
        for (var file : Workload.regionFiles(Workload.START.worlds().get("a")).entrySet()) {
            disk.put(INCOMING.resolve("data/worlds/a/region").resolve(file.getKey()), file.getValue());
            disk.put(DATA.worlds().resolve("old/region").resolve(file.getKey()), file.getValue());
        }
        Path marker = INCOMING.resolve("whole");
        disk.put(
                marker,
                CopyEnd.newBuilder()
                        .setCluster(CLUSTER)
                        .setPosition(RaftPosition.newBuilder().setTerm(1).setIndex(7))
                        .build()
                        .toByteArray());

        PowerCuts.Promise canGoOn = lost -> {
            if (lost.stat(IDENTITY) != null) recover(lost, (_, _) -> {});
            Life.checkHolds(lost, Workload.START);
        };
        PowerCuts cuts = new PowerCuts(disk, canGoOn);
        recover(
                disk,
                (_, _) -> cuts.promise("the swap", lost -> {
                    assertThat(lost.stat(marker)).as("the order to swap").isNull();
                    canGoOn.check(lost);
                }));
        cuts.promise("the recovery", lost -> Life.checkHolds(lost, Workload.START));
        return cuts;
    }

    private static void recover(SimulatedDisk disk, Survivor.Replay replay) throws IOException {
        new Survivor(group -> Adoption.folders(disk, group, DATA.ofGroup(group).root()), replay)
                .becomeSingle(new GroupMerger(disk));
    }

    private static TreeBatch.Piece piece(String path, byte[] file, int from, int to) {
        return TreeBatch.Piece.newBuilder()
                .setPath(path)
                .setOffset(from)
                .setData(ByteString.copyFrom(file, from, to - from))
                .setCrc32C(Hashing.crc32c().hashBytes(file, from, to - from).asInt())
                .build();
    }
}
