package dev.chunkyard.cli;

import dev.chunkyard.format.Box;
import dev.chunkyard.history.Actors;
import dev.chunkyard.rpc.Wire;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.ActorInfo;
import dev.chunkyard.v1.BlockChangeInfo;
import dev.chunkyard.v1.ForgetPlayerRequest;
import dev.chunkyard.v1.HistoryServiceGrpc;
import dev.chunkyard.v1.ListChangesRequest;
import dev.chunkyard.v1.ListChangesResponse;
import dev.chunkyard.world.Names;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code forget} is no subcommand, so that a world may have that name. */
@Command(
        name = "history",
        description =
                "List who changed which blocks, newest first. Or remove a player's name and UUID from all history.",
        customSynopsis = {"chunkyard history [OPTIONS] WORLD", "       chunkyard history [OPTIONS] forget PLAYER"},
        footer = "%n" + Times.HELP)
final class HistoryCommand extends RemoteCommand implements Callable<Integer> {
    private static final int MAX_LIMIT = 100_000;
    private static final int PAGE = 1000;

    @Parameters(index = "0", paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "PLAYER", description = "After `forget`: a name or a UUID.")
    private @Nullable String forgotten;

    @Option(names = "--area", paramLabel = AreaConverter.LABEL, description = "Only these blocks, corners included.")
    private @Nullable Box area;

    @Option(
            names = "--dimension",
            paramLabel = "KEY",
            description = "Only this dimension (default: the overworld with --area, and else all).")
    private String dimension = "";

    @Option(names = "--player", paramLabel = "PLAYER", description = "Only this name or UUID, label or shard.")
    private String player = "";

    @Option(names = "--block", paramLabel = "BLOCK", description = "Only to or from such as tnt or '*_bed'.")
    private String block = "";

    @Option(names = "--since", paramLabel = "TIME", converter = Times.class, description = "Only from this time on.")
    private @Nullable Instant since;

    @Option(names = "--until", paramLabel = "TIME", converter = Times.class, description = "Only up to this time.")
    private @Nullable Instant until;

    @Option(names = "--limit", paramLabel = "N", description = "The changes on a page (default: 50).")
    private int limit = 50;

    @Option(names = "--after", paramLabel = "MARK", description = "Go on where an earlier page ended.")
    private String after = "";

    @Mixin
    private Confirmation confirmation = new Confirmation();

    @Override
    public Integer call() {
        if (forgotten == null) list();
        else if (world.equals("forget")) forget(forgotten);
        else throw new Failure(Exit.USAGE, "give one world. For one player's changes, use --player");
        return Exit.OK.code();
    }

    private void forget(String who) {
        confirmation.require("Remove the name and UUID of " + Names.quote(who)
                + " from the history of every world? Their changes can then not be rolled back by name.");
        ActorInfo gone = forgetEverywhere(who);
        output.print(
                plain(gone),
                gone.getName().isEmpty()
                        ? "The server's history has no player " + gone.getUuid()
                                + ". Any other node's forgets them too."
                        : "Forgot " + Names.quote(gone.getName()) + " (" + gone.getUuid() + ").");
    }

    /** Only some groups know a player by this name, so the first that does gives the UUID for all. */
    private ActorInfo forgetEverywhere(String who) {
        ActorInfo gone = null;
        int first = 0;
        while (gone == null) {
            try {
                gone = forgetAt(first, who).answer();
            } catch (StatusRuntimeException e) {
                if (e.getStatus().getCode() != Status.Code.NOT_FOUND
                        || e.getTrailers() == null
                        || !(Slots.read(e.getTrailers(), Slots.END) instanceof Integer end)
                        || end == Slots.COUNT) throw e;
                first = end;
            }
        }
        for (int slot = 0; connection.channel().isClustered() && slot < Slots.COUNT; ) {
            LeaderChannel.Part<ActorInfo> part = forgetAt(slot, gone.getUuid());
            if (gone.getName().isEmpty()) gone = part.answer();
            slot = part.endSlot();
        }
        return gone;
    }

    private LeaderChannel.Part<ActorInfo> forgetAt(int slot, String who) {
        return connection
                .channel()
                .atSlot(
                        slot,
                        group -> HistoryServiceGrpc.newBlockingStub(group)
                                .forgetPlayer(ForgetPlayerRequest.newBuilder()
                                        .setPlayer(who)
                                        .build()));
    }

