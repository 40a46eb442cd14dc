package dev.chunkyard.cli;

import dev.chunkyard.v1.RepairServiceGrpc;
import dev.chunkyard.world.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "repair",
        description = {
            "Rebuild a world's damaged region files, after keeping a copy of each.",
            "A chunk of which no intact copy is left becomes absent, so that a shard may generate it again."
        })
final class RepairCommand extends RemoteCommand implements Runnable {
    @Parameters(paramLabel = "WORLD", description = "The world.")
    private String world = "";

    @Mixin
    private Confirmation confirmation = new Confirmation();

    @Override
    public void run() {
        confirmation.require("Repair world " + Names.quote(world) + ", and remove the chunks that cannot be saved?");
        Findings found = Findings.collect(
                RepairServiceGrpc.newBlockingStub(connection.channel()).repair(Connection.world(world)),
                output,
                "Repairing");
        output.print(found, found::print);
        long unmended =
                found.damage().stream().filter(Findings.Finding::isUnmended).count();
        if (unmended > 0)
            throw new Failure(
                    Exit.DAMAGED,
                    unmended + " of the faults could not be mended; a snapshot or a backup may hold what is missing");
        found.requireEveryNode();
    }
}
