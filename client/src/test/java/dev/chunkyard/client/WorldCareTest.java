package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import net.kyori.adventure.key.Key;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.anvil.AnvilLoader;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import net.minestom.server.world.DimensionType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command's import, export and rollback, as real Minestom instances meet them. */
class WorldCareTest {
    private static final String AREA = "-4,0,-4:4,9,4";

    @TempDir
    Path temp;

    private Network network;

    @BeforeEach
    void start() throws IOException {
        Terrain.write(temp.resolve("data/worlds/w"), 1, Terrain::flat);
        network = new Network(temp.resolve("data"));
    }

    @AfterEach
    void stop() throws IOException {
        network.close();
    }

    @Test
    void aRollbackShowsOnAShardThatHoldsAClaimAndNoLaterSaveUndoesIt() {
        LiveInstance shard = network.ticking(claiming().createInstance());
        shard.setBlock(-4, 0, -4, Block.GOLD_BLOCK);
        shard.save().join();
        network.command("snapshot", "create", "w", "before");
        shard.setBlock(-4, 0, -4, Block.AIR);
        shard.setBlock(4, 9, 4, Block.GLOWSTONE);
        shard.setBlock(5, 9, 4, Block.BRICKS);
        shard.save().join();
        await().until(() -> shard.getBlockLight(4, 8, 4) == 14);

        network.command("rollback", "w", "--to", "before", "--area", AREA, "--yes");

        await().untilAsserted(() -> {
            assertThat(block(shard, -4, 0, -4)).isEqualTo(Block.GOLD_BLOCK);
            assertThat(block(shard, 4, 9, 4)).isEqualTo(Block.AIR);
            assertThat(shard.getBlockLight(4, 8, 4)).isZero();
        });
        shard.setBlock(1, 1, 1, Block.OAK_PLANKS);
        shard.save().join();
        for (Instance instance : List.of(shard, network.plain("w"))) {
            assertThat(block(instance, -4, 0, -4)).isEqualTo(Block.GOLD_BLOCK);
            assertThat(block(instance, 4, 9, 4)).isEqualTo(Block.AIR);
            assertThat(block(instance, 5, 9, 4)).isEqualTo(Block.BRICKS);
            assertThat(block(instance, 1, 1, 1)).isEqualTo(Block.OAK_PLANKS);
        }
    }

    @Test
    void editsThatALiveShardHadNotSentGoOnlyInsideTheArea() {
        network.command("snapshot", "create", "w", "before");
        LiveInstance shard = network.live("w");
        shard.setBlock(1, 1, 1, Block.TNT);
        shard.save().join();
        network.pause(shard, true);
        Network.edit(shard.getChunk(0, 0), chunk -> {
            chunk.setBlock(2, 2, 2, Block.TNT);
            chunk.setBlock(5, 2, 2, Block.BRICKS);
        });

        network.command("rollback", "w", "--to", "before", "--area", AREA, "--yes");
        network.pause(shard, false);

        await().untilAsserted(() -> {
            for (Instance instance : List.of(shard, network.plain("w"))) {
                assertThat(block(instance, 1, 1, 1)).isEqualTo(Block.AIR);
                assertThat(block(instance, 2, 2, 2)).isEqualTo(Block.AIR);
                assertThat(block(instance, 5, 2, 2)).isEqualTo(Block.BRICKS);
            }
        });
    }

    @Test
    void aPlainLoadersLateSaveBringsNothingBack() {
        network.command("snapshot", "create", "w", "before");
        InstanceContainer shard = network.plain("w");
        shard.setBlock(1, 1, 1, Block.TNT);
        Network.save(shard);
        shard.setBlock(2, 2, 2, Block.TNT);
        shard.setBlock(5, 2, 2, Block.BRICKS);

        network.command("rollback", "w", "--to", "before", "--area", AREA, "--yes");

        assertThatThrownBy(() -> Network.save(shard))
                .isInstanceOf(ConflictException.class)
                .hasMessageContaining("2,2,2");
        InstanceContainer later = network.plain("w");
        assertThat(block(later, 1, 1, 1)).isEqualTo(Block.AIR);
        assertThat(block(later, 2, 2, 2)).isEqualTo(Block.AIR);
        assertThat(block(later, 5, 2, 2)).isEqualTo(Block.BRICKS);
    }

    @Test
    void aWorldThatMinestomSavedIsImportedAndItsExportOpensInMinestom() {
        Key overworld = DimensionType.OVERWORLD.key();
        Tag<String> owner = Tag.String("owner");
        Block chest = Block.CHEST.withTag(owner, "Ada");
        InstanceContainer local = network.over(new AnvilLoader(temp.resolve("saved"), overworld));
        local.setBlock(-1, 3, 1, chest);
        local.setBlock(-2, 3, 1, Block.GLOWSTONE);
        local.setTag(owner, "Grace");
        local.saveChunksToStorage().join();
        local.saveInstance().join();

        assertThat(network.command("import", temp.resolve("saved").toString(), "--name", "in"))
                .contains("1 finished (1 unlit");
        InstanceContainer shard = network.plain("in");
        assertThat(block(shard, -1, 3, 1).getTag(owner)).isEqualTo("Ada");
        assertThat(shard.getBlockLight(-2, 4, 1)).isEqualTo(14);
        shard.setBlock(-3, 3, 1, Block.BRICKS);
        Network.save(shard);
        network.command("export", "in", temp.resolve("out").toString());

        InstanceContainer again = network.over(new AnvilLoader(temp.resolve("out"), overworld));
        assertThat(block(again, -1, 3, 1).getTag(owner)).isEqualTo("Ada");
        assertThat(block(again, -3, 3, 1)).isEqualTo(Block.BRICKS);
        assertThat(again.getBlockLight(-2, 4, 1)).isEqualTo(14);
        assertThat(again.getTag(owner)).isEqualTo("Grace");
    }

    private RemoteWorld claiming() {
        RemoteWorld world = network.shard("holder").world("w");
        var _ = world.claim(Duration.ZERO);
        return world;
    }
}
