package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Entity;
import net.minestom.server.entity.EntityType;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.SharedInstance;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.Test;

/** Which chunks a live instance unloads by itself. */
class IdleChunkTest extends OnAFlatWorld {
    @Test
    void askingForAChunkCountsAsUse() {
        LiveInstance a = impatient();
        Chunk used = a.loadChunk(0, 0).join();
        outlastAnIdleChunk(a, () -> a.loadChunk(0, 0).join());
        assertThat(used.isLoaded()).isTrue();
    }

    @Test
    void anEditThatRaisesNoEventCountsAsUse() {
        LiveInstance a = impatient();
        Chunk used = a.loadChunk(0, 0).join();
        outlastAnIdleChunk(a, () -> {
            used.setTag(Tag.Long("time"), System.nanoTime());
            a.save().join();
        });
        assertThat(used.isLoaded()).isTrue();
    }

    @Test
    void anEntityOfASharedInstanceCountsAsUse() {
        LiveInstance a = impatient();
        SharedInstance shared = MinecraftServer.getInstanceManager().createSharedInstance(a);
        Entity cow = new Entity(EntityType.COW);
        cow.setInstance(shared, new Pos(1, 1, 1)).join();
        outlastAnIdleChunk(a, () -> {});
        assertThat(a.getChunk(0, 0)).isNotNull();
        cow.remove();
        MinecraftServer.getInstanceManager().unregisterInstance(shared);
    }

    @Test
    void noneGoesWhileNothingWouldLoadItAgain() {
        LiveInstance a = impatient(), b = impatient();
        network.ticking(a).enableAutoChunkLoad(false);
        Chunk kept = a.loadChunk(0, 0).join();

        for (int round = 0; round < 2; round++) outlastAnIdleChunk(b, () -> {});

        assertThat(kept.isLoaded()).isTrue();
    }

    @Test
    void thoseOfAJoiningPlayerWaitForTheSlowest() {
        LiveInstance a = network.ticking(impatient()), b = impatient();
        CompletableFuture<Void> resume = new CompletableFuture<>();
        a.setGenerator(_ -> resume.join());
        CompletableFuture<Chunk> slow = a.loadOptionalChunk(9, 9);
        Chunk quick = a.loadOptionalChunk(0, 0).join();

        for (int round = 0; round < 2; round++) outlastAnIdleChunk(b, () -> {});
        boolean kept = quick.isLoaded();
        resume.complete(null);

        assertThat(kept).isTrue();
        assertThat(slow.join().isLoaded()).isTrue();
    }

    @Test
    void reloadingAChunkAddsNothingToMinestomsTableOfViewers() {
        LiveInstance a = network.live("w");
        Object viewers = a.loadChunk(0, 0).join().getViewers();
        a.unloadChunk(0, 0);
        assertThat(a.loadChunk(0, 0).join().getViewers()).isSameAs(viewers);
    }

    private LiveInstance impatient() {
        return network.shard("a", settings -> settings.unloadIdleAfter(Duration.ofMillis(1500)))
                .world("w")
                .createInstance();
    }

    private void outlastAnIdleChunk(LiveInstance instance, Runnable use) {
        network.pause(network.ticking(instance), true);
        Chunk idle = instance.loadChunk(-1, -1).join();
        await().pollInSameThread().until(() -> {
            use.run();
            for (int tick = 0; tick < 30; tick++) instance.tick(0);
            return !idle.isLoaded();
        });
    }
}
