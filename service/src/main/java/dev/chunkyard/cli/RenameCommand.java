package dev.chunkyard.cli;

import dev.chunkyard.v1.RenameWorldRequest;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "rename", description = "Give a world another name. Shards that have it open must open it again.")
final class RenameCommand extends RemoteCommand implements Runnable {
    record Result(String world, String was) {}

    @Parameters(index = "0", paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Parameters(index = "1", paramLabel = "NAME", description = "Its new name.")
    private String name = "";

    @Override
    public void run() {
        var _ = WorldServiceGrpc.newBlockingStub(connection.channel())
                .renameWorld(RenameWorldRequest.newBuilder()
                        .setWorld(Connection.world(world))
                        .setNewName(name)
                        .build());
        output.print(new Result(name, world), "Renamed world " + Names.quote(world) + " to " + Names.quote(name));
    }
}
