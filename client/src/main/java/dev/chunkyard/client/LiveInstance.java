package dev.chunkyard.client;

import dev.chunkyard.client.internal.live.BlockSetter;
import dev.chunkyard.client.internal.live.LiveWorld;
import dev.chunkyard.client.internal.rpc.Author;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Condition;
import java.util.function.BiFunction;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.SharedInstance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockFace;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.instance.generator.Generator;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;
import org.jspecify.annotations.Nullable;

/**
 * An instance that saves by itself and follows other shards' edits. At the end of each tick it sends what that tick
 * changed, which is stored as a whole, and shows what others changed. A tick never waits for the network.
 *
 * <p>It raises {@code RemoteChangeEvent}, {@code ConflictEvent}, {@code ClaimLostEvent} and {@code WorldGoneEvent}.
 * Unregister it when it is no longer needed: what is unsaved is still sent.
 */
public final class LiveInstance extends InstanceContainer {
    private final LiveWorld world;
    private final List<SharedInstance> shared = super.getSharedInstances();

    LiveInstance(RegistryKey<DimensionType> type, BiFunction<LiveInstance, BlockSetter, LiveWorld> wiring) {
        super(UUID.randomUUID(), type);
        world = wiring.apply(this, super::setBlock);
        setChunkLoader(world.loader());
    }

    /**
     * Completes once every edit up to the end of this tick, tags included, is on the server's disk. It fails with a {@link
     * ConflictException} if an edit is refused meanwhile, or was before and no future has told of it yet. All others are
     * then stored.
     */
    public CompletableFuture<Void> save() {
        return world.save(null);
    }

    /**
     * Runs {@code edits} now, on this thread. What it changes in this instance, in any chunks and tags, is all stored or all
     * undone. No other shard's edit is shown while it runs. Load the chunks first, keep it short, and give a player nothing
     * in exchange until the future has succeeded.
     *
     * <p>The future waits however long the server is away. It fails once the edits are undone: with a {@link
     * ConflictException} if one was refused, or with whatever {@code edits} threw. Only an {@link UnavailableException}
     * leaves the outcome unknown: the connection was closed, or the world removed, before an answer came. A call inside another joins it.
     */
    public CompletableFuture<Void> atomically(Runnable edits) {
        return world.atomically(edits);
    }

    /**
     * Runs {@code edits} now, on this thread, and has the history put what it changes down to a player: a chest that they
     * empty, or a paste. Blocks that players place and break need no such call. Other threads' {@code setBlock} waits
     * meanwhile. A call inside another counts for its own edits, and either may be inside {@link #atomically}.
     */
    public void editAs(Player player, Runnable edits) {
        editAs(player.getUuid(), player.getUsername(), edits);
    }

    /** As {@link #editAs(Player, Runnable)}, for a player who need not be here. */
    public void editAs(UUID player, String name, Runnable edits) {
        world.writes().as(new Author(Objects.requireNonNull(player), name), edits);
    }

    /** As {@link #editAs(Player, Runnable)}, for a cause such as {@code "explosion"}, of up to 100 characters. */
    public void editAs(String label, Runnable edits) {
        world.writes().as(new Author(null, label), edits);
    }

    @Override
    public CompletableFuture<Void> saveInstance() {
        return logged(world.save(List.of()));
    }

    @Override
    public CompletableFuture<Void> saveChunkToStorage(Chunk chunk) {
        return logged(world.save(List.of(chunk)));
    }

    @Override
    public CompletableFuture<Void> saveChunksToStorage() {
        return logged(save());
    }

    @Override
    public CompletableFuture<Chunk> loadChunk(int chunkX, int chunkZ) {
        world.loader().keep(chunkX, chunkZ);
        return super.loadChunk(chunkX, chunkZ);
    }

    @Override
    public CompletableFuture<@Nullable Chunk> loadOptionalChunk(int chunkX, int chunkZ) {
        world.loader().keep(chunkX, chunkZ);
        return super.loadOptionalChunk(chunkX, chunkZ);
    }

    @Override
    public synchronized void unloadChunk(Chunk chunk) {
        world.loader().unload(chunk, () -> super.unloadChunk(chunk));
    }

    /** On a tick, a block whose chunk does not load within a few milliseconds is set once it has. */
    @Override
    public void setBlock(int x, int y, int z, Block block, boolean doBlockUpdates) {
        world.writes().set(x, y, z, block, doBlockUpdates);
    }

    @Override
    public @Nullable Block getBlock(int x, int y, int z, Condition condition) {
        return world.writes().waitingAt(x, y, z) instanceof Block waiting
                ? waiting
                : super.getBlock(x, y, z, condition);
    }

    @Override
    public boolean placeBlock(BlockHandler.Placement placement, boolean doBlockUpdates) {
        Player player = placement instanceof BlockHandler.PlayerPlacement by ? by.getPlayer() : null;
        return world.writes()
                .change(
                        player,
                        placement.getBlockPosition(),
                        placement.getBlock(),
                        () -> super.placeBlock(placement, doBlockUpdates));
    }

    @Override
    public boolean breakBlock(Player player, Point blockPosition, BlockFace blockFace, boolean doBlockUpdates) {
        return world.writes()
                .change(
                        player,
                        blockPosition,
                        Block.AIR,
                        () -> super.breakBlock(player, blockPosition, blockFace, doBlockUpdates));
    }

    /** Always the same view. Minestom keeps an entry for each view and place for good, so reloads would add up. */
    @Override
    public List<SharedInstance> getSharedInstances() {
        return shared;
    }

    @Override
    public void tick(long time) {
        world.tick(() -> super.tick(time));
    }

    /** Minestom logs a generator's failure and goes on with what it left. */
    @Override
    protected void generateChunk(Chunk chunk, Generator generator) {
        super.generateChunk(chunk, unit -> {
            try {
                generator.generate(unit);
            } catch (Throwable e) {
                world.loader().generatorFailed(chunk);
                throw e;
            }
        });
    }

    @Override
    protected void setRegistered(boolean registered) {
        if (registered && world.isFinished())
            throw new IllegalStateException("An unregistered live instance has ended; call createInstance() again");
        boolean was = isRegistered();
        super.setRegistered(registered);
        if (registered && !was) world.start();
        if (was && !registered) world.finish();
    }

    /** As Minestom does with a save that fails. */
    private static CompletableFuture<Void> logged(CompletableFuture<Void> save) {
        return save.whenComplete((_, failure) -> {
            if (failure != null) MinecraftServer.getExceptionManager().handleException(failure);
        });
    }
}
