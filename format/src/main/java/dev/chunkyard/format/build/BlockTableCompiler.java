package dev.chunkyard.format.build;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.minestom.data.MinestomData;

/** Boils the game's 15 MB of block facts down to the table that {@code BlockTable} reads. */
public final class BlockTableCompiler {
    /** The blocks whose shape can stop light although they let it in. */
    private static final Pattern SHAPED = Pattern.compile("minecraft:(.*_slab|.*_stairs|.*_shelf|snow|farmland"
            + "|dirt_path|daylight_detector|enchanting_table|end_portal_frame|lectern|piston|sticky_piston|piston_head"
            + "|stonecutter|sculk_sensor|calibrated_sculk_sensor|sculk_shrieker)");

    private static final Pattern NUMBER = Pattern.compile("-?\\d+\\.\\d+(E-?\\d+)?");

    private record LightFacts(int emission, int opacity, List<BitSet> faces) {}

    private final Map<LightFacts, Integer> optics = new LinkedHashMap<>();

    private BlockTableCompiler() {}

    public static void main(String[] args) throws IOException {
        try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(Path.of(args[0]))))) {
            new BlockTableCompiler().write(out);
        }
    }

    private void write(DataOutputStream out) throws IOException {
        out.writeInt(json("constants.json").getAsJsonObject().get("world").getAsInt());
        JsonObject blocks = json("block.json").getAsJsonObject();
        out.writeShort(blocks.size());
        for (var block : blocks.entrySet())
            writeBlock(out, block.getKey(), block.getValue().getAsJsonObject());
        out.writeShort(optics.size());
        for (LightFacts facts : optics.keySet()) {
            out.writeByte(facts.emission());
            out.writeByte(facts.opacity());
            for (BitSet face : facts.faces()) {
                for (long word : Arrays.copyOf(face.toLongArray(), 4)) out.writeLong(word);
            }
        }
        int[] colours = new int[64];
        for (JsonElement colour : json("map_colors.json").getAsJsonArray()) {
            JsonObject entry = colour.getAsJsonObject();
            colours[entry.get("id").getAsInt()] = entry.get("color").getAsInt();
        }
        for (int colour : colours) out.writeInt(colour);
    }

    private void writeBlock(DataOutputStream out, String name, JsonObject block) throws IOException {
        out.writeUTF(name);
        JsonObject entity = block.getAsJsonObject("blockEntity");
        out.writeUTF(entity == null ? "" : entity.get("namespace").getAsString());
        JsonObject properties = block.has("properties") ? block.getAsJsonObject("properties") : new JsonObject();
        out.writeByte(properties.size());
        // States are numbered with the last property varying fastest.
        List<String> states = List.of("");
        for (var property : properties.entrySet()) {
            List<String> values = property.getValue().getAsJsonArray().asList().stream()
                    .map(JsonElement::getAsString)
                    .toList();
            out.writeUTF(property.getKey());
            out.writeByte(values.size());
            for (String value : values) out.writeUTF(value);
            states = states.stream()
                    .flatMap(head -> values.stream()
                            .map(value -> (head.isEmpty() ? "" : head + ",") + property.getKey() + "=" + value))
                    .toList();
        }
        int defaultState = -1;
        for (int i = 0; i < states.size(); i++) {
            JsonObject state = block.getAsJsonObject("states").getAsJsonObject("[" + states.get(i) + "]");
            restoreOmitted(name, states.get(i), state);
            block.entrySet().stream()
                    .filter(fact -> fact.getValue().isJsonPrimitive() && !state.has(fact.getKey()))
                    .forEach(fact -> state.add(fact.getKey(), fact.getValue()));
            if (state.get("stateId").equals(block.get("defaultStateId"))) defaultState = i;
            out.writeShort(optics.computeIfAbsent(light(name, state), _ -> optics.size()));
            out.writeByte(heightmaps(name, state));
            out.writeByte(state.get("mapColorId").getAsInt());
        }
        out.writeShort(defaultState);
    }

    /**
     * The data has a state's fact only where it differs from its block's, and never has an emission of 0 or a lack of
     * fluid. So a state that is put out or dry would take those of a default that burns or lies in water.
     */
    private static void restoreOmitted(String name, String properties, JsonObject state) {
        List<String> values = List.of(properties.split(",", -1));
        boolean dry = values.contains("waterlogged=false");
        if (dry) state.addProperty("fluid", false);
        if (values.contains("lit=false") || (dry && name.equals("minecraft:sea_pickle")))
            state.addProperty("lightEmission", 0);
    }

    /** One bit for each heightmap that the state counts for, in the order of {@code Heightmaps.NAMES}. */
    private static int heightmaps(String name, JsonObject state) {
        boolean solid = is(state, "blocksMotion");
        boolean stops = solid || is(state, "fluid");
        return (is(state, "air") ? 0 : 1)
                | (solid ? 2 : 0)
                | (stops ? 4 : 0)
                | (stops && !name.endsWith("_leaves") ? 8 : 0);
    }

    private static LightFacts light(String name, JsonObject state) {
        int opacity = state.get("lightBlock").getAsInt();
        boolean shaped =
                is(state, "occludes") && opacity < 15 && SHAPED.matcher(name).matches();
        return new LightFacts(
                state.has("lightEmission") ? state.get("lightEmission").getAsInt() : 0,
                opacity,
                faces(shaped ? state.get("occlusionShape").getAsString() : ""));
    }

    /** What the boxes cover of each face (-x, +x, -y, +y, -z, +z), on a 16 by 16 grid. */
    private static List<BitSet> faces(String boxes) {
        int[] edges = NUMBER.matcher(boxes)
                .results()
                .mapToInt(number -> Math.clamp(Math.round(Double.parseDouble(number.group()) * 16), 0, 16))
                .toArray();
        List<BitSet> faces = Stream.generate(BitSet::new).limit(6).toList();
        for (int min = 0; min < edges.length; min += 6) {
            int max = min + 3;
            for (int face = 0; face < 6; face++) {
                int axis = face / 2;
                if (face % 2 == 0 ? edges[min + axis] > 0 : edges[max + axis] < 16) continue;
                int u = (axis + 1) % 3;
                int v = (axis + 2) % 3;
                for (int row = edges[min + u]; row < edges[max + u]; row++) {
                    faces.get(face).set(row * 16 + edges[min + v], row * 16 + edges[max + v]);
                }
            }
        }
        return faces;
    }

    private static boolean is(JsonObject state, String fact) {
        return state.has(fact) && state.get(fact).getAsBoolean();
    }

    private static JsonElement json(String resource) throws IOException {
        try (var reader = new InputStreamReader(MinestomData.resource(resource), StandardCharsets.UTF_8)) {
            return JsonParser.parseReader(reader);
        }
    }
}
