package dev.chunkyard.survey;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The blocks that someone looks for: a name, which may hold {@code *}, and the properties that must match. */
public record BlockQuery(Glob name, Map<String, String> properties) {
    private static final int MAX_CHARACTERS = 500;
    private static final Pattern FORM = Pattern.compile("([a-z0-9_.*/:-]+)\\s*(?:\\[(.*)])?");

    /** Reads such as {@code *_bed[part=head]}. Without a namespace it is {@code minecraft}. */
    public static BlockQuery parse(String text) {
        Matcher form = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (text.length() > MAX_CHARACTERS || !form.matches()) throw malformed(text);
        Map<String, String> properties = new HashMap<>();
        if (form.group(2) instanceof String list && !list.isBlank()) {
            for (String pair : list.split(",", -1)) {
                String[] sides = pair.split("=", -1);
                if (sides.length != 2) throw malformed(text);
                properties.put(sides[0].strip(), sides[1].strip());
            }
        }
        BlockState named = BlockState.of(form.group(1), Map.of());
        for (String property : properties.keySet()) {
            if (named.known() && !named.properties().containsKey(property)) {
                throw Refusal.invalid(named.name() + " has no property " + Names.quote(property) + "; it has "
                        + named.properties().keySet());
            }
        }
        return new BlockQuery(new Glob(named.name()), Map.copyOf(properties));
    }

    public boolean matches(BlockState state) {
        return name.matches(state.name()) && state.properties().entrySet().containsAll(properties.entrySet());
    }

    /** Whether the game has any block that matches. Storage may hold others. */
    public boolean namesKnownBlock() {
        return BlockTable.names().stream()
                .filter(name::matches)
                .anyMatch(block -> properties.entrySet().stream()
                        .allMatch(wanted -> BlockTable.allows(block, wanted.getKey(), wanted.getValue())));
    }

    private static Refusal malformed(String text) {
        return Refusal.invalid(
                Names.quote(text) + " is not a block: write such as chest, *command_block or oak_slab[type=top]");
    }
}
