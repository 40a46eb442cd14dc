package dev.chunkyard.client.internal.entity;

import dev.chunkyard.client.internal.minestom.Blocks;
import dev.chunkyard.format.BlockState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.kyori.adventure.key.Key;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.text.Component;
import net.minestom.server.MinecraftServer;
import net.minestom.server.component.DataComponents;
import net.minestom.server.entity.EquipmentSlot;
import net.minestom.server.entity.metadata.display.AbstractDisplayMeta;
import net.minestom.server.entity.metadata.display.BlockDisplayMeta;
import net.minestom.server.entity.metadata.display.ItemDisplayMeta;
import net.minestom.server.entity.metadata.display.TextDisplayMeta;
import net.minestom.server.entity.metadata.other.ArmorStandMeta;
import net.minestom.server.entity.metadata.other.InteractionMeta;
import net.minestom.server.entity.metadata.other.ItemFrameMeta;
import net.minestom.server.entity.metadata.other.PaintingMeta;
import net.minestom.server.instance.block.Block;
import net.minestom.server.item.ItemStack;
import net.minestom.server.utils.Direction;
import net.minestom.server.utils.Rotation;

/** Gives a decoration the looks that its tag describes. Throws, with the cause in words, if it cannot be shown. */
final class Looks {
    private static final List<Direction> FRAME_FACINGS =
            List.of(Direction.DOWN, Direction.UP, Direction.NORTH, Direction.SOUTH, Direction.WEST, Direction.EAST);
    private static final List<Direction> PAINTING_FACINGS =
            List.of(Direction.SOUTH, Direction.WEST, Direction.NORTH, Direction.EAST);
    private static final List<Rotation> EIGHTHS_OF_A_TURN = List.of(Rotation.values());
    private static final Map<String, EquipmentSlot> SLOTS = Map.of(
            "mainhand", EquipmentSlot.MAIN_HAND,
            "offhand", EquipmentSlot.OFF_HAND,
            "feet", EquipmentSlot.BOOTS,
            "legs", EquipmentSlot.LEGGINGS,
            "chest", EquipmentSlot.CHESTPLATE,
            "head", EquipmentSlot.HELMET);

    private Looks() {}

    static void apply(EntityTag tag, Decoration entity) {
        CompoundBinaryTag data = tag.data();
        if (tag.text("CustomName") instanceof Component name) entity.set(DataComponents.CUSTOM_NAME, name);
        entity.setCustomNameVisible(data.getBoolean("CustomNameVisible"));
        entity.setGlowing(data.getBoolean("Glowing"));
        entity.setInvisible(data.getBoolean("Invisible"));
        entity.setSilent(data.getBoolean("Silent"));
        entity.getEntityMeta().setOnFire(data.getBoolean("HasVisualFire"));
        if (entity.getEntityMeta() instanceof AbstractDisplayMeta meta) display(tag, meta);
        switch (entity.getEntityMeta()) {
            case TextDisplayMeta meta -> text(tag, meta);
            case BlockDisplayMeta meta -> meta.setBlockState(block(data.getCompound("block_state")));
            case ItemDisplayMeta meta -> {
                meta.setItemStack(tag.item("item"));
                meta.setDisplayContext(tag.choice("item_display", ItemDisplayMeta.DisplayContext.values()));
            }
            case InteractionMeta meta -> {
                meta.setWidth(data.getFloat("width", 1));
                meta.setHeight(data.getFloat("height", 1));
                meta.setResponse(data.getBoolean("response"));
            }
            case ItemFrameMeta meta -> {
                hang(data, entity);
                meta.setDirection(FRAME_FACINGS.get(Math.floorMod(data.getInt("Facing"), 6)));
                meta.setItem(tag.item("Item"));
                meta.setRotation(EIGHTHS_OF_A_TURN.get(data.getInt("ItemRotation") & 7));
            }
            case PaintingMeta meta -> {
                hang(data, entity);
                meta.setDirection(PAINTING_FACINGS.get(data.getInt("facing") & 3));
                painting(data.getString("variant"), entity);
            }
            case ArmorStandMeta meta -> stand(tag, meta, entity);
            default -> throw new IllegalArgumentException("it is not decoration");
        }
    }

