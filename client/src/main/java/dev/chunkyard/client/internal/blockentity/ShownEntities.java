package dev.chunkyard.client.internal.blockentity;

import static dev.chunkyard.client.internal.blockentity.Compounds.rename;
import static dev.chunkyard.client.internal.blockentity.Compounds.update;
import static net.kyori.adventure.nbt.IntArrayBinaryTag.intArrayBinaryTag;

import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/** Brings what can be seen of an entity from the forms of 1.18 and later to today's. */
public final class ShownEntities {
    private ShownEntities() {}

    /** The entity alone, without its passengers. */
    public static CompoundBinaryTag convert(CompoundBinaryTag stored) {
        CompoundBinaryTag entity = ShownItems.at(ShownItems.mob(stored), "item");
        // This key came with 1.21.5, where JSON went: a string is then shown as it is, whatever it looks like.
        if (stored.get("fall_distance") == null) entity = update(entity, "text", JsonText::convert);
        else if (stored.get("CustomName") instanceof BinaryTag name) entity = entity.put("CustomName", name);
        // A frame shows its item's name.
        if (stored.getCompound("Item").getCompound("tag").getCompound("display").get("Name")
                instanceof BinaryTag name) {
            CompoundBinaryTag item = entity.getCompound("Item");
            CompoundBinaryTag components =
                    item.getCompound("components").put("minecraft:custom_name", JsonText.convert(name));
            entity = entity.put("Item", item.put("components", components));
        }
        if (entity.get("block_pos") == null && entity.get("TileX") != null) {
            entity = entity.put(
                    "block_pos",
                    intArrayBinaryTag(entity.getInt("TileX"), entity.getInt("TileY"), entity.getInt("TileZ")));
        }
        return entity.get("Motive") == null
                ? entity
                : rename(rename(entity, "Motive", "variant", same -> same), "Facing", "facing", same -> same);
    }
}
