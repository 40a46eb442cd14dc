package dev.chunkyard.client.internal.blockentity;

import java.util.Collection;
import java.util.List;
import net.kyori.adventure.key.Key;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.tag.Tag;
import org.jspecify.annotations.Nullable;

/**
 * A handler that does nothing but choose what players are sent. Minestom sends none of a block's NBT under its dummy
 * handler, and all of it under no handler.
 *
 * @param storedId the id to store again, or null for a block that is stored without a handler
 * @param kind the game's id for this block's block entity, or "" if it has none
 */
public record StandInHandler(@Nullable String storedId, String kind) implements BlockHandler {
    private static final Key NAMELESS = Key.key("chunkyard:stand_in");

    /**
     * Whether a block that is stored without a handler must have this one. Where it need not, it stays equal to the
     * block that the game set.
     */
    public boolean isNeededFor(CompoundBinaryTag data) {
        return !kind.isEmpty() && !data.isEmpty() && !UpdateTag.of(kind).canSendWhole(data);
    }

    @Override
    public Key getKey() {
        String id = storedId != null ? storedId : kind;
        return !id.isEmpty() && Key.parseable(id) ? Key.key(id) : NAMELESS;
    }

    @Override
    public Collection<Tag<?>> getBlockEntityTags() {
        return List.of(UpdateTag.of(kind).view());
    }
}
