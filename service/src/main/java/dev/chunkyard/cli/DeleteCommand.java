package dev.chunkyard.cli;

import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "delete", description = "Delete a world for good.")
final class DeleteCommand extends RemoteCommand implements Runnable {
    record Result(String deleted) {}

    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Mixin
    private Confirmation confirmation = new Confirmation();

    @Override
    public void run() {
        var worlds = WorldServiceGrpc.newBlockingStub(connection.channel());
        // By its id, so that a world that takes the name while the user thinks is not the one that goes.
        WorldName meant = worlds.getWorld(GetWorldRequest.newBuilder()
                        .setDimension(Connection.dimension(world, ""))
                        .build())
                .getWorld();
        confirmation.require("Delete world " + Names.quote(world) + " for good?");
        var _ = worlds.deleteWorld(meant);
        output.print(new Result(world), "Deleted world " + Names.quote(world));
    }
}