    private static void display(EntityTag tag, AbstractDisplayMeta meta) {
        CompoundBinaryTag data = tag.data();
        if (data.get("transformation") instanceof ListBinaryTag)
            throw new IllegalArgumentException("its transformation is a matrix, which the game never stores");
        EntityTag transformation = tag.child("transformation");
        meta.setTranslation(transformation.vector("translation", 0, 0, 0));
        meta.setScale(transformation.vector("scale", 1, 1, 1));
        meta.setLeftRotation(transformation.quaternion("left_rotation"));
        meta.setRightRotation(transformation.quaternion("right_rotation"));
        meta.setBillboardRenderConstraints(tag.choice("billboard", AbstractDisplayMeta.BillboardConstraints.values()));
        meta.setTransformationInterpolationDuration(data.getInt("interpolation_duration"));
        meta.setPosRotInterpolationDuration(data.getInt("teleport_duration"));
        meta.setViewRange(data.getFloat("view_range", 1));
        meta.setShadowRadius(data.getFloat("shadow_radius"));
        meta.setShadowStrength(data.getFloat("shadow_strength", 1));
        meta.setWidth(data.getFloat("width"));
        meta.setHeight(data.getFloat("height"));
        meta.setGlowColorOverride(data.getInt("glow_color_override", -1));
        if (data.get("brightness") instanceof CompoundBinaryTag brightness)
            meta.setBrightness(brightness.getInt("block") & 15, brightness.getInt("sky") & 15);
    }

    private static void text(EntityTag tag, TextDisplayMeta meta) {
        CompoundBinaryTag data = tag.data();
        if (tag.text("text") instanceof Component text) meta.setText(text);
        meta.setLineWidth(data.getInt("line_width", 200));
        meta.setBackgroundColor(data.getInt("background", 0x4000_0000));
        meta.setTextOpacity(data.getByte("text_opacity", (byte) -1));
        meta.setShadow(data.getBoolean("shadow"));
        meta.setSeeThrough(data.getBoolean("see_through"));
        meta.setUseDefaultBackground(data.getBoolean("default_background"));
        meta.setAlignment(tag.choice("alignment", TextDisplayMeta.Alignment.values()));
    }

    private static Block block(CompoundBinaryTag state) {
        CompoundBinaryTag stored = state.getCompound("Properties");
        Map<String, String> properties = new HashMap<>();
        for (String key : stored.keySet()) properties.put(key, stored.getString(key));
        return Blocks.shown(BlockState.of(state.getString("Name", "minecraft:air"), properties));
    }

    private static void hang(CompoundBinaryTag data, Decoration entity) {
        int[] block = data.getIntArray("block_pos");
        if (block.length == 3) entity.hangIn(block[0], block[1], block[2]);
    }

    private static void painting(String name, Decoration entity) {
        var variant = Key.parseable(name)
                ? MinecraftServer.process().paintingVariant().getKey(Key.key(name))
                : null;
        if (variant == null) throw new IllegalArgumentException("this shard has no painting '" + name + "'");
        entity.set(DataComponents.PAINTING_VARIANT, variant);
    }

    private static void stand(EntityTag tag, ArmorStandMeta meta, Decoration entity) {
        CompoundBinaryTag data = tag.data();
        meta.setSmall(data.getBoolean("Small"));
        meta.setHasArms(data.getBoolean("ShowArms"));
        meta.setHasNoBasePlate(data.getBoolean("NoBasePlate"));
        meta.setMarker(data.getBoolean("Marker"));
        // A marker has no body, so blocks can be placed where it stands.
        if (meta.isMarker()) entity.setBoundingBox(0, 0, 0);
        EntityTag pose = tag.child("Pose");
        meta.setHeadRotation(pose.vector("Head", 0, 0, 0));
        meta.setBodyRotation(pose.vector("Body", 0, 0, 0));
        meta.setLeftArmRotation(pose.vector("LeftArm", -10, 0, -10));
        meta.setRightArmRotation(pose.vector("RightArm", -15, 0, 10));
        meta.setLeftLegRotation(pose.vector("LeftLeg", -1, 0, -1));
        meta.setRightLegRotation(pose.vector("RightLeg", 1, 0, 1));
        SLOTS.forEach((key, slot) -> {
            ItemStack item = tag.child("equipment").item(key);
            if (!item.isAir()) entity.equipment.put(slot, item);
        });
    }
}
