package dev.chunkyard.client.internal.blockentity;

import static dev.chunkyard.client.internal.blockentity.Compounds.each;
import static dev.chunkyard.client.internal.blockentity.Compounds.ifCompound;
import static dev.chunkyard.client.internal.blockentity.Compounds.rename;
import static dev.chunkyard.client.internal.blockentity.Compounds.update;
import static dev.chunkyard.client.internal.blockentity.Compounds.without;
import static net.kyori.adventure.nbt.FloatBinaryTag.floatBinaryTag;
import static net.kyori.adventure.nbt.IntBinaryTag.intBinaryTag;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.NumberBinaryTag;

/** The items and mobs that a block displays: how they look, in today's form, and not what they hold. */
final class ShownItems {
    private static final Map<String, String> RENAMED = Map.of(
            "minecraft:grass", "minecraft:short_grass",
            "minecraft:chain", "minecraft:iron_chain",
            "minecraft:scute", "minecraft:turtle_scute");
    /** Components whose form changed after 1.20.5. */
    private static final Map<String, UnaryOperator<BinaryTag>> CHANGED = Map.of(
            "minecraft:custom_name", JsonText::convert,
            "minecraft:item_name", JsonText::convert,
            "minecraft:enchantments", member("levels"),
            "minecraft:stored_enchantments", member("levels"),
            "minecraft:attribute_modifiers", member("modifiers"),
            "minecraft:dyed_color", member("rgb"),
            "minecraft:custom_model_data", ShownItems::modelData);

    private static final Map<String, List<String>> EQUIPMENT =
            Map.of("ArmorItems", List.of("feet", "legs", "chest", "head"), "HandItems", List.of("mainhand", "offhand"));

    private ShownItems() {}

    static CompoundBinaryTag at(CompoundBinaryTag data, String key) {
        return update(data, key, ifCompound(ShownItems::item));
    }

    static CompoundBinaryTag slots(CompoundBinaryTag data) {
        return update(data, "Items", each(ifCompound(ShownItems::item)));
    }

    static CompoundBinaryTag spawner(CompoundBinaryTag data, String key) {
        return update(data, key, ifCompound(spawn -> update(spawn, "entity", ifCompound(ShownItems::mob))));
    }

    static CompoundBinaryTag components(CompoundBinaryTag components) {
        for (var changed : CHANGED.entrySet()) components = update(components, changed.getKey(), changed.getValue());
        components = without(
                components,
                "minecraft:container",
                "minecraft:container_loot",
                "minecraft:bundle_contents",
                "minecraft:block_entity_data",
                "minecraft:writable_book_content",
                "minecraft:written_book_content");
        // The game no longer has these.
        return without(
                components, "minecraft:hide_additional_tooltip", "minecraft:hide_tooltip", "minecraft:fire_resistant");
    }

    private static CompoundBinaryTag item(CompoundBinaryTag item) {
        if (RENAMED.get(item.getString("id")) instanceof String id) item = item.putString("id", id);
        item = update(item, "components", ifCompound(ShownItems::components));
        item = rename(
                item,
                "Count",
                "count",
                count -> count instanceof NumberBinaryTag n ? intBinaryTag(n.intValue()) : null);
        return rename(item, "tag", "components", tag -> tag instanceof CompoundBinaryTag older ? looks(older) : null);
    }

    /** The components that make an item from before 1.20.5 look as it did. */
    private static CompoundBinaryTag looks(CompoundBinaryTag tag) {
        CompoundBinaryTag.Builder looks = CompoundBinaryTag.builder();
        if (tag.get("CustomModelData") instanceof NumberBinaryTag model)
            looks.put("minecraft:custom_model_data", modelData(model));
        if (tag.get("SkullOwner") instanceof BinaryTag owner) looks.put("minecraft:profile", Profiles.convert(owner));
        if (tag.get("Potion") instanceof BinaryTag potion)
            looks.put("minecraft:potion_contents", Compounds.of("potion", potion));
        if (tag.get("Trim") instanceof BinaryTag trim) looks.put("minecraft:trim", trim);
        if (tag.getCompound("display").get("color") instanceof BinaryTag rgb) looks.put("minecraft:dyed_color", rgb);
        if (!tag.getList("Enchantments").isEmpty()) looks.putBoolean("minecraft:enchantment_glint_override", true);
        return looks.build();
    }

    /** A mob's equipment lay in two lists until 1.21.5. */
    static CompoundBinaryTag mob(CompoundBinaryTag mob) {
        Map<String, BinaryTag> equipment = new HashMap<>();
        for (var slots : EQUIPMENT.entrySet()) {
            ListBinaryTag items = mob.getList(slots.getKey());
            for (int i = 0; i < Math.min(items.size(), slots.getValue().size()); i++) {
                if (items.get(i) instanceof CompoundBinaryTag item && !item.isEmpty())
                    equipment.put(slots.getValue().get(i), item);
            }
        }
        for (var slot : mob.getCompound("equipment")) equipment.put(slot.getKey(), slot.getValue());
        equipment.replaceAll((_, item) -> ifCompound(ShownItems::item).apply(item));
        if (!equipment.isEmpty()) mob = mob.put("equipment", CompoundBinaryTag.from(equipment));
        mob = without(mob, "ArmorItems", "HandItems", "Items", "Inventory", "LootTable", "LootTableSeed");
        mob = update(at(mob, "Item"), "CustomName", JsonText::convert);
        // Only the mob itself is drawn in the cage.
        return mob.remove("Passengers");
    }

    private static BinaryTag modelData(BinaryTag data) {
        return data instanceof NumberBinaryTag number
                ? Compounds.of("floats", Compounds.list(List.of(floatBinaryTag(number.floatValue()))))
                : data;
    }

    private static UnaryOperator<BinaryTag> member(String key) {
        return tag -> tag instanceof CompoundBinaryTag outer && outer.get(key) instanceof BinaryTag inner ? inner : tag;
    }
}
