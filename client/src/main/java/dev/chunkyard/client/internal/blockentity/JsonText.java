package dev.chunkyard.client.internal.blockentity;

import static dev.chunkyard.client.internal.blockentity.Compounds.each;
import static dev.chunkyard.client.internal.blockentity.Compounds.update;
import static dev.chunkyard.client.internal.blockentity.Compounds.without;

import java.io.IOException;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;
import org.jspecify.annotations.Nullable;

/**
 * Text as it was stored until 1.21.5: JSON in a string. Since then it is NBT of the same shape, and a string is shown
 * as it is. But for its escapes JSON is valid SNBT, so reading it as that converts it.
 */
final class JsonText {
    private static final TagStringIO SNBT =
            TagStringIO.builder().acceptHeterogeneousLists(true).build();
    /** Text begins with a quoted string or key. SNBT would also take bare words, such as a sign's "[Shop]". */
    private static final Pattern START = Pattern.compile("[\\[{\\s]*+\"");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");
    private static final Set<String> CONTENTS = Set.of("text", "translate", "keybind", "score", "selector", "nbt");

    private JsonText() {}

    /** The text in today's form, if this is JSON text; otherwise the tag itself. */
    static BinaryTag convert(BinaryTag tag) {
        return parse(tag) instanceof BinaryTag text ? text : tag;
    }

    static @Nullable BinaryTag parse(BinaryTag tag) {
        if (!(tag instanceof StringBinaryTag json)
                || !START.matcher(json.value()).lookingAt()) return null;
        try {
            BinaryTag text = SNBT.asTag(ESCAPE.matcher(json.value()).replaceAll(JsonText::unescape));
            if (text instanceof CompoundBinaryTag keys && CONTENTS.stream().noneMatch(keys::contains)) return null;
            return simplify(text);
        } catch (IOException | RuntimeException _) {
            // The reader throws unchecked exceptions too, at some input that ends early.
            return null;
        }
    }

    private static String unescape(MatchResult escape) {
        char c;
        if (escape.group(1) != null) c = (char) Integer.parseInt(escape.group(1), 16);
        else {
            c = escape.group(2).charAt(0);
            if ("bfnrt".indexOf(c) >= 0) c = "\b\f\n\r\t".charAt("bfnrt".indexOf(c));
        }
        return Matcher.quoteReplacement(c == '"' || c == '\\' ? "\\" + c : String.valueOf(c));
    }

    private static BinaryTag simplify(BinaryTag tag) {
        if (tag instanceof ListBinaryTag) return each(JsonText::simplify).apply(tag);
        if (!(tag instanceof CompoundBinaryTag text)) return tag;
        // Text on a block has no tooltip, and a click on it is the server's business.
        text = without(text, "clickEvent", "hoverEvent");
        text = update(update(text, "extra", JsonText::simplify), "with", JsonText::simplify);
        return text.size() == 1 && text.get("text") instanceof StringBinaryTag plain ? plain : text;
    }
}
