package dev.chunkyard.cli;

import dev.chunkyard.v1.ListSnapshotsRequest;
import dev.chunkyard.v1.RestoreSnapshotRequest;
import dev.chunkyard.v1.SnapshotInfo;
import dev.chunkyard.v1.SnapshotName;
import dev.chunkyard.v1.SnapshotServiceGrpc;
import dev.chunkyard.world.Names;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "snapshot",
        description = "Take, list, restore and delete snapshots. See also export --snapshot, and rollback.",
        subcommands = {
            SnapshotCommand.Create.class,
            SnapshotCommand.Show.class,
            SnapshotCommand.Restore.class,
            SnapshotCommand.Delete.class
        })
final class SnapshotCommand {
    private SnapshotCommand() {}

    /** What the four have in common. */
    abstract static class Action extends RemoteCommand implements Runnable {
        SnapshotServiceGrpc.SnapshotServiceBlockingStub server() {
            return SnapshotServiceGrpc.newBlockingStub(connection.channel());
        }

        List<SnapshotInfo> list(String world) {
            return connection
                    .collect(
                            world,
                            group -> SnapshotServiceGrpc.newBlockingStub(group)
                                    .listSnapshots(ListSnapshotsRequest.newBuilder()
                                            .setWorld(world)
                                            .build()))
                    .stream()
                    .sorted(Comparator.comparing(SnapshotInfo::getWorld))
                    .toList();
        }

        static SnapshotName named(String world, String name) {
            return SnapshotName.newBuilder().setWorld(world).setName(name).build();
        }
    }

    @Command(name = "create", description = "Take a snapshot of a world. Saves go on meanwhile.")
    static final class Create extends Action {
        @Parameters(index = "0", paramLabel = "WORLD", description = "The world.")
        private String world = "";

        @Parameters(
                index = "1",
                arity = "0..1",
                paramLabel = "NAME",
                description = "The snapshot's name (default: the time).")
        private String name = "";

        @Override
        public void run() {
            SnapshotInfo taken = server().createSnapshot(named(world, name));
            output.print(
                    Messages.plain(taken),
                    "Took snapshot " + Names.quote(taken.getName()) + " of world " + Names.quote(world) + ".");
        }
    }

    @Command(name = "list", description = "List snapshots, also those of deleted worlds.")
    static final class Show extends Action {
        @Parameters(arity = "0..1", paramLabel = "WORLD", description = "The world (default: all).")
        private String world = "";

        @Override
        public void run() {
            List<SnapshotInfo> all = list(world);
            output.print(
                    all.stream().map(Messages::plain).toList(),
                    out -> Output.table(
                            out,
                            List.of("WORLD", "SNAPSHOT", "TAKEN", "CAUSE"),
                            all,
                            info -> List.of(
                                    info.getWorld() + (info.getWorldDeleted() ? " (deleted)" : ""),
                                    info.getName(),
                                    info.getTaken(),
                                    info.getCause())));
            output.out().flush();
            all.stream()
                    .map(SnapshotInfo::getInterruptedRollback)
                    .filter(advice -> !advice.isEmpty())
                    .forEach(output.err()::println);
        }
    }

    @Command(name = "restore", description = "Make a new world of a snapshot, or switch a world to it.")
    static final class Restore extends Action {
        @Parameters(index = "0", paramLabel = "WORLD", description = "The world, which may have been deleted.")
        private String world = "";

        @Parameters(index = "1", paramLabel = "SNAPSHOT", description = "The snapshot.")
        private String snapshot = "";

        @Option(
                names = "--name",
                paramLabel = "NEW",
                description = "The new world's name (default: WORLD, if that is free).")
        private @Nullable String name;

        @Option(
                names = "--replace",
                description =
                        "Switch the existing world to the snapshot in one step, and keep what it holds as another.")
        private boolean replace;

        /** Accepted for scripts that always pass it. A replacement keeps a snapshot, so it never asks. */
        @Option(
                names = {"-y", "--yes"},
                hidden = true)
        boolean yes;

        @Override
        public void run() {
            String target = name != null ? name : world;
            RestoreSnapshotRequest request = RestoreSnapshotRequest.newBuilder()
                    .setSnapshot(named(world, snapshot))
                    .setNewWorld(target)
                    .build();
            if (replace) {
                String kept = server().replaceWorld(request).getName();
                output.print(
                        Map.of("world", target, "kept", kept),
                        "Switched world " + Names.quote(target) + " to snapshot " + Names.quote(snapshot)
                                + ". What it held is its snapshot " + Names.quote(kept) + ".");
                return;
            }
            server().restoreSnapshot(request);
            output.print(
                    Map.of("world", target),
                    "Restored snapshot " + Names.quote(snapshot) + " as world " + Names.quote(target) + ".");
        }
    }

    @Command(name = "delete", description = "Delete snapshots for good.")
    static final class Delete extends Action {
        @Parameters(index = "0", paramLabel = "WORLD", description = "The world, which may have been deleted.")
        private String world = "";

        @Parameters(index = "1..*", paramLabel = "SNAPSHOT", description = "The snapshots.")
        private List<String> names = new ArrayList<>();

        @Option(names = "--all", description = "Every snapshot that is listed under WORLD.")
        private boolean all;

        @Mixin
        private Confirmation confirmation = new Confirmation();

        @Override
        public void run() {
            if (all == !names.isEmpty()) throw new Failure(Exit.USAGE, "name the snapshots to delete, or pass --all");
            List<String> listed =
                    list(Names.world(world)).stream().map(SnapshotInfo::getName).toList();
            List<String> doomed = all ? listed : names.stream().distinct().toList();
            for (String name : doomed) {
                if (!listed.contains(name))
                    throw new Failure(
                            Exit.NOT_FOUND,
                            "world " + Names.quote(world) + " has no snapshot " + Names.quote(name)
                                    + ", so nothing was deleted");
            }
            String which =
                    (doomed.size() == 1 ? "snapshot " + Names.quote(doomed.getFirst()) : doomed.size() + " snapshots")
                            + " of world " + Names.quote(world);
            if (!doomed.isEmpty()) confirmation.require("Delete " + which + " for good?");
            for (String name : doomed) server().deleteSnapshot(named(world, name));
            output.print(Map.of("deleted", doomed), "Deleted " + which + ".");
        }
    }
}
