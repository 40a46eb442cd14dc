package dev.chunkyard.rpc;

import dev.chunkyard.access.Grants;
import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldRef;
import io.grpc.Context;
import io.grpc.Status;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/** Who is making the present call. */
public record Caller(Shards.Shard shard, Grants grants, boolean someWorlds) {
    /** Set by whatever checks tokens. Without it, everything is allowed. */
    public static final Context.Key<Grants> GRANTS = Context.keyWithDefault("grants", Grants.ALL);

    /** Whether the call has come to one of several groups. */
    static final Context.Key<Boolean> SOME_WORLDS = Context.keyWithDefault("some worlds", false);

    private static final int MOST_LISTED = 10_000;
    private static final String ADVICE = ". Make one with `chunkyard create` or `chunkyard import`";

    /** The caller, on a thread that gRPC called. */
    public static Caller current() {
        return new Caller(Shards.CURRENT.get(), GRANTS.get(), SOME_WORLDS.get());
    }

    public void require(Scope scope, String world) {
        if (grants.allows(scope, world)) return;
        requireToken();
        throw Status.PERMISSION_DENIED
                .withDescription("this token lacks the " + scope.key() + " scope on world " + Names.quote(world))
                .asRuntimeException();
    }

    /** Throws if the token has been removed since the call began. */
    void requireToken() {
        if (grants.isRevoked())
            throw Status.UNAUTHENTICATED
                    .withDescription("the token has been revoked")
                    .asRuntimeException();
    }

    /** Borrows a world on which the caller has {@code scope}. If there is none, the error lists those that it may see. */
    public World open(Catalogue catalogue, WorldName name, Scope scope) throws IOException {
        require(scope, name.getName());
        shard.noteUse(Names.world(name.getName()));
        if (!name.getSnapshot().isEmpty()) {
            if (scope != Scope.READ)
                throw Refusal.precondition("snapshot " + Names.quote(name.getSnapshot()) + " of world "
                        + Names.quote(name.getName()) + " can only be read");
            return catalogue.openSnapshot(
                    name.getName(),
                    name.getId().isEmpty() ? null : Wire.uuid(name.getId(), "a world's id"),
                    name.getSnapshot());
        }
        if (!name.getId().isEmpty())
            return catalogue.open(new WorldRef(name.getName(), Wire.uuid(name.getId(), "a world's id")));
        try {
            return catalogue.open(name.getName());
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.NO_WORLD) throw e;
            if (someWorlds || catalogue.size() > MOST_LISTED)
                throw new Refusal(e.kind(), e.getMessage() + "; see `chunkyard list`" + ADVICE);
            List<String> names = catalogue.names().stream()
                    .filter(world -> grants.allows(Scope.READ, world))
                    .toList();
            String listed = names.stream().limit(12).map(Names::quote).collect(Collectors.joining(", "));
            throw new Refusal(
                    e.kind(),
                    e.getMessage()
                            + (names.isEmpty() ? ", nor any other" : "; the worlds are " + listed)
                            + (names.size() > 12 ? " and " + (names.size() - 12) + " more" : "")
                            + ADVICE);
        }
    }

    public Workers.Account account() {
        return shard.account();
    }

    /** The id that saves and claims need. */
    UUID connection() {
        if (shard.connection() instanceof UUID connection) return connection;
        throw Refusal.invalid("this call needs the chunkyard-connection header, with a UUID");
    }
}
