package dev.chunkyard.client.internal.blockentity;

import static dev.chunkyard.client.internal.blockentity.Compounds.each;
import static dev.chunkyard.client.internal.blockentity.Compounds.ifCompound;
import static dev.chunkyard.client.internal.blockentity.Compounds.rename;
import static dev.chunkyard.client.internal.blockentity.Compounds.update;
import static net.kyori.adventure.nbt.IntArrayBinaryTag.intArrayBinaryTag;
import static net.kyori.adventure.nbt.StringBinaryTag.stringBinaryTag;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.NumberBinaryTag;
import org.jspecify.annotations.Nullable;

/** Brings block entities from the forms of 1.18 and later to today's. */
final class OlderForms {
    private static final BinaryTag BLANK = stringBinaryTag("");
    private static final List<String> LINES = List.of("Text1", "Text2", "Text3", "Text4");
    private static final List<String> DYES = List.of(
            "white orange magenta light_blue yellow lime pink gray light_gray cyan purple blue brown green red black"
                    .split(" "));
    private static final Map<Integer, String> BEACON_EFFECTS =
            Map.of(1, "speed", 3, "haste", 5, "strength", 8, "jump_boost", 10, "regeneration", 11, "resistance");
    private static final Map<String, String> PATTERNS = Pattern.compile("(\\w+)=(\\w+)")
            .matcher("""
                    b=base bo=border cbo=curly_border bri=bricks gra=gradient gru=gradient_up
                    bl=square_bottom_left br=square_bottom_right tl=square_top_left tr=square_top_right
                    bs=stripe_bottom ts=stripe_top ls=stripe_left rs=stripe_right cs=stripe_center ms=stripe_middle
                    drs=stripe_downright dls=stripe_downleft ss=small_stripes cr=cross sc=straight_cross
                    bt=triangle_bottom tt=triangle_top bts=triangles_bottom tts=triangles_top
                    ld=diagonal_left rd=diagonal_up_right lud=diagonal_up_left rud=diagonal_right
                    vh=half_vertical vhr=half_vertical_right hh=half_horizontal hhb=half_horizontal_bottom
                    mc=circle mr=rhombus glb=globe cre=creeper sku=skull flo=flower moj=mojang pig=piglin
                    """)
            .results()
            .collect(Collectors.toUnmodifiableMap(code -> code.group(1), code -> "minecraft:" + code.group(2)));

    private OlderForms() {}

    /** Signs had one side until 1.20, and lines of JSON until 1.21.5. */
    static CompoundBinaryTag sign(CompoundBinaryTag data) {
        // Only versions that are past JSON write an empty compound here.
        if (!CompoundBinaryTag.empty().equals(data.get("components"))) {
            for (String side : List.of("front_text", "back_text"))
                data = update(data, side, ifCompound(OlderForms::side));
        }
        if (data.get("front_text") != null || LINES.stream().noneMatch(data.keySet()::contains)) return data;
        List<BinaryTag> lines = new ArrayList<>();
        for (String key : LINES) {
            String json = data.getString(key);
            lines.add(json.equals("null") ? BLANK : JsonText.convert(stringBinaryTag(json)));
        }
        return data.put(
                "front_text",
                Compounds.of("messages", Compounds.list(lines))
                        .putString("color", data.getString("Color", "black"))
                        .putBoolean("has_glowing_text", data.getBoolean("GlowingText")));
    }

    /** Patterns had codes, and their colours numbers, until 1.20.5. */
    static CompoundBinaryTag banner(CompoundBinaryTag data) {
        data = rename(data, "Patterns", "patterns", each(ifCompound(OlderForms::layer)));
        data = update(data, "components", ifCompound(ShownItems::components));
        return update(data, "CustomName", JsonText::convert);
    }

    static CompoundBinaryTag head(CompoundBinaryTag data) {
        data = rename(data, "SkullOwner", "profile", Profiles::convert);
        data = rename(data, "ExtraType", "profile", Profiles::convert);
        return update(data, "custom_name", JsonText::convert);
    }

    static CompoundBinaryTag beacon(CompoundBinaryTag data) {
        data = rename(data, "Primary", "primary_effect", OlderForms::effect);
        data = rename(data, "Secondary", "secondary_effect", OlderForms::effect);
        return update(data, "CustomName", JsonText::convert);
    }

    static CompoundBinaryTag gateway(CompoundBinaryTag data) {
        return rename(
                data,
                "ExitPortal",
                "exit_portal",
                exit -> exit instanceof CompoundBinaryTag at
                        ? intArrayBinaryTag(at.getInt("X"), at.getInt("Y"), at.getInt("Z"))
                        : null);
    }

    private static CompoundBinaryTag side(CompoundBinaryTag side) {
        return holdsJson(side.getList("messages"))
                ? update(
                        update(side, "messages", each(JsonText::convert)), "filtered_messages", each(JsonText::convert))
                : side;
    }

    /**
     * A line in quotes is JSON in an older sign and a quotation in a newer one, so the lines decide together. All are
     * JSON in an older sign; where a game has since rewritten some, a blank line in JSON still gives it away.
     */
    private static boolean holdsJson(ListBinaryTag lines) {
        List<@Nullable BinaryTag> parsed = new ArrayList<>();
        for (BinaryTag line : lines.unwrapHeterogeneity()) parsed.add(JsonText.parse(line));
        return parsed.stream().allMatch(Objects::nonNull) || parsed.contains(BLANK);
    }

    private static CompoundBinaryTag layer(CompoundBinaryTag layer) {
        String code = layer.getString("Pattern");
        int dye = layer.getInt("Color");
        return Compounds.of("pattern", stringBinaryTag(PATTERNS.getOrDefault(code, code)))
                .putString("color", DYES.get(dye >= 0 && dye < DYES.size() ? dye : 0));
    }

    private static @Nullable BinaryTag effect(BinaryTag id) {
        return id instanceof NumberBinaryTag number && BEACON_EFFECTS.get(number.intValue()) instanceof String name
                ? stringBinaryTag("minecraft:" + name)
                : null;
    }
}
