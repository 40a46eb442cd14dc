package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static dev.chunkyard.client.Network.save;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.PlainAnvil;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import net.minestom.server.tag.TagHandler;
import org.junit.jupiter.api.Test;

class MergingTest extends OnAFlatWorld {
    private static final Tag<String> OWNER = Tag.String("owner");

    @Test
    void twoShardsEditOneChunkAndAThirdSeesBoth() {
        InstanceContainer a = network.plain("w"), b = network.plain("w");
        a.setBlock(1, 0, 1, Block.GOLD_BLOCK);
        b.setBlock(2, 0, 2, Block.OAK_STAIRS.withProperty("facing", "east"));
        a.saveChunksToStorage().join();
        b.saveChunksToStorage().join();
        InstanceContainer c = network.plain("w");
        assertThat(block(c, 1, 0, 1)).isEqualTo(Block.GOLD_BLOCK);
        assertThat(block(c, 2, 0, 2)).isEqualTo(Block.OAK_STAIRS.withProperty("facing", "east"));
    }

    @Test
    void theSecondToChangeABlockGetsAConflictThatNamesItAndKeepsItsOtherEdits() {
        InstanceContainer a = network.plain("w"), b = network.plain("w");
        a.setBlock(-3, 0, 1, Block.GOLD_BLOCK);
        b.setBlock(-3, 0, 1, Block.DIRT);
        b.setBlock(-4, 0, 1, Block.DIRT);
        save(a);
        ConflictException conflict = catchThrowableOfType(ConflictException.class, () -> save(b));
        assertThat(conflict.conflicts())
                .containsExactly(new Conflict.OfBlock(
                        Conflict.Reason.CHANGED, new BlockVec(-3, 0, 1), Block.DIRT, Block.GOLD_BLOCK));
        assertThat(conflict).hasMessageContaining("-3,0,1");
        assertThat(block(b, -3, 0, 1)).isEqualTo(Block.GOLD_BLOCK);
        assertThat(block(network.plain("w"), -4, 0, 1)).isEqualTo(Block.DIRT);
        b.setBlock(-3, 0, 1, Block.SAND);
        save(b);
        assertThat(block(network.plain("w"), -3, 0, 1)).isEqualTo(Block.SAND);
    }

    @Test
    void twoShardsThatGenerateOneChunkAtRandomEndWithOneChunkAndBothEdits() {
        InstanceContainer a = network.plain("w"), b = network.plain("w");
        a.setGenerator(unit -> unit.modifier().fillHeight(0, 10, Block.SAND));
        b.setGenerator(unit -> unit.modifier().fillHeight(0, 12, Block.GRAVEL));
        a.setBlock(161, 5, 1, Block.GOLD_BLOCK);
        b.setBlock(162, 5, 2, Block.IRON_BLOCK);
        save(a);
        save(b);
        for (InstanceContainer seen : List.of(b, network.plain("w"))) {
            assertThat(List.of(
                            block(seen, 161, 5, 1),
                            block(seen, 162, 5, 2),
                            block(seen, 163, 5, 3),
                            block(seen, 163, 11, 3)))
                    .containsExactly(Block.GOLD_BLOCK, Block.IRON_BLOCK, Block.SAND, Block.AIR);
        }
    }

    @Test
    void anAbsentChunkIsNullAndIsStoredOnlyOnceItIsEdited() {
        InstanceContainer a = network.plain("w"), b = network.plain("w");
        assertThat(a.getChunkLoader().loadChunk(a, 9, 9)).isNull();
        a.loadChunk(10, 0).join();
        save(a);
        assertThat(network.count("chunkyard.saved.chunks")).isZero();
        a.setBlock(160, 0, 0, Block.STONE);
        b.setBlock(161, 0, 0, Block.DIRT);
        save(a);
        save(b);
        InstanceContainer c = network.plain("w");
        assertThat(List.of(block(c, 160, 0, 0), block(c, 161, 0, 0))).containsExactly(Block.STONE, Block.DIRT);
    }

    @Test
    void aShardThatOnlyLookedSendsNothing() {
        InstanceContainer a = network.plain("w");
        a.loadChunk(0, 0).join();
        a.setBlock(0, -1, 0, Block.DIRT);
        a.setBlock(0, -1, 0, Block.STONE);
        save(a);
        assertThat(network.count("chunkyard.save")).isZero();
    }

    @Test
    void aSearchOfManyChunksFindsEveryKindOfEditAlsoInOneThatTheCallerHasLocked() {
        InstanceContainer a = network.plain("w");
        new ChunkPos(0, 0)
                .around(7).stream()
                        .map(pos -> a.loadChunk(pos.x(), pos.z()))
                        .toList()
                        .forEach(CompletableFuture::join);
        a.setBlock(1, 1, 1, Block.CHEST);
        a.setBlock(17, 1, 1, Block.STONE.withTag(OWNER, "ann"));
        save(a);
        a.setBlock(1, 1, 1, Block.CHEST.withTag(OWNER, "bob"));
        a.setBlock(17, 1, 1, Block.STONE);
        a.getChunk(-1, 0).getSection(0).blockPalette().set(0, 0, 0, Block.DIRT.stateId());
        a.getChunk(0, 1).setTag(OWNER, "cy");
        Network.edit(a.getChunk(1, 1), locked -> {
            locked.setBlock(0, 0, 0, Block.GLASS);
            save(a);
        });
        InstanceContainer b = network.plain("w");
        assertThat(block(b, 1, 1, 1).getTag(OWNER)).isEqualTo("bob");
        assertThat(List.of(block(b, 17, 1, 1), block(b, -16, 0, 0), block(b, 16, 0, 16)))
                .containsExactly(Block.STONE, Block.DIRT, Block.GLASS);
        assertThat(b.loadChunk(0, 1).join().getTag(OWNER)).isEqualTo("cy");
        assertThat(network.count("chunkyard.saved.chunks")).isEqualTo(2 + 5);

        a.getChunks().forEach(chunk -> chunk.setTag(OWNER, "more than one batch"));
        assertTimeoutPreemptively(Duration.ofMinutes(1), () -> Network.edit(a.getChunk(1, 1), _ -> save(a)));
        assertThat(network.plain("w").loadChunk(1, 1).join().getTag(OWNER)).isEqualTo("more than one batch");
    }

