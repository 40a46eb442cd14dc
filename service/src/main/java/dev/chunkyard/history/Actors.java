package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Actors as people write them: a name or a UUID, with a kind in front if need be, as in {@code label:explosion}. */
public final class Actors {
    private static final List<Actor.Kind> NAMED =
            List.of(Actor.Kind.PLAYER, Actor.Kind.LABEL, Actor.Kind.SHARD, Actor.Kind.ROLLBACK);

    private Actors() {}

    /** For people to read. Only a player has no kind in front. */
    public static String describe(Actor actor) {
        return switch (actor.getKind()) {
            case PLAYER -> actor.getName();
            case FORGOTTEN -> "(forgotten)";
            default -> prefix(actor.getKind()) + actor.getName();
        };
    }

    /** A text that means this actor and no other. */
    public static String selector(Actor actor) {
        return prefix(actor.getKind()) + Schema.key(actor);
    }

    /** The one actor of a world, or of any, that a text means. Null if there is none. */
    static @Nullable Actor find(Reader reader, @Nullable UUID world, String text) throws IOException {
        Actor.Kind kind = NAMED.stream()
                .filter(each -> text.startsWith(prefix(each)))
                .findFirst()
                .orElse(null);
        String name = kind == null ? text : text.substring(prefix(kind).length());
        List<Actor> found = reader.actorsCalled(world, name).stream()
                .filter(actor -> kind == null || actor.getKind() == kind)
                .toList();
        if (kind != null && found.stream().anyMatch(actor -> Schema.key(actor).equals(name)))
            found = found.stream()
                    .filter(actor -> Schema.key(actor).equals(name))
                    .toList();
        List<String> selectors = found.stream().map(Actors::selector).distinct().toList();
        if (selectors.size() < 2) return found.isEmpty() ? null : found.getFirst();
        throw Refusal.invalid(Names.quote(text) + " fits several; write one of "
                + selectors.stream().limit(10).map(Names::quote).collect(Collectors.joining(", ")));
    }

    private static String prefix(Actor.Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT) + ":";
    }
}
