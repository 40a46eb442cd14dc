package dev.chunkyard.client.internal.entity;

import java.util.function.Consumer;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.NumberBinaryTag;
import net.kyori.adventure.text.Component;
import net.minestom.server.MinecraftServer;
import net.minestom.server.codec.Codec;
import net.minestom.server.codec.Transcoder;
import net.minestom.server.coordinate.Vec;
import net.minestom.server.item.ItemStack;
import net.minestom.server.network.NetworkBuffer;
import net.minestom.server.registry.Registries;
import net.minestom.server.registry.RegistryTranscoder;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of an entity in today's form, or of a compound in it. A missing value is the game's default.
 *
 * @param leftOut hears of each text, item or item component that cannot be read
 */
record EntityTag(CompoundBinaryTag data, Consumer<String> leftOut) {
    EntityTag child(String key) {
        return new EntityTag(data.getCompound(key), leftOut);
    }

    /** Throws unless it is a list of as many finite numbers as the default has. */
    double[] numbers(String key, double... absent) {
        if (data.get(key) == null) return absent;
        ListBinaryTag list = data.getList(key);
        double[] numbers = list.stream()
                .mapToDouble(tag -> tag instanceof NumberBinaryTag number ? number.doubleValue() : Double.NaN)
                .filter(number -> Float.isFinite((float) number))
                .toArray();
        if (numbers.length != absent.length || list.size() != absent.length)
            throw new IllegalArgumentException("its " + key + " is not a list of " + absent.length + " numbers");
        return numbers;
    }

    Vec vector(String key, double x, double y, double z) {
        double[] numbers = numbers(key, x, y, z);
        return new Vec(numbers[0], numbers[1], numbers[2]);
    }

    float[] quaternion(String key) {
        double[] numbers = numbers(key, 0, 0, 0, 1);
        return new float[] {(float) numbers[0], (float) numbers[1], (float) numbers[2], (float) numbers[3]};
    }

    /** The first constant is the default. */
    <E extends Enum<E>> E choice(String key, E[] constants) {
        for (E constant : constants) {
            if (constant.name().equalsIgnoreCase(data.getString(key))) return constant;
        }
        return constants[0];
    }

    @Nullable
    Component text(String key) {
        if (!(data.get(key) instanceof BinaryTag tag)) return null;
        Component text = decode(Codec.COMPONENT, NetworkBuffer.COMPONENT, tag);
        if (text == null) leftOut.accept(key);
        if (text == null || !(tag instanceof ListBinaryTag) || text.children().isEmpty()) return text;
        // To the game, though not to Minestom, the rest of a list has the style of its first part.
        return text.children().stream().reduce(Component::append).orElseThrow();
    }

    /** With those of its components that can be read. */
    ItemStack item(String key) {
        CompoundBinaryTag item = data.getCompound(key);
        if (item.isEmpty()) return ItemStack.AIR;
        if (decodeItem(item) instanceof ItemStack whole) return whole;
        CompoundBinaryTag bare = item.remove("components");
        if (decodeItem(bare) == null) {
            leftOut.accept("item " + item.getString("id"));
            return ItemStack.AIR;
        }
        CompoundBinaryTag.Builder readable = CompoundBinaryTag.builder();
        for (var component : item.getCompound("components")) {
            CompoundBinaryTag alone = CompoundBinaryTag.empty().put(component.getKey(), component.getValue());
            if (decodeItem(bare.put("components", alone)) != null) readable.put(alone);
            else leftOut.accept("item's " + component.getKey());
        }
        return decodeItem(bare.put("components", readable.build())) instanceof ItemStack rest ? rest : ItemStack.AIR;
    }

    private static @Nullable ItemStack decodeItem(CompoundBinaryTag item) {
        return decode(ItemStack.CODEC, ItemStack.NETWORK_TYPE, item);
    }

    /** Also writes the value once, since one that names what no registry has would fail in each player's connection. */
    private static <T> @Nullable T decode(Codec<T> codec, NetworkBuffer.Type<T> wire, BinaryTag tag) {
        Registries registries = MinecraftServer.process();
        try {
            T value = codec.decode(new RegistryTranscoder<>(Transcoder.NBT, registries), tag)
                    .orElseThrow();
            var _ = NetworkBuffer.makeArray(wire, value, registries);
            return value;
        } catch (RuntimeException _) {
            return null;
        }
    }
}
