package dev.chunkyard.cli;

import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "create", description = "Make an empty world, or a clone of another.")
final class CreateCommand extends RemoteCommand implements Runnable {
    record Result(String world, boolean created) {}

    @Parameters(paramLabel = "WORLD", description = "The new world's name.")
    private String world = "";

    @Option(names = "--template", paramLabel = "WORLD", description = "Start as this world is now, sharing its files.")
    private String template = "";

    @Option(names = "--if-absent", description = "Succeed, changing nothing, if the world exists.")
    private boolean ifAbsent;

    @Override
    public void run() {
        boolean created = WorldServiceGrpc.newBlockingStub(connection.channel())
                .createWorld(CreateWorldRequest.newBuilder()
                        .setName(world)
                        .setTemplate(template)
                        .build())
                .getCreated();
        String exists = "world " + Names.quote(world) + " exists already";
        if (!created && !ifAbsent) throw new Failure(Exit.REFUSED, exists);
        output.print(new Result(world, created), created ? "Created world " + Names.quote(world) : "The " + exists);
    }
}
