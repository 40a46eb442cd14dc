package dev.chunkyard.http;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.format.Box;
import dev.chunkyard.map.Atlas;
import dev.chunkyard.map.Layer;
import dev.chunkyard.map.Place;
import dev.chunkyard.map.Tile;
import dev.chunkyard.state.Claim;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What the map asks: where to open, what has changed in its view, and tiles. */
final class MapApi {
    /** Enough for a view of 8,000 pixels each way. */
    private static final int MAX_VIEW_TILES = 1024;

    private static final int MAX_OVERLAYS = 2048;

    /** {@code builtArea} is null if there is nothing to see, as in a {@code dimension} that is not among the others. */
    record Opening(
            UUID id,
            List<String> dimensions,
            String dimension,
            @Nullable Box builtArea) {}

    /** {@code stamps} is by "x,z". */
    record View(UUID id, Map<String, String> stamps, List<EditRow> edits, List<StatusApi.ClaimRow> claims) {}

    /** In chunk coordinates. */
    record EditRow(int x, int z, long ageSeconds) {}

    private final Catalogue catalogue;
    private final Claims claims;
    private final Atlas atlas;

    MapApi(Catalogue catalogue, Claims claims, Atlas atlas) {
        this.catalogue = catalogue;
        this.claims = claims;
        this.atlas = atlas;
    }

    /** Opens the dimension that is named, and never another. Without a name: the overworld, or else the first. */
    Opening open(Query query) throws IOException {
        Place asked = query.place(catalogue);
        List<String> dimensions;
        try (World world = catalogue.open(asked.world())) {
            dimensions = List.copyOf(world.dimensionKeys());
        }
        if (dimensions.isEmpty()) dimensions = List.of(Names.OVERWORLD);
        String dimension = asked.dimension();
        if (query.text("dimension").isEmpty() && !dimensions.contains(dimension)) dimension = dimensions.getFirst();
        Box builtArea = dimensions.contains(dimension)
                ? atlas.builtArea(new Place(asked.world(), dimension)).orElse(null)
                : null;
        return new Opening(asked.world().id(), dimensions, dimension, builtArea);
    }

    /** Is asked every second, and so must not open the world. The view is the tiles from x1,z1 to x2,z2. */
    View view(Query query) throws IOException {
        Place place = query.place(catalogue);
        int level = query.integer("level");
        Tile first = Tile.checked(place, level, query.integer("x1"), query.integer("z1"));
        Tile last = Tile.checked(place, level, query.integer("x2"), query.integer("z2"));
        long across = last.x() - first.x() + 1L;
        long down = last.z() - first.z() + 1L;
        if (across < 1 || down < 1 || across * down > MAX_VIEW_TILES)
            throw Refusal.invalid("a view is 1 to " + MAX_VIEW_TILES + " tiles");
        Map<String, String> stamps = new HashMap<>();
        for (int z = first.z(); z <= last.z(); z++) {
            for (int x = first.x(); x <= last.x(); x++)
                stamps.put(x + "," + z, atlas.stamp(new Tile(place, level, x, z)));
        }
        Box area = Box.between(
                first.area().minX(),
                0,
                first.area().minZ(),
                last.area().maxX(),
                0,
                last.area().maxZ());
        return new View(place.world().id(), stamps, edits(place, area), claims(place, area));
    }

    Atlas.Picture tile(Query query) throws IOException {
        Tile tile =
                Tile.checked(query.place(catalogue), query.integer("level"), query.integer("x"), query.integer("z"));
        Layer layer = switch (query.text("layer")) {
            case "terrain" -> Layer.TERRAIN;
            case "light" -> Layer.LIGHT;
            default -> throw Refusal.invalid("layer must be terrain or light");
        };
        return atlas.picture(tile, layer);
    }

    private List<EditRow> edits(Place place, Box area) {
        return atlas.edits().in(place, area, MAX_OVERLAYS).stream()
                .map(edit -> new EditRow(
                        edit.chunk().x(), edit.chunk().z(), edit.age().toSeconds()))
                .toList();
    }

    private List<StatusApi.ClaimRow> claims(Place place, Box area) {
        return claims.list(place.world()).stream()
                .filter(held -> !(held.claim().area() instanceof Claim.Area claimed)
                        || (claimed.dimension().equals(place.dimension())
                                && claimed.box().sharesChunkWith(area)))
                .limit(MAX_OVERLAYS)
                .map(StatusApi.ClaimRow::of)
                .toList();
    }
}
