package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;

/** Whoever waits for an edit hears that it was refused. */
class ConflictReportTest extends OnAFlatWorld {
    @Test
    void everySaveThatWasCalledBeforeTheRefusalFails() throws IOException {
        LiveInstance b = network.live("w");
        network.pause(b, true);
        loseAt(b, 0);
        network.stopServer();
        List<CompletableFuture<Void>> saves = List.of(b.save(), b.save());
        network.startServer();
        assertThat(saves)
                .allSatisfy(save -> assertThatThrownBy(save::join).hasCauseInstanceOf(ConflictException.class));
        b.save().join();
    }

    @Test
    void aSaveFailsAlsoIfTheAutosaveSentTheEdit() {
        LiveInstance b = network.live("w");
        network.pause(b, true);
        loseAt(b, -1);
        b.tick(0);
        await().until(() -> network.count("chunkyard.conflicts") == 1);

        assertThatThrownBy(() -> b.getChunkLoader().saveChunk(b.getChunk(-1, 0)))
                .isInstanceOf(ConflictException.class);
    }

    @Test
    void aConflictOfTheLastSaveIsRaisedThoughNoTickFollows() {
        Chunkyard yard = network.shard("b");
        LiveInstance b = network.ticking(yard.world("w").createInstance());
        network.pause(b, true);
        Queue<ConflictEvent> events = new ConcurrentLinkedQueue<>();
        b.eventNode().addListener(ConflictEvent.class, events::add);
        loseAt(b, 0);
        yard.close();
        assertThat(events).hasSize(1);
    }

    /** Makes an edit that another shard has beaten. */
    private void loseAt(LiveInstance loser, int x) {
        loser.setBlock(x, 5, 0, Block.DIRT);
        InstanceContainer winner = network.plain("w");
        winner.setBlock(x, 5, 0, Block.SAND);
        Network.save(winner);
    }
}
