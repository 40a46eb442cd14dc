package dev.chunkyard.client.internal.blockentity;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import org.jspecify.annotations.Nullable;

/** Steps of a conversion. Each leaves alone what is missing or has another type, so none can fail. */
final class Compounds {
    private Compounds() {}

    static CompoundBinaryTag update(CompoundBinaryTag data, String key, UnaryOperator<BinaryTag> change) {
        return data.get(key) instanceof BinaryTag value ? data.put(key, change.apply(value)) : data;
    }

    /** Replaces an older key. The newer one wins where both are there, and a value that converts to null is dropped. */
    static CompoundBinaryTag rename(
            CompoundBinaryTag data,
            String older,
            String newer,
            Function<BinaryTag, ? extends @Nullable BinaryTag> convert) {
        if (!(data.get(older) instanceof BinaryTag value)) return data;
        return data.get(newer) == null && convert.apply(value) instanceof BinaryTag converted
                ? data.remove(older).put(newer, converted)
                : data.remove(older);
    }

    static CompoundBinaryTag without(CompoundBinaryTag data, String... keys) {
        for (String key : keys) data = data.remove(key);
        return data;
    }

    static UnaryOperator<BinaryTag> ifCompound(UnaryOperator<CompoundBinaryTag> change) {
        return tag -> tag instanceof CompoundBinaryTag compound ? change.apply(compound) : tag;
    }

    static UnaryOperator<BinaryTag> each(UnaryOperator<BinaryTag> change) {
        return tag -> {
            if (!(tag instanceof ListBinaryTag list) || list.isEmpty()) return tag;
            // No stream: text nests 512 deep, and a stream's frames would fill the stack.
            List<BinaryTag> changed = new ArrayList<>();
            for (BinaryTag element : list.unwrapHeterogeneity()) changed.add(change.apply(element));
            return list(changed);
        };
    }

    /** A list as the game writes it, where elements of mixed types are each wrapped in a compound. */
    static ListBinaryTag list(List<? extends BinaryTag> elements) {
        ListBinaryTag.Builder<BinaryTag> list = ListBinaryTag.heterogeneousListBinaryTag();
        for (BinaryTag element : elements) list.add(element);
        return list.build().wrapHeterogeneity();
    }

    static CompoundBinaryTag of(String key, BinaryTag value) {
        return CompoundBinaryTag.empty().put(key, value);
    }
}