    @Test
    void aSaveAfterTheUnloadStillMerges() {
        InstanceContainer a = network.plain("w"), b = network.plain("w");
        a.setBlock(1, 0, 1, Block.GOLD_BLOCK);
        b.setBlock(2, 0, 2, Block.DIRT);
        save(b);
        Chunk chunk = a.getChunk(0, 0);
        a.unloadChunk(chunk);
        a.saveChunkToStorage(chunk).join();
        assertThat(List.of(block(a, 1, 0, 1), block(a, 2, 0, 2))).containsExactly(Block.GOLD_BLOCK, Block.DIRT);
    }

    @Test
    void aChunkFromElsewhereNeverReplacesAStoredOne() {
        InstanceContainer a = network.over(ChunkLoader.noop());
        a.setBlock(1, 0, 1, Block.GOLD_BLOCK);
        a.setBlock(161, 0, 1, Block.GOLD_BLOCK);
        a.setChunkLoader(network.shard("a").world("w").loader());
        for (int i = 0; i < 2; i++)
            assertThatThrownBy(() -> save(a))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContaining("chunk 0,0", "not loaded through this loader");
        InstanceContainer b = network.plain("w");
        assertThat(List.of(block(b, 1, -1, 1), block(b, 1, 0, 1), block(b, 161, 0, 1)))
                .containsExactly(Block.STONE, Block.AIR, Block.GOLD_BLOCK);
    }

    @Test
    void tagsOfChunksAndInstancesMergeByKey() {
        InstanceContainer a = network.plain("w"), b = network.plain("w");
        for (InstanceContainer shard : List.of(a, b)) {
            String name = shard.equals(a) ? "a" : "b";
            for (TagHandler tags :
                    List.of(shard.tagHandler(), shard.loadChunk(0, 0).join().tagHandler())) {
                tags.setTag(OWNER, name);
                tags.setTag(Tag.Integer("n").path(name), 1);
            }
        }
        save(a);
        a.saveInstance().join();
        assertThatThrownBy(() -> save(b))
                .isInstanceOf(ConflictException.class)
                .hasMessageContaining("tag 'owner' of chunk 0,0");
        assertThatThrownBy(() -> b.getChunkLoader().saveInstance(b))
                .isInstanceOf(ConflictException.class)
                .hasMessageContaining("instance tag 'owner'");
        InstanceContainer c = network.plain("w");
        for (TagHandler tags : List.of(c.tagHandler(), c.loadChunk(0, 0).join().tagHandler())) {
            assertThat(tags.asCompound().keySet()).containsExactlyInAnyOrder("owner", "a", "b");
            assertThat(tags.getTag(OWNER)).isEqualTo("a");
        }
        assertThat(List.of(b.getTag(OWNER), b.getChunk(0, 0).getTag(OWNER))).containsOnly("a");
    }

    @Test
    void aReservedTagIsRefusedAndTheRestStored() {
        InstanceContainer a = network.plain("w");
        a.setBlock(1, 0, 1, Block.DIRT);
        a.getChunk(0, 0).setTag(Tag.Integer("xPos"), 7);
        assertThatThrownBy(() -> save(a)).isInstanceOf(RefusedException.class).hasMessageContaining("xPos", "reserved");
        assertThat(block(network.plain("w"), 1, 0, 1)).isEqualTo(Block.DIRT);
    }

    @Test
    void aFailedSaveThrowsAndItsEditsStayPending() throws IOException {
        InstanceContainer a = network.over(network.shard("a", settings -> settings.patience(Duration.ofMillis(1500)))
                .world("w")
                .loader());
        a.setBlock(1, 0, 1, Block.GOLD_BLOCK);
        network.stopServer();
        assertThatThrownBy(() -> save(a))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("chunk 0,0 of world 'w'");
        a.setBlock(2, 0, 2, Block.DIRT);
        network.startServer();
        await().ignoreException(UnavailableException.class).untilAsserted(() -> save(a));
        InstanceContainer b = network.plain("w");
        assertThat(List.of(block(b, 1, 0, 1), block(b, 2, 0, 2))).containsExactly(Block.GOLD_BLOCK, Block.DIRT);
    }

    @Test
    void aMisspeltWorldIsAnErrorThatListsTheWorlds() {
        assertThatThrownBy(() -> network.shard("a").world("ww"))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("no world 'ww'", "the worlds are 'w'");
    }

    @Test
    void aDamagedChunkNeverReachesTheGenerator() throws IOException {
        PlainAnvil.write(
                data.resolve("worlds/broken/region"),
                new ChunkPos(0, 0),
                new Payload(Compression.ZLIB, new byte[] {1, 2, 3}));
        InstanceContainer a = network.plain("broken");
        AtomicInteger generated = new AtomicInteger();
        a.setGenerator(_ -> generated.incrementAndGet());
        assertThatThrownBy(() -> a.getChunkLoader().loadChunk(a, 0, 0))
                .isInstanceOf(UnusableChunkException.class)
                .hasMessageContaining("chunk 0,0 of world 'broken' is damaged");
        assertThat(generated).hasValue(0);
    }
}
