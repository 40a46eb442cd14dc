package dev.chunkyard.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.command.CopyAnswer;
import dev.chunkyard.command.CopyEnd;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.Fields;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.TreeReceiver;
import dev.chunkyard.raft.TreeSender;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;

/** Fetches a folder from another node's {@link CopySource}, a batch a call. */
public final class TreeFetch {
    /** Hears of each answer once it is written, and may rest or give up. */
    public interface Pace {
        void after(CopyAnswer answer) throws IOException;
    }

    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final long SILENCE_NANOS = Duration.ofSeconds(20).toNanos();

    private TreeFetch() {}

    /** Returns once the folder, which must be there and empty, is whole and synced. */
    public static CopyEnd into(
            Volume volume, Path folder, Peers peers, Peers.Seen source, CopyRequest.Builder request, Pace pace)
            throws IOException {
        request.setCluster(source.report().getCluster())
                .setGroup(source.report().getGroup())
                .setCopy(Fields.of(UUID.randomUUID()));
        TreeReceiver writer = new TreeReceiver(volume, folder);
        CopyAnswer answer = ask(peers, source, request.build());
        for (; !answer.hasEnd(); answer = ask(peers, source, request.build())) {
            if (answer.hasBatch()) request.setBatches(request.getBatches() + 1);
            writer.write(answer.getBatch());
            pace.after(answer);
        }
        if (!TreeSender.sizeOf(folder).equals(answer.getEnd().getSize()))
            throw new IOException("the copy is not whole");
        return answer.getEnd();
    }

    /** Once there is something to lose, it waits a while for a source that has fallen silent. */
    private static CopyAnswer ask(Peers peers, Peers.Seen source, CopyRequest request) throws IOException {
        for (long start = System.nanoTime(); ; Uninterruptibles.sleepUninterruptibly(RETRY)) {
            try {
                return peers.call(source.address(), PeerCalls.COPY, request, PATIENCE);
            } catch (Peers.UnansweredException e) {
                if (request.getBatches() == 0 || System.nanoTime() - start > SILENCE_NANOS) throw e;
            }
        }
    }
}
