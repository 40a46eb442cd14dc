package dev.chunkyard.client.internal.blockentity;

import static net.kyori.adventure.nbt.StringBinaryTag.stringBinaryTag;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntArrayBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;

/** Whose skin a head has. */
final class Profiles {
    private static final Pattern PLAYER_NAME = Pattern.compile("[!-~]{1,16}");

    private Profiles() {}

    /** A head's owner from before 1.20.5. A name or id that the client refuses would cost the head its skin too. */
    static CompoundBinaryTag convert(BinaryTag tag) {
        CompoundBinaryTag owner = tag instanceof CompoundBinaryTag compound ? compound : Compounds.of("Name", tag);
        CompoundBinaryTag.Builder profile = CompoundBinaryTag.builder();
        if (PLAYER_NAME.matcher(owner.getString("Name")).matches()) profile.putString("name", owner.getString("Name"));
        if (owner.get("Id") instanceof IntArrayBinaryTag id && id.size() == 4) profile.put("id", id);
        List<BinaryTag> properties = new ArrayList<>();
        for (var named : owner.getCompound("Properties")) {
            if (!(named.getValue() instanceof ListBinaryTag values)) continue;
            for (BinaryTag value : values) {
                if (!(value instanceof CompoundBinaryTag older)) continue;
                CompoundBinaryTag property = Compounds.of("name", stringBinaryTag(named.getKey()))
                        .putString("value", older.getString("Value"));
                properties.add(
                        older.get("Signature") instanceof StringBinaryTag signature
                                ? property.put("signature", signature)
                                : property);
            }
        }
        if (!properties.isEmpty()) profile.put("properties", Compounds.list(properties));
        return profile.build();
    }
}
