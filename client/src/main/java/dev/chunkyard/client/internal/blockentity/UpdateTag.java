package dev.chunkyard.client.internal.blockentity;

import static dev.chunkyard.client.internal.blockentity.Compounds.update;
import static java.util.Map.entry;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntArrayBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.LongArrayBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import net.minestom.server.tag.Tag;

/**
 * The part of a block entity that the game sends to players. It also sends a pot's item and loot table and a beacon's
 * lock, which nothing shows, so those are left out here.
 */
final class UpdateTag {
    /** The game's client disconnects at 2 MiB of heap for one block entity, and a chunk's packet holds 2 MiB in all. */
    private static final long MAX_COST = 256 << 10;
    /** The client's limit is 512. */
    private static final int MAX_DEPTH = 500;
    /** A longer string may pass NBT's 65,535 bytes. */
    private static final int MAX_CHARS = 65_535 / 3;

    private static final UpdateTag NOTHING = new UpdateTag(List.of(), false, data -> data);
    private static final UpdateTag SIGN = decoration("front_text back_text is_waxed", OlderForms::sign);
    private static final Map<String, UpdateTag> KINDS = Map.ofEntries(
            entry("minecraft:sign", SIGN),
            entry("minecraft:hanging_sign", SIGN),
            entry("minecraft:banner", decoration("patterns CustomName components", OlderForms::banner)),
            entry("minecraft:skull", decoration("profile note_block_sound custom_name", OlderForms::head)),
            entry("minecraft:decorated_pot", sends("sherds")),
            entry("minecraft:campfire", sends("Items", ShownItems::slots)),
            entry("minecraft:shelf", sends("Items align_items_to_bottom", ShownItems::slots)),
            entry("minecraft:brushable_block", sends("item hit_direction", data -> ShownItems.at(data, "item"))),
            entry("minecraft:vault", sends("shared_data", UpdateTag::vault)),
            entry(
                    "minecraft:mob_spawner",
                    sends(
                            "SpawnData Delay MinSpawnDelay MaxSpawnDelay SpawnCount SpawnRange MaxNearbyEntities"
                                    + " RequiredPlayerRange",
                            data -> ShownItems.spawner(data, "SpawnData"))),
            entry(
                    "minecraft:trial_spawner",
                    sends("spawn_data next_mob_spawns_at", data -> ShownItems.spawner(data, "spawn_data"))),
            entry("minecraft:beacon", sends("Levels primary_effect secondary_effect CustomName", OlderForms::beacon)),
            entry("minecraft:conduit", sends("Target")),
            entry("minecraft:creaking_heart", sends("creaking")),
            entry("minecraft:end_gateway", sends("Age exit_portal ExactTeleport", OlderForms::gateway)),
            entry("minecraft:piston", sends("blockState facing progress extending source")),
            entry(
                    "minecraft:jigsaw",
                    sends("name target pool final_state joint placement_priority selection_priority")),
            entry(
                    "minecraft:structure_block",
                    sends("name author metadata posX posY posZ sizeX sizeY sizeZ rotation mirror mode ignoreEntities"
                            + " strict powered showair showboundingbox integrity seed")),
            entry("minecraft:test_block", sends("mode message powered")),
            entry("minecraft:test_instance_block", sends("data errors")));

    private final List<String> keys;
    private final boolean holdsNoItems;
    private final UnaryOperator<CompoundBinaryTag> convert;
    private final Tag<?> view;

    private UpdateTag(List<String> keys, boolean holdsNoItems, UnaryOperator<CompoundBinaryTag> convert) {
        this.keys = keys;
        this.holdsNoItems = holdsNoItems;
        this.convert = convert;
        // The empty key makes a view. Tag.View would intern every stored key for good, and throws on an empty one.
        this.view = Tag.NBT("").<BinaryTag>map(data -> read((CompoundBinaryTag) data), sent -> sent);
    }

    static UpdateTag of(String kind) {
        return KINDS.getOrDefault(kind, NOTHING);
    }

    /** A tag that reads a block's whole NBT, and writes what is sent. */
    Tag<?> view() {
        return view;
    }

    /** Whether this NBT, sent as it is, shows the same and gives away no items, under whatever key. */
    boolean canSendWhole(CompoundBinaryTag data) {
        CompoundBinaryTag sent = read(data);
        if (!holdsNoItems) return sent.equals(data);
        return cost(data, 0) <= MAX_COST && keys.stream().allMatch(key -> Objects.equals(sent.get(key), data.get(key)));
    }

    private CompoundBinaryTag read(CompoundBinaryTag data) {
        CompoundBinaryTag converted = convert.apply(data);
        CompoundBinaryTag.Builder sent = CompoundBinaryTag.builder();
        long room = MAX_COST;
        for (String key : keys) {
            if (!(converted.get(key) instanceof BinaryTag value)) continue;
            long cost = cost(value, 1);
            if (cost > room) continue;
            room -= cost;
            sent.put(key, value);
        }
        return sent.build();
    }

    /** At least what the client charges for reading a value; over the limit for one that cannot be sent at all. */
    private static long cost(BinaryTag tag, int depth) {
        if (depth > MAX_DEPTH) return MAX_COST + 1;
        long cost = 128;
        switch (tag) {
            case CompoundBinaryTag members -> {
                for (var member : members) cost += cost(member.getKey()) + cost(member.getValue(), depth + 1);
            }
            case ListBinaryTag list -> {
                for (BinaryTag element : list) cost += cost(element, depth + 1);
            }
            case StringBinaryTag text -> cost += cost(text.value());
            case ByteArrayBinaryTag array -> cost += array.size();
            case IntArrayBinaryTag array -> cost += 4L * array.size();
            case LongArrayBinaryTag array -> cost += 8L * array.size();
            default -> {}
        }
        return cost;
    }

    private static long cost(String text) {
        return text.length() > MAX_CHARS ? MAX_COST + 1 : 2L * text.length();
    }

    private static CompoundBinaryTag vault(CompoundBinaryTag data) {
        return update(data, "shared_data", Compounds.ifCompound(shared -> ShownItems.at(shared, "display_item")));
    }

    private static UpdateTag sends(String keys) {
        return sends(keys, data -> data);
    }

    private static UpdateTag sends(String keys, UnaryOperator<CompoundBinaryTag> convert) {
        return new UpdateTag(List.of(keys.split(" ")), false, convert);
    }

    private static UpdateTag decoration(String keys, UnaryOperator<CompoundBinaryTag> convert) {
        return new UpdateTag(List.of(keys.split(" ")), true, convert);
    }
}
