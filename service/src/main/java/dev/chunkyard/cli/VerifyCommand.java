package dev.chunkyard.cli;

import dev.chunkyard.v1.RepairServiceGrpc;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "verify", description = "Read every chunk from the disk and list the damage. Changes nothing.")
@SuppressWarnings("NullAway.Init")
final class VerifyCommand implements Runnable {
    @Parameters(paramLabel = "WORLD", arity = "0..1", description = "The world (default: all).")
    private String world = "";

    @Mixin
    private Output output;

    @Mixin
    private Connection connection;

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
