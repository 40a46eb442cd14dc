package dev.chunkyard.cli;

import dev.chunkyard.v1.RepairServiceGrpc;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "verify", description = "Read every chunk from the disk and list the damage. Changes nothing.")
final class VerifyCommand extends RemoteCommand implements Runnable {
    @Parameters(paramLabel = "WORLD", arity = "0..1", description = "The world (default: all).")
    private String world = "";

    @Override
    public void run() {
        Findings found = Findings.collect(
                RepairServiceGrpc.newBlockingStub(connection.channel()).verify(Connection.world(world)),
                output,
                "Verifying");
        output.print(found, found::print);
        if (!found.damage().isEmpty())
            throw new Failure(Exit.DAMAGED, "there is damage; see `chunkyard repair --help`");
    }
}
