package dev.chunkyard.light;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.ReferenceLight;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A world in memory whose light an engine keeps. Each update is checked against the engine's contract. */
final class LitWorld {
    final Map<ChunkPos, ChunkData> blocks = new HashMap<>();
    final Map<ChunkPos, ChunkLight> light = new HashMap<>();
    /** The chunks that the last update asked for. */
    final Set<ChunkPos> read = new HashSet<>();

    private final LightEngine engine;
    private final boolean hasSky;

    LitWorld(LightEngine engine, boolean hasSky) {
        this.engine = engine;
        this.hasSky = hasSky;
    }

    LightChange put(ChunkData chunk) {
        ChunkData before = blocks.put(chunk.pos(), chunk);
        return before == null ? new LightChange.Arrived(chunk.pos()) : new LightChange.Edited(chunk.pos(), before);
    }

    Map<ChunkPos, ChunkLight> update(List<? extends LightChange> changes) {
        read.clear();
        LightView view = pos -> {
            read.add(pos);
            assertThat(distance(pos, changes)).isLessThanOrEqualTo(2);
            if (!blocks.containsKey(pos)) return null;
            return new LightView.Column(blocks.get(pos), distance(pos, changes) < 2 ? light.get(pos) : null);
        };
        Map<ChunkPos, ChunkLight> result = engine.update(view, hasSky, List.copyOf(changes));
        result.forEach((pos, now) -> {
            assertThat(distance(pos, changes)).isLessThanOrEqualTo(1);
            ChunkLight old = light.put(pos, now);
            if (old != null) assertSharesWhatIsEqual(old, now);
        });
        return result;
    }

    void assertEqualsReference(String context) {
        ReferenceLight.compute(blocks, hasSky).forEach((pos, expected) -> {
            ChunkLight actual = light.get(pos);
            assertThat(actual).as("%s: light of %s", context, pos).isNotNull();
            assertThat(actual.minSection()).as(context).isEqualTo(expected.minSection());
            assertThat(actual.endSection()).as(context).isEqualTo(expected.endSection());
            if (actual.hash() == expected.hash()) return;
            for (int cell = expected.minSection() << 12; cell < expected.endSection() << 12; cell++) {
                if (!levels(actual, cell).equals(levels(expected, cell))) {
                    fail(
                            "%s: %s at %d,%d,%d has %s, not %s",
                            context,
                            blocks.get(pos).block(cell),
                            Cells.worldX(pos, cell),
                            Cells.worldY(cell),
                            Cells.worldZ(pos, cell),
                            levels(actual, cell),
                            levels(expected, cell));
                }
            }
        });
    }

    private static String levels(ChunkLight light, int cell) {
        return "sky " + light.skyAt(cell) + " and block light " + light.blockAt(cell);
    }

    private static void assertSharesWhatIsEqual(ChunkLight old, ChunkLight now) {
        assertThat(now.hash()).as("reported light differs from the old").isNotEqualTo(old.hash());
        for (int y = now.minSection(); y < now.endSection(); y++) {
            if (Arrays.equals(now.sky(y), old.sky(y))) assertThat(now.sky(y)).isSameAs(old.sky(y));
            if (Arrays.equals(now.block(y), old.block(y)))
                assertThat(now.block(y)).isSameAs(old.block(y));
        }
    }

    private static int distance(ChunkPos pos, List<? extends LightChange> changes) {
        return changes.stream()
                .map(LightChange::pos)
                .mapToInt(other -> Math.max(Math.abs(other.x() - pos.x()), Math.abs(other.z() - pos.z())))
                .min()
                .orElseThrow();
    }
}
