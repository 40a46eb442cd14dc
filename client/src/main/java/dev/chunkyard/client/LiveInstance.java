package dev.chunkyard.client;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.SharedInstance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.generator.Generator;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;
import org.jspecify.annotations.Nullable;

/**
 * An instance that saves by itself and follows other shards' edits. It sends an edit within a tick or two, finds those
 * that raise no event within two seconds, saves when a chunk unloads and when the JVM stops, and unloads idle chunks. A
 * tick never waits for the network.
 *
 * <p>It raises {@link RemoteChangeEvent}, {@link ConflictEvent} and {@link ClaimLostEvent}. Unregister it when it is no
 * longer needed: what is unsaved is still sent.
 */
public final class LiveInstance extends InstanceContainer {
    private final LiveLoader loader;
    private final List<SharedInstance> shared = super.getSharedInstances();

    LiveInstance(RegistryKey<DimensionType> type, LiveLoader loader) {
        super(UUID.randomUUID(), type, loader);
        this.loader = loader;
        loader.start(this);
    }

    /**
     * Completes once every edit made so far, tags included, is on the server's disk. It fails with a {@link
     * ConflictException} if an edit is refused meanwhile, or was before and no save has thrown it yet. All others are
     * then stored.
     */
    public CompletableFuture<Void> save() {
        return loader.saveAndReport();
    }

    @Override
    public CompletableFuture<Chunk> loadChunk(int chunkX, int chunkZ) {
        loader.markUsed(chunkX, chunkZ);
        return super.loadChunk(chunkX, chunkZ);
    }

    @Override
    public CompletableFuture<@Nullable Chunk> loadOptionalChunk(int chunkX, int chunkZ) {
        loader.markUsed(chunkX, chunkZ);
        return super.loadOptionalChunk(chunkX, chunkZ);
    }

    @Override
    public void setBlock(int x, int y, int z, Block block, boolean doBlockUpdates) {
        if (loader.isLoading() && getChunk(x >> 4, z >> 4) == null) {
            // Minestom would wait here for the chunk, whose load may be this very one.
            var _ = loadChunk(x >> 4, z >> 4)
                    .thenRunAsync(() -> setBlock(x, y, z, block, doBlockUpdates), Thread::startVirtualThread);
            return;
        }
        // Idle chunks go under this monitor, so the chunk is either gone already or stays for the edit.
        synchronized (this) {
            loader.markUsed(x >> 4, z >> 4);
        }
        super.setBlock(x, y, z, block, doBlockUpdates);
    }

    /** Always the same view. Minestom keeps an entry for each view and place for good, so reloads would add up. */
    @Override
    public List<SharedInstance> getSharedInstances() {
        return shared;
    }

    boolean isOccupied(Chunk chunk) {
        return !chunk.getViewers().isEmpty()
                || !getChunkEntities(chunk).isEmpty()
                || shared.stream()
                        .anyMatch(other -> !other.getChunkEntities(chunk).isEmpty());
    }

    @Override
    public void tick(long time) {
        super.tick(time);
        loader.tick();
    }

    /** Minestom logs a generator's failure and goes on with what it left, which must not be stored for good. */
    @Override
    protected void generateChunk(Chunk chunk, Generator generator) {
        super.generateChunk(chunk, unit -> {
            try {
                generator.generate(unit);
            } catch (Throwable e) {
                loader.generatorFailed(chunk);
                throw e;
            }
        });
    }

    @Override
    protected void setRegistered(boolean registered) {
        if (registered && loader.isFinished())
            throw new IllegalStateException("An unregistered live instance has ended; call createInstance() again");
        boolean leaving = isRegistered() && !registered;
        super.setRegistered(registered);
        if (leaving) loader.finish();
    }
}
