package dev.chunkyard.snapshot;

import dev.chunkyard.format.BlockState;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The blocks that take two cells: beds, doors, tall plants and double chests. */
final class Halves {
    /** From one half to the other. */
    record Offset(int x, int y, int z) {}

    private static final List<String> CLOCKWISE = List.of("north", "east", "south", "west");
    private static final List<Offset> TOWARDS =
            List.of(new Offset(0, 0, -1), new Offset(1, 0, 0), new Offset(0, 0, 1), new Offset(-1, 0, 0));

    private Halves() {}

    /** Null for a block that is whole. */
    static @Nullable Offset other(BlockState state) {
        Map<String, String> properties = state.properties();
        if (properties.isEmpty()) return null;
        String half = properties.getOrDefault("half", "");
        if (half.equals("lower") || half.equals("upper")) return new Offset(0, half.equals("lower") ? 1 : -1, 0);
        int facing = CLOCKWISE.indexOf(properties.getOrDefault("facing", ""));
        int turns = switch (properties.getOrDefault("part", properties.getOrDefault("type", ""))) {
            case "foot" -> 0;
            case "left" -> 1;
            case "head" -> 2;
            case "right" -> 3;
            default -> -1;
        };
        return facing < 0 || turns < 0 ? null : TOWARDS.get((facing + turns) % 4);
    }
}
