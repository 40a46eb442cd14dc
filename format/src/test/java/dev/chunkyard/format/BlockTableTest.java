package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BlockTableTest {
    /** What the game's stored light proves of one state, with no table's help. */
    private static final class Evidence {
        /** No block is darker than it shines. */
        int mostEmission = 15;
        /** A cell that no neighbour outshines has its level from its own block. */
        int leastEmission;
        /** Cells under air in full sky light: all, those that keep its level, and those that are dark. */
        int underSky, clear, dark;
    }

    @Test
    void everyStateInTheGamesWorldsShinesAndDimsAsItsStoredLightShows() throws IOException {
        Map<BlockState, Evidence> states = new HashMap<>();
        for (String name :
                List.of("allblocks-1.20.5", "overworld-1.20.5", "overworld-1.21.8", "nether-1.21.8", "lobby-26.1.2")) {
            Map<ChunkPos, Decoded.Finished> world = GameWorlds.finished(name);
            world.values().removeIf(chunk -> chunk.light() == null);
            for (ChunkPos pos : world.keySet()) {
                if (world.keySet().containsAll(pos.around(1))) gather(world, pos, states);
            }
        }
        List<String> wrong = new ArrayList<>();
        states.forEach((state, seen) -> {
            int emission = state.optics().emission();
            if (emission > seen.mostEmission || emission < seen.leastEmission)
                wrong.add(state + " emits " + emission + ", not " + seen.leastEmission + " to " + seen.mostEmission);
            int agreeing = switch (state.optics().opacity()) {
                case 0 -> seen.clear;
                case 15 -> seen.dark;
                default -> seen.underSky - seen.clear - seen.dark;
            };
            // A shape may shut out the sky, and the game leaves a few cells stale.
            if (!state.optics().shaped() && agreeing < seen.underSky * 0.9)
                wrong.add(state + " has its opacity in " + agreeing + " of " + seen.underSky + " cells");
        });
        assertThat(wrong).isEmpty();
        assertThat(states.values()).filteredOn(seen -> seen.leastEmission > 0).hasSizeGreaterThan(100);
    }

    /** The worlds hold only some of the states, so this has the game's rules for all. */
    @Test
    void everyStateShinesByTheGamesRules() {
        assertThat(every().filter(state -> state.optics().emission() != emission(state)))
                .isEmpty();
    }

    @Test
    void onlyAWetOrSolidStateStopsRain() {
        every().filter(state -> state.properties().containsKey("waterlogged")).forEach(state -> {
            boolean solid = (state.heightmapBits() & 2) != 0;
            assertThat((state.heightmapBits() & 4) != 0)
                    .as("%s", state)
                    .isEqualTo(solid || state.properties().get("waterlogged").equals("true"));
        });
    }

    private static int emission(BlockState state) {
        Map<String, String> is = state.properties();
        String name =
                state.name().replace("minecraft:", "").replace("waxed_", "").replace("wall_torch", "torch");
        if ("false".equals(is.get("lit")) || "false".equals(is.get("berries"))) return 0;
        if (name.endsWith("candle")) return 3 * Integer.parseInt(is.get("candles"));
        if (name.endsWith("candle_cake")) return 3;
        if (name.endsWith("copper_lantern") || name.endsWith("_froglight")) return 15;
        return switch (name) {
            case "beacon", "campfire", "conduit", "copper_bulb", "end_gateway", "end_portal", "fire", "glowstone" -> 15;
            case "jack_o_lantern", "lantern", "lava", "lava_cauldron", "redstone_lamp", "sea_lantern", "shroomlight" ->
                15;
            case "cave_vines", "cave_vines_plant", "copper_torch", "end_rod", "torch" -> 14;
            case "blast_furnace", "furnace", "smoker" -> 13;
            case "exposed_copper_bulb" -> 12;
            case "nether_portal" -> 11;
            case "crying_obsidian", "soul_campfire", "soul_fire", "soul_lantern", "soul_torch" -> 10;
            case "deepslate_redstone_ore", "redstone_ore" -> 9;
            case "weathered_copper_bulb" -> 8;
            case "enchanting_table", "ender_chest", "redstone_torch" -> 7;
            case "sculk_catalyst" -> 6;
            case "amethyst_cluster" -> 5;
            case "large_amethyst_bud", "oxidized_copper_bulb" -> 4;
            case "magma_block" -> 3;
            case "firefly_bush", "medium_amethyst_bud" -> 2;
            case "brewing_stand", "brown_mushroom", "dragon_egg", "end_portal_frame", "small_amethyst_bud" -> 1;
            case "calibrated_sculk_sensor", "sculk_sensor" -> 1;
            case "glow_lichen" ->
                Stream.of("up", "down", "north", "south", "east", "west")
                                .anyMatch(face -> is.get(face).equals("true"))
                        ? 7
                        : 0;
            case "light" -> Integer.parseInt(is.get("level"));
            case "respawn_anchor" -> Integer.parseInt(is.get("charges")) * 15 / 4;
            case "sea_pickle" -> is.get("waterlogged").equals("true") ? 3 + 3 * Integer.parseInt(is.get("pickles")) : 0;
            case "vault" -> is.get("vault_state").equals("inactive") ? 6 : 12;
            case "trial_spawner" ->
                switch (is.get("trial_spawner_state")) {
                    case "inactive", "cooldown" -> 0;
                    case "waiting_for_players" -> 4;
                    default -> 8;
                };
            default -> 0;
        };
    }

    private static Stream<BlockState> every() {
        return BlockTable.names().stream().flatMap(name -> {
            Stream<Map<String, String>> states = Stream.of(Map.of());
            for (BlockTable.Property property : BlockTable.kind(name).properties()) {
                states = states.flatMap(head -> property.values().stream().map(value -> {
                    Map<String, String> longer = new HashMap<>(head);
                    longer.put(property.name(), value);
                    return longer;
                }));
            }
            return states.map(properties -> BlockState.of(name, properties));
        });
    }

    private static void gather(Map<ChunkPos, Decoded.Finished> world, ChunkPos pos, Map<BlockState, Evidence> states) {
        ChunkData chunk = world.get(pos).chunk();
        ChunkLight light = world.get(pos).light();
        for (int y = chunk.minSection(); y < chunk.endSection(); y++) {
            Paletted<BlockState> blocks = chunk.section(y).blocks();
            if (blocks.palette().equals(List.of(BlockState.AIR))) continue;
            Evidence[] palette = blocks.palette().stream()
                    .map(state -> states.computeIfAbsent(state, _ -> new Evidence()))
                    .toArray(Evidence[]::new);
            short[] indices = blocks.indices();
            for (int i = 0; i < indices.length; i++) {
                Evidence seen = palette[indices[i]];
                int cell = (y << 12) | i;
                int level = light.blockAt(cell);
                seen.mostEmission = Math.min(seen.mostEmission, level);
                if (light.skyAt(cell + 256) == 15 && chunk.block(cell + 256).equals(BlockState.AIR)) {
                    seen.underSky++;
                    if (light.skyAt(cell) == 15) seen.clear++;
                    if (light.skyAt(cell) == 0) seen.dark++;
                }
                if (level > seen.leastEmission && level >= brightestNeighbour(world, pos, cell))
                    seen.leastEmission = level;
            }
        }
    }

    private static int brightestNeighbour(Map<ChunkPos, Decoded.Finished> world, ChunkPos pos, int cell) {
        int brightest = 0;
        for (int[] step : new int[][] {{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}) {
            int x = Cells.worldX(pos, cell) + step[0], z = Cells.worldZ(pos, cell) + step[2];
            ChunkLight light = world.get(new ChunkPos(x >> 4, z >> 4)).light();
            brightest = Math.max(brightest, light.blockAt(Cells.block(x, Cells.worldY(cell) + step[1], z)));
        }
        return brightest;
    }
}
