package dev.chunkyard.client;

import static dev.chunkyard.client.Players.dig;
import static dev.chunkyard.client.Players.place;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import net.kyori.adventure.key.Key;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Whom the history puts an edit down to. */
@Timeout(120)
class ActorsTest extends OnAFlatWorld {
    private static final BlockVec AT = new BlockVec(1, 0, 1);
    private static final BlockVec BESIDE = new BlockVec(2, 0, 1);

    private RemoteWorld world;
    private LiveInstance live;
    private Player ann;
    private Player bob;

    @BeforeEach
    void join() {
        world = network.shard("east").world("w");
        live = network.ticking(world.createInstance());
        new ChunkPos(0, 0)
                .around(1)
                .forEach(pos -> live.loadChunk(pos.x(), pos.z()).join());
        ann = Players.named("ann");
        bob = Players.named("bob");
        network.pause(live, true);
    }

    @Test
    void twoPlayersInOneCellAndOneTickAreBothRecordedAndTheRestIsTheShards() {
        live.setBlock(BESIDE, Block.GLASS);
        Network.edit(
                live.getChunk(0, 0), chunk -> chunk.getSection(1).blockPalette().set(0, 0, 0, Block.ICE.stateId()));
        place(live, ann, AT, Block.DIRT);
        dig(live, bob, AT);
        live.setBlock(AT, Block.SAND);

        assertThat(story())
                .containsExactly(
                        "east 2,0,1 air>glass",
                        "east 0,16,0 air>ice",
                        "ann 1,0,1 air>dirt",
                        "bob 1,0,1 dirt>air",
                        "east 1,0,1 air>sand");
        HistoryPage page =
                world.history().at(AT).by("bob").withSummary().newest(5).join();
        var actor = new HistoryPage.Actor(HistoryPage.Actor.Kind.PLAYER, "bob", bob.getUuid());
        assertThat(page.changes()).map(HistoryPage.Change::actor).containsExactly(actor);
        assertThat(page.summary()).containsExactly(new HistoryPage.Share(actor, 0, 1, 0));
        String next = world.history().at(AT).newest(2).join().next();
        assertThat(world.history().at(AT).after(next).newest(2).join().changes())
                .map(change -> change.actor().name())
                .containsExactly("ann");
    }

    @Test
    void whatAHandlerSetsIsThePlayersEvenInAChunkThatHasToLoad() {
        BlockHandler wand = new BlockHandler() {
            @Override
            public void onPlace(Placement placement) {
                live.setBlock(-9, 0, 1, Block.GLASS);
                live.setBlock(200, 0, 200, Block.GLASS);
            }

            @Override
            public Key getKey() {
                return Key.key("test:wand");
            }
        };
        live.setBlock(-8, 0, 1, Block.SAND);

        place(live, ann, new BlockVec(20, 0, 1), Block.DIRT.withHandler(wand));

        assertThat(story())
                .containsExactlyInAnyOrder(
                        "east -8,0,1 air>sand",
                        "ann 20,0,1 air>dirt",
                        "ann -9,0,1 air>glass",
                        "ann 200,0,200 air>glass");
    }

    @Test
    void oneCallNamesAnyEditAndMayHoldAnother() {
        live.editAs("explosion", () -> {
            Network.edit(live.getChunk(-1, -1), chunk -> chunk.setBlock(-1, -1, -1, Block.AIR));
            live.editAs(ann, () -> live.setBlock(AT, Block.DIRT));
            live.setBlock(AT, Block.FIRE);
        });
        assertThatThrownBy(() -> live.editAs("x".repeat(500), () -> {
                    live.setBlock(AT, Block.SAND);
                    throw new IllegalStateException("half done");
                }))
                .hasMessage("half done");
        live.setBlock(AT, Block.GLASS);

        assertThat(story())
                .containsExactlyInAnyOrder(
                        "explosion -1,-1,-1 stone>air",
                        "ann 1,0,1 air>dirt",
                        "explosion 1,0,1 dirt>fire",
                        "x".repeat(97) + "... 1,0,1 fire>sand",
                        "east 1,0,1 sand>glass");
    }

    @Test
    void aPlayersEditsInsideAnAtomicEditStandAndFallWithIt() {
        InstanceContainer rival = network.plain("w");
        rival.loadChunk(0, 0).join();
        rival.setBlock(BESIDE, Block.GOLD_BLOCK);
        Network.save(rival);

        CompletableFuture<Void> refused = live.atomically(() -> {
            place(live, ann, AT, Block.DIRT);
            live.setBlock(BESIDE, Block.GLASS);
        });
        CompletableFuture<Void> thrown = live.atomically(() -> {
            place(live, ann, new BlockVec(5, 0, 5), Block.DIRT);
            place(live, bob, new BlockVec(5, 0, 5), Block.SAND);
            throw new IllegalStateException("no deal");
        });
        assertThat(live.getBlock(5, 0, 5)).isEqualTo(Block.AIR);
        CompletableFuture<Void> stored = live.atomically(() -> {
            place(live, ann, new BlockVec(6, 0, 6), Block.DIRT);
            dig(live, bob, new BlockVec(6, 0, 6));
        });
        network.pause(live, false);

        assertThatThrownBy(refused::join).hasCauseInstanceOf(ConflictException.class);
        assertThatThrownBy(thrown::join).hasRootCauseMessage("no deal");
        stored.join();
        assertThat(live.getBlock(AT)).isEqualTo(Block.AIR);
        assertThat(story()).containsExactly("plain 2,0,1 air>gold_block", "ann 6,0,6 air>dirt", "bob 6,0,6 dirt>air");
    }

    @Test
    void hundredsOfPlayersInOneTickKeepTheirNamesThroughAnOutage() throws IOException {
        network.stopServer();
        List<String> expected = IntStream.range(0, 300)
                .mapToObj(i -> {
                    BlockVec at = new BlockVec(i % 48 - 16, 0, i / 48 * 7 - 16);
                    place(live, Players.named("p" + i), at, Block.DIRT);
                    return "p%d %d,0,%d air>dirt".formatted(i, at.blockX(), at.blockZ());
                })
                .toList();
        network.pause(live, false);
        network.startServer();

        assertThat(story()).containsExactlyInAnyOrderElementsOf(expected);
    }

    /** Oldest first, once all is saved. */
    private List<String> story() {
        network.pause(live, false);
        live.save().join();
        return world.history().newest(1000).join().changes().reversed().stream()
                .map(change -> "%s %d,%d,%d %s>%s"
                        .formatted(
                                change.actor().name(),
                                change.position().blockX(),
                                change.position().blockY(),
                                change.position().blockZ(),
                                change.before(),
                                change.after())
                        .replaceAll("minecraft:|\\[.*?]", ""))
                .toList();
    }
}