    private void list() {
        if (limit < 1 || limit > MAX_LIMIT) throw new Failure(Exit.USAGE, "--limit is from 1 to " + MAX_LIMIT);
        ListChangesRequest.Builder request = ListChangesRequest.newBuilder()
                .setDimension(Connection.dimension(world, dimension))
                .setActor(player)
                .setBlock(block)
                .setAfter(after)
                .setSummary(after.isEmpty());
        if (area != null) request.setArea(Wire.box(area));
        if (since != null) request.setSinceMillis(since.toEpochMilli());
        if (until != null) request.setUntilMillis(until.toEpochMilli());
        ListChangesResponse.Builder all = ListChangesResponse.newBuilder();
        do {
            request.setLimit(Math.min(PAGE, limit - all.getChangesCount()));
            ListChangesResponse page =
                    HistoryServiceGrpc.newBlockingStub(connection.channel()).listChanges(request.build());
            all.mergeFrom(page).setNext(page.getNext());
            request.setAfter(page.getNext()).setSummary(false);
        } while (!all.getNext().isEmpty() && all.getChangesCount() < limit);
        ListChangesResponse found = all.build();
        output.print(plain(found), out -> print(out, found));
    }

    /** Tells a misspelt name from one that the other filters have left out. */
    private String whyEmpty() {
        if (player.isEmpty()) return "No changes.";
        ListChangesResponse any = HistoryServiceGrpc.newBlockingStub(connection.channel())
                .listChanges(ListChangesRequest.newBuilder()
                        .setDimension(Connection.dimension(world, ""))
                        .setActor(player)
                        .setLimit(1)
                        .build());
        if (any.getChangesCount() > 0 || !any.getNext().isEmpty()) return "No changes.";
        return "No changes. The history of world " + Names.quote(world) + " holds nothing by " + Names.quote(player)
                + ".";
    }

    private void print(PrintWriter out, ListChangesResponse found) {
        if (found.getChangesCount() == 0) out.println(whyEmpty());
        else
            Output.table(
                    out,
                    List.of("TIME", "WHO", "DIMENSION", "BLOCK", "CHANGE"),
                    found.getChangesList(),
                    change -> List.of(
                            Times.show(change.getMillis()),
                            Actors.describe(Wire.actor(change.getActor())),
                            brief(change.getDimension()),
                            change.getX() + "," + change.getY() + "," + change.getZ(),
                            describe(change)));
        if (!found.getNext().isEmpty()) out.println("For older changes, add --after " + found.getNext());
        if (found.getSummaryCount() > 0) {
            out.println();
            Output.table(
                    out,
                    List.of("WHO", "PLACED", "BROKEN", "ALTERED", "UUID"),
                    found.getSummaryList(),
                    share -> List.of(
                            Actors.describe(Wire.actor(share.getActor())),
                            share.getPlaced(),
                            share.getBroken(),
                            share.getAltered(),
                            share.getActor().getUuid()));
        }
        if (found.getSummaryIsPartial())
            out.println("The summary counts only the newest changes. Narrow the query to count all.");
        if (found.hasCompleteSinceMillis()) out.println(Times.notKept(found.getCompleteSinceMillis()));
    }

    private static String describe(BlockChangeInfo change) {
        return change.getBefore().equals(change.getAfter())
                ? brief(change.getAfter()) + ": contents changed"
                : brief(change.getBefore()) + " -> " + brief(change.getAfter());
    }

    private static String brief(String key) {
        return key.replaceFirst("^minecraft:", "");
    }

    private static Map<String, @Nullable Object> plain(ListChangesResponse found) {
        Map<String, @Nullable Object> plain = Messages.plain(found);
        plain.put(
                "changes",
                found.getChangesList().stream()
                        .map(change -> {
                            Map<String, @Nullable Object> row = new LinkedHashMap<>();
                            row.put(
                                    "time",
                                    Instant.ofEpochMilli(change.getMillis()).toString());
                            row.putAll(Messages.plain(change));
                            row.put("actor", plain(change.getActor()));
                            return row;
                        })
                        .toList());
        plain.put(
                "summary",
                found.getSummaryList().stream()
                        .map(share -> {
                            Map<String, @Nullable Object> row = Messages.plain(share);
                            row.put("actor", plain(share.getActor()));
                            return row;
                        })
                        .toList());
        return plain;
    }

    private static Map<String, @Nullable Object> plain(ActorInfo actor) {
        Map<String, @Nullable Object> plain = Messages.plain(actor);
        plain.put("kind", actor.getKind().name().toLowerCase(Locale.ROOT));
        return plain;
    }
}
