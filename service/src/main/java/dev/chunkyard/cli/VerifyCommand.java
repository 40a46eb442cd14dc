package dev.chunkyard.cli;

import dev.chunkyard.v1.RepairServiceGrpc;
import io.grpc.Channel;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "verify", description = "Read every chunk from the disk and list the damage. Changes nothing.")
final class VerifyCommand extends RemoteCommand implements Runnable {
    @Parameters(paramLabel = "WORLD", arity = "0..1", description = "The world (default: all).")
    private String world = "";

    @Override
    public void run() {
        Function<Channel, Findings> verify = server -> Findings.collect(
                RepairServiceGrpc.newBlockingStub(server).verify(Connection.world(world)), output, "Verifying");
        Findings found = world.isEmpty()
                ? Findings.sum(connection.channel().atEachGroup(verify))
                : verify.apply(connection.channel());
        output.print(found, found::print);
        if (!found.damage().isEmpty())
            throw new Failure(Exit.DAMAGED, "there is damage; see `chunkyard repair --help`");
        found.requireEveryNode();
    }
}
