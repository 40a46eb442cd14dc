package dev.chunkyard.http;

import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Actor;
import dev.chunkyard.format.Box;
import dev.chunkyard.history.Actors;
import dev.chunkyard.history.History;
import dev.chunkyard.history.HistoryQuery;
import dev.chunkyard.map.Place;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.util.List;

/** What the map asks of the history: the changes under a click, and where one actor has been at work. */
final class HistoryApi {
    private static final int COLUMN_CHANGES = 50;
    private static final int TRACED_CHANGES = 10_000;

    /** {@code actor} is what to ask for to see more of this one, or empty. */
    record ChangeRow(long millis, String who, String actor, int y, String before, String after) {}

    record Column(List<ChangeRow> changes, boolean more, long completeSinceMillis) {}

    record Spot(int x, int z) {}

    record Trace(List<Spot> spots, int changes, boolean more, long completeSinceMillis) {}

    private final Catalogue catalogue;
    private final History history;

    HistoryApi(Catalogue catalogue, History history) {
        this.catalogue = catalogue;
        this.history = history;
    }

    /** The blocks at x and z, at every height. */
    Column column(Query query) throws IOException {
        History.Page page = history.page(asked(query, "x", "z", "x", "z"), "", COLUMN_CHANGES);
        return new Column(
                page.changes().stream()
                        .map(change -> new ChangeRow(
                                change.millis(),
                                Actors.describe(change.actor()),
                                change.actor().getKind() == Actor.Kind.FORGOTTEN ? "" : Actors.selector(change.actor()),
                                change.y(),
                                change.before().toString(),
                                change.after().toString()))
                        .toList(),
                !page.next().isEmpty(),
                page.completeSinceMillis());
    }

    /** Where an actor's newest changes lie, among the blocks from x1,z1 to x2,z2. */
    Trace trace(Query query) throws IOException {
        HistoryQuery asked = asked(query, "x1", "z1", "x2", "z2");
        if (query.text("actor").isEmpty()) throw new Refusal(Refusal.Kind.INVALID, "name an actor");
        History.Page page = history.page(asked.by(query.text("actor")), "", TRACED_CHANGES);
        return new Trace(
                page.changes().stream()
                        .map(change -> new Spot(change.x(), change.z()))
                        .distinct()
                        .toList(),
                page.changes().size(),
                !page.next().isEmpty(),
                page.completeSinceMillis());
    }

    private HistoryQuery asked(Query query, String x1, String z1, String x2, String z2) throws IOException {
        Place place = query.place(catalogue);
        if (!query.grants().allows(Scope.HISTORY, place.world().name()))
            throw new Refusal(
                    Refusal.Kind.PRECONDITION,
                    "this token lacks the history scope on world "
                            + Names.quote(place.world().name()));
        return HistoryQuery.of(
                place.world(),
                place.dimension(),
                Box.between(
                        query.integer(x1),
                        Box.EVERYWHERE.minY(),
                        query.integer(z1),
                        query.integer(x2),
                        Box.EVERYWHERE.maxY(),
                        query.integer(z2)));
    }
}
