package dev.chunkyard.http;

import dev.chunkyard.access.Grants;
import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.map.Place;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldRef;
import io.helidon.common.uri.UriQuery;
import java.io.IOException;
import java.util.List;
import java.util.UUID;

/** The parameters of one request under {@code /api/}, and the rights of whoever made it. */
record Query(UriQuery parameters, Grants grants, List<Glob> readable) {
    String text(String name) {
        return parameters.contains(name) && !parameters.all(name).isEmpty()
                ? parameters.all(name).getFirst()
                : "";
    }

    int integer(String name) {
        try {
            return Integer.parseInt(text(name));
        } catch (NumberFormatException _) {
            throw Refusal.invalid(name + " must be a whole number, not " + Names.quote(text(name)));
        }
    }

    boolean mayRead(String world) {
        return grants.allows(Scope.READ, world);
    }

    /** No name holds a star, so only the pattern for every world matches one. */
    boolean mayReadAll() {
        return mayRead("*");
    }

    Wanted wanted() {
        return new Wanted(readable, text("filter").strip(), text("world"));
    }

    /** The name of the world that is asked for. One that may not be read seems not to exist. */
    String worldName() {
        String name = Names.world(text("world"));
        if (!mayRead(name)) throw noWorld(name);
        return name;
    }

    static Refusal noWorld(String name) {
        return new Refusal(Refusal.Kind.NO_WORLD, "there is no world " + Names.quote(name) + " that you may read");
    }

    /** That world, without bringing it into memory. */
    WorldRef world(Catalogue catalogue) throws IOException {
        String name = worldName();
        if (!catalogue.exists(name)) throw noWorld(name);
        if (catalogue.idOf(name) instanceof UUID id) return new WorldRef(name, id);
        // A folder that was copied in gets its id when it is first opened.
        try (World world = catalogue.open(name)) {
            return world.ref();
        }
    }

    Place place(Catalogue catalogue) throws IOException {
        return new Place(world(catalogue), Names.dimension(text("dimension")));
    }
}
