package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.testkit.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClaimTest extends OnAFlatWorld {
    private static final BlockVec CORNER = new BlockVec(0, 0, 0);
    private static final BlockVec OPPOSITE = new BlockVec(15, 0, 15);

    @Test
    void othersSeeClaimedChunksReadOnlyAndLiveAndAreToldWhoHoldsThem() {
        RemoteWorld mine = network.shard("alpha").world("w"),
                theirs = network.shard("beta").world("w");
        LiveInstance a = network.ticking(mine.createInstance()), b = network.ticking(theirs.createInstance());
        Chunk inside = b.loadChunk(0, 0).join(), outside = b.loadChunk(1, 0).join();
        try (Claim _ = mine.claim(CORNER, OPPOSITE, Duration.ZERO)) {
            assertThat(catchThrowableOfType(BusyException.class, () -> theirs.claim(Duration.ZERO))
                            .holder())
                    .isEqualTo("alpha");
            theirs.claim(new BlockVec(-1, 0, 0), new BlockVec(-9, 0, 0), Duration.ZERO)
                    .close();
            a.setBlock(1, 0, 1, Block.DIRT);
            await().until(() -> inside.isReadOnly() && b.getBlock(1, 0, 1).equals(Block.DIRT));
            assertThat(outside.isReadOnly()).isFalse();
            InstanceContainer plain = network.plain("w");
            plain.setBlock(2, 0, 2, Block.SAND);
            plain.setBlock(18, 0, 2, Block.SAND);
            assertThat(catchThrowableOfType(ConflictException.class, () -> Network.save(plain))
                            .conflicts())
                    .containsExactly(new Conflict.OfBlock(
                            Conflict.Reason.CLAIMED, new BlockVec(2, 0, 2), Block.SAND, Block.AIR));
        }
        await().until(() -> !inside.isReadOnly());
    }

    @Test
    void aHandOverDeliversTheHoldersLastEdits() {
        RemoteWorld mine = network.shard("alpha").world("w"),
                theirs = network.shard("beta").world("w");
        LiveInstance a = mine.createInstance(), b = theirs.createInstance();
        b.loadChunk(0, 0).join();
        Claim first = mine.claim(Duration.ZERO);
        CompletableFuture<Claim> second =
                CompletableFuture.supplyAsync(() -> theirs.claim(Duration.ofSeconds(30)), Thread::startVirtualThread);
        a.setBlock(1, 0, 1, Block.DIRT);
        a.setBlock(17, 0, 1, Block.SAND);
        a.setTag(Tag.Integer("level"), 4);
        a.unloadChunk(1, 0);
        first.close();
        assertThat(second.join().token()).isGreaterThan(first.token());
        assertThat(List.of(b.getBlock(1, 0, 1), block(b, 17, 0, 1))).containsExactly(Block.DIRT, Block.SAND);
        assertThat(b.getTag(Tag.Integer("level"))).isEqualTo(4);
        assertThat(b.getChunk(0, 0).isReadOnly()).isFalse();
        List.of(a, b).forEach(network::ticking);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHolderThatWasCutOffPastItsLeaseIsFencedAndTold(boolean restart) throws IOException {
        try (Relay link = new Relay(network.server().port())) {
            Chunkyard yard = network.shardAt(link.port(), "alpha", settings -> settings.lease(Duration.ofSeconds(2)));
            RemoteWorld mine = yard.world("w");
            LiveInstance a = network.ticking(mine.createInstance());
            Queue<Object> told = new ConcurrentLinkedQueue<>();
            a.eventNode().addListener(ClaimLostEvent.class, event -> told.add(event.claim()));
            a.eventNode().addListener(ConflictEvent.class, event -> told.addAll(event.conflicts()));
            a.loadChunk(0, 0).join();
            Claim old = mine.claim(Duration.ZERO);
            link.cut();
            a.setBlock(1, 0, 1, Block.DIRT);
            if (restart) restartServer();
            Claim next = network.shard("beta").world("w").claim(Duration.ofSeconds(30));
            if (restart) restartServer();
            next.close();
            link.reconnect();
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> told.size() == 2 && a.getChunk(0, 0).isReadOnly());
            assertThat(told)
                    .containsExactlyInAnyOrder(
                            old,
                            new Conflict.OfBlock(
                                    Conflict.Reason.CLAIM_LOST, new BlockVec(1, 0, 1), Block.DIRT, Block.AIR));
            assertThat(next.token()).isGreaterThan(old.token());
            assertThat(block(network.plain("w"), 1, 0, 1)).isEqualTo(Block.AIR);
            yard.close();
        }
    }

    @Test
    void aClaimIsKeptAcrossARestartAndRenewed() throws IOException {
        Claim claim = network.shard("alpha", settings -> settings.lease(Duration.ofSeconds(3)))
                .world("w")
                .claim(Duration.ZERO);
        restartServer();
        assertThatThrownBy(() -> network.shard("beta").world("w").claim(Duration.ofSeconds(4)))
                .isInstanceOf(BusyException.class)
                .hasMessageContaining("alpha");
        assertThatThrownBy(() -> network.shard("gamma").deleteWorld("w"))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("claimed by shard 'alpha'");
        assertThat(claim.isLost()).isFalse();
    }

    private void restartServer() throws IOException {
        network.stopServer();
        network.startServer();
    }
}
