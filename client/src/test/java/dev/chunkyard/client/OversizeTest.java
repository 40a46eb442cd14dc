package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.event.server.ServerTickMonitorEvent;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A value past a limit is refused alone. */
@Timeout(120)
class OversizeTest extends WithTwoChests {
    private static final Tag<String> TEXT = Tag.String("text");
    private static final String LONG = "x".repeat(70_000);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theChunksOtherEditsAndTheTagsAreStored(boolean live) {
        InstanceContainer a = live ? paused() : network.plain("w");
        Block book = Chests.holding(1).withTag(TEXT, LONG);
        a.setBlock(FULL, book);
        a.setBlock(2, 5, 1, Block.DIRT);
        a.getChunk(0, 0).setTag(TEXT, LONG);
        a.getChunk(0, 0).setTag(Tag.Integer(LONG), 1);

        ConflictException refused = catchThrowableOfType(ConflictException.class, () -> Network.save(a));
        a.setTag(Tag.Integer("round"), 2);
        a.setTag(Tag.NBT("heavy"), ByteArrayBinaryTag.byteArrayBinaryTag(new byte[9 << 20]));
        assertThatThrownBy(() -> a.getChunkLoader().saveInstance(a))
                .hasMessageContaining("1 edit", "'heavy' (past a limit)");

        assertThat(refused.conflicts()).hasSize(3).extracting(Conflict::reason).containsOnly(Conflict.Reason.TOO_LARGE);
        assertThat(((Conflict.OfBlock) refused.conflicts().getFirst()).refused())
                .isEqualTo(book);
        for (Instance seen : List.of(a, network.plain("w"))) {
            assertThat(counts(seen)).containsExactly(64, 0);
            assertThat(seen.getBlock(2, 5, 1)).isEqualTo(Block.DIRT);
            assertThat(seen.getChunk(0, 0).tagHandler().asCompound().keySet()).isEmpty();
            assertThat(seen.tagHandler().asCompound().keySet()).containsExactly("round");
        }
    }

    @Test
    void itHoldsNeitherTheInstanceNorAnyClaim() {
        Chunkyard yard = network.shard("a");
        RemoteWorld world = yard.world("w");
        Claim claim = world.claim(Duration.ZERO);
        LiveInstance a = world.createInstance();
        a.setBlock(FULL, Block.CHEST.withTag(TEXT, LONG));
        a.setBlock(2, 5, 1, Block.DIRT);
        MinecraftServer.getInstanceManager().unregisterInstance(a);
        WeakReference<LiveInstance> left = new WeakReference<>(a);
        a = null;

        claim.close();

        assertThat(Network.block(network.plain("w"), 2, 5, 1)).isEqualTo(Block.DIRT);
        var dispatcher = MinecraftServer.process().dispatcher();
        if (!dispatcher.isAlive()) dispatcher.start();
        await().until(() -> {
            // Minestom lets go of unloaded chunks and removed listeners at its next tick.
            dispatcher.updateAndAwait(0);
            MinecraftServer.getGlobalEventHandler().hasListener(ServerTickMonitorEvent.class);
            System.gc();
            return left.get() == null;
        });
    }

    @Test
    void aGeneratedChunkWithSuchAValueLoads() {
        LiveInstance a = network.live("w");
        a.setGenerator(unit -> {
            unit.modifier().fillHeight(0, 1, Block.SAND);
            unit.modifier().setRelative(0, 70, 0, Block.CHEST.withTag(TEXT, LONG));
        });

        a.loadChunk(9, 9).join();

        assertThat(Network.block(network.plain("w"), 144, 0, 144)).isEqualTo(Block.SAND);
    }

    @Test
    void closingReleasesTheClaimsOfHealthyWorldsThoughAnotherCannotBeSaved() {
        Chunkyard yard = network.shard("a");
        LiveInstance doomed = yard.createWorld("doomed").createInstance();
        network.pause(doomed, true);
        network.ticking(doomed).setBlock(0, 0, 0, Block.DIRT);
        var _ = yard.world("w").claim(Duration.ZERO);
        network.shard("b").deleteWorld("doomed");

        assertThatThrownBy(yard::close).isInstanceOf(RefusedException.class).hasMessageContaining("doomed");

        network.shard("c").world("w").claim(Duration.ZERO).close();
    }
}
