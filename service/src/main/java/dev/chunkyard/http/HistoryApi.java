package dev.chunkyard.http;

import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Actor;
import dev.chunkyard.format.Box;
import dev.chunkyard.history.Actors;
import dev.chunkyard.history.BlockChange;
import dev.chunkyard.history.History;
import dev.chunkyard.history.HistoryQuery;
import dev.chunkyard.map.Place;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** What the page asks of the history: who has been at work lately, where, and the changes under a click. */
final class HistoryApi {
    private static final int COLUMN_CHANGES = 50;
    private static final int TRACED_CHANGES = 10_000;

    /** {@code actor} is what to ask for to see more of this one, or empty. */
    record ChangeRow(long millis, String who, String actor, int y, String before, String after) {}

    record Column(List<ChangeRow> changes, boolean more, long completeSinceMillis) {}

    record Spot(int x, int z) {}

    record Trace(List<Spot> spots, int changes, boolean more, long completeSinceMillis) {}

    /** {@code latest} is where the newest of these changes lies, and {@code ageSeconds} how old it is. */
    record EditorRow(String who, String actor, long placed, long broken, long altered, Spot latest, long ageSeconds) {
        /** Of one actor's changes, newest first. */
        static EditorRow of(List<BlockChange> changes) {
            BlockChange newest = changes.getFirst();
            List<BlockChange> replaced = changes.stream()
                    .filter(change ->
                            !change.before().name().equals(change.after().name()))
                    .toList();
            long broken =
                    replaced.stream().filter(change -> change.after().isAir()).count();
            return new EditorRow(
                    Actors.describe(newest.actor()),
                    selector(newest.actor()),
                    replaced.size() - broken,
                    broken,
                    changes.size() - replaced.size(),
                    new Spot(newest.x(), newest.z()),
                    Math.max(0, System.currentTimeMillis() - newest.millis()) / 1000);
        }
    }

    record Editors(Rows<EditorRow> editors, int changes, boolean more) {}

    private final Catalogue catalogue;
    private final History history;

    HistoryApi(Catalogue catalogue, History history) {
        this.catalogue = catalogue;
        this.history = history;
    }

    /** Who made the newest changes of a dimension, the latest first. */
    Editors editors(Query query) throws IOException {
        History.Page page = history.page(asked(query, Box.EVERYWHERE), "", TRACED_CHANGES);
        var byActor = page.changes().stream()
                .collect(Collectors.groupingBy(
                        change -> selector(change.actor()), LinkedHashMap::new, Collectors.toList()));
        return new Editors(
                Rows.of(byActor.values().stream().map(EditorRow::of)),
                page.changes().size(),
                !page.next().isEmpty());
    }

    /** The blocks at x and z, at every height. */
    Column column(Query query) throws IOException {
        History.Page page = history.page(asked(query, columns(query, "x", "z", "x", "z")), "", COLUMN_CHANGES);
        return new Column(
                page.changes().stream()
                        .map(change -> new ChangeRow(
                                change.millis(),
                                Actors.describe(change.actor()),
                                selector(change.actor()),
                                change.y(),
                                change.before().toString(),
                                change.after().toString()))
                        .toList(),
                !page.next().isEmpty(),
                page.completeSinceMillis());
    }

    /** Where an actor's newest changes lie, among the blocks from x1,z1 to x2,z2. */
    Trace trace(Query query) throws IOException {
        HistoryQuery asked = asked(query, columns(query, "x1", "z1", "x2", "z2"));
        if (query.text("actor").isEmpty()) throw Refusal.invalid("name an actor");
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

    private HistoryQuery asked(Query query, Box area) throws IOException {
        Place place = query.place(catalogue);
        if (!query.grants().allows(Scope.HISTORY, place.world().name()))
            throw Refusal.precondition("this token lacks the history scope on world "
                    + Names.quote(place.world().name()));
        return HistoryQuery.of(place.world(), place.dimension(), area);
    }

    private static String selector(Actor actor) {
        return actor.getKind() == Actor.Kind.FORGOTTEN ? "" : Actors.selector(actor);
    }

    private static Box columns(Query query, String x1, String z1, String x2, String z2) {
        return Box.between(
                query.integer(x1),
                Box.EVERYWHERE.minY(),
                query.integer(z1),
                query.integer(x2),
                Box.EVERYWHERE.maxY(),
                query.integer(z2));
    }
}
