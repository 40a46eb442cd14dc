package dev.chunkyard.client.internal.minestom;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.internal.blockentity.StandInHandler;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import net.kyori.adventure.key.Key;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockEntityType;
import net.minestom.server.instance.block.BlockHandler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns stored blocks into Minestom's, and back. What the shard does not know shows as a placeholder. */
public final class Blocks {
    public static final Block PLACEHOLDER = Block.MAGENTA_GLAZED_TERRACOTTA;

    private static final Logger LOG = LoggerFactory.getLogger(Blocks.class);
    private static final Map<BlockState, Block> SHOWN = new ConcurrentHashMap<>();
    private static final @Nullable BlockState[] STORED = new BlockState[Block.statesCount()];
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private Blocks() {}

    public static int id(BlockState state) {
        return shown(state).stateId();
    }

    static BlockState state(int id) {
        BlockState state = STORED[id];
        if (state == null) {
            Block block = requireNonNull(Block.fromStateId(id));
            state = BlockState.of(block.name(), block.properties());
            STORED[id] = state;
        }
        return state;
    }

    static Block block(BlockState state, @Nullable BlockEntity entity) {
        return entity == null ? shown(state) : block(shown(state), entity.handler(), entity.blockNbt());
    }

    static Block block(Block bare, @Nullable String handler, CompoundBinaryTag data) {
        Block block = bare.withHandler(handler(bare, handler, data));
        return data.isEmpty() ? block : block.withNbt(data);
    }

    static BlockEntity entity(Block block) {
        return BlockEntity.ofBlock(
                switch (block.handler()) {
                    case null -> null;
                    case StandInHandler standIn -> standIn.storedId();
                    case BlockHandler handler -> handler.getKey().asString();
                },
                block.nbtOrEmpty());
    }

    static void reportUnknown(String kind, String name, String shownAs) {
        if (REPORTED.add(kind + name)) {
            LOG.warn(
                    "This shard does not know the {} {}. It shows as {}, and stays as it is in storage.",
                    kind,
                    name.replaceAll("\\p{C}", "?"),
                    shownAs);
        }
    }

    private static @Nullable BlockHandler handler(Block block, @Nullable String id, CompoundBinaryTag data) {
        if (id != null && MinecraftServer.getBlockManager().getHandler(id) instanceof BlockHandler registered)
            return registered;
        String kind = MinestomVersion.blockEntityType(block) instanceof BlockEntityType type
                ? type.key().asString()
                : "";
        StandInHandler standIn = new StandInHandler(id, kind);
        if (id == null) return standIn.isNeededFor(data) ? standIn : null;
        if (!id.startsWith("minecraft:")) reportUnknown("block handler", id, "a block that does nothing");
        return standIn;
    }

    public static Block shown(BlockState state) {
        Block block = SHOWN.get(state);
        return block != null ? block : SHOWN.computeIfAbsent(state, Blocks::nearest);
    }

    private static Block nearest(BlockState state) {
        Block block = Key.parseable(state.name()) ? Block.fromKey(state.name()) : null;
        if (block == null) {
            reportUnknown("block", state.name(), PLACEHOLDER.name());
            return PLACEHOLDER;
        }
        for (var property : state.properties().entrySet()) {
            try {
                block = block.withProperty(property.getKey(), property.getValue());
            } catch (IllegalArgumentException _) {
                reportUnknown("block property", state.name() + "[" + property + "]", "its default");
            }
        }
        return block;
    }
}
