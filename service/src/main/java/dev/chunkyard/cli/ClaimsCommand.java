package dev.chunkyard.cli;

import dev.chunkyard.rpc.Wire;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.ClaimServiceGrpc;
import dev.chunkyard.v1.ClaimTokens;
import dev.chunkyard.world.Names;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "claims", description = "List the claims that shards hold, or revoke one.")
final class ClaimsCommand extends RemoteCommand implements Runnable {
    /** A claim on a whole world has no dimension and no area. */
    record Row(
            long id,
            String world,
            @Nullable String dimension,
            @Nullable String area,
            String holder,
            long expiresInMillis) {
        static Row of(ClaimInfo claim) {
            return new Row(
                    claim.getToken(),
                    claim.getWorld(),
                    claim.hasArea() ? claim.getDimension() : null,
                    claim.hasArea() ? Wire.box(claim.getArea()).toString() : null,
                    claim.getHolder(),
                    claim.getExpiresInMillis());
        }

        List<Object> cells() {
            String where = area == null ? "whole world" : dimension + " " + area;
            return List.of(id, world, where, holder, Math.ceilDiv(expiresInMillis, 1000) + " s");
        }
    }

    record Listed(List<Row> claims) {}

    record Revoked(Row revoked) {}

    @Parameters(paramLabel = "WORLD", arity = "0..1", description = "Only the claims on this world.")
    private String world = "";

    @Option(
            names = "--revoke",
            paramLabel = "ID",
            description = "End this claim. Its holder's unsaved edits are refused.")
    private @Nullable Long revoke;

    @Mixin
    private Confirmation confirmation = new Confirmation();

    @Override
    public void run() {
        List<Row> claims = connection
                .collect(
                        world,
                        group -> ClaimServiceGrpc.newBlockingStub(group)
                                .listClaims(Connection.world(world))
                                .getClaimsList()
                                .iterator())
                .stream()
                .map(Row::of)
                .sorted(Comparator.comparing(Row::world).thenComparingLong(Row::id))
                .toList();
        if (revoke == null) output.print(new Listed(claims), out -> list(out, claims));
        else revoke(claims, revoke);
    }

    private static void list(PrintWriter out, List<Row> claims) {
        if (claims.isEmpty()) out.println("No claims.");
        else Output.table(out, List.of("ID", "WORLD", "AREA", "HOLDER", "EXPIRES IN"), claims, Row::cells);
    }

    private void revoke(List<Row> claims, long id) {
        Row claim = claims.stream()
                .filter(row -> row.id() == id)
                .findFirst()
                .orElseThrow(() ->
                        new Failure(Exit.NOT_FOUND, "there is no claim " + id + "; `chunkyard claims` lists them"));
        String named =
                "claim " + id + " of shard " + Names.quote(claim.holder()) + " on world " + Names.quote(claim.world());
        confirmation.require("Revoke " + named + ", refusing its unsaved edits?");
        var _ = ClaimServiceGrpc.newBlockingStub(connection.channel())
                .revoke(ClaimTokens.newBuilder()
                        .addTokens(id)
                        .addWorlds(claim.world())
                        .build());
        output.print(new Revoked(claim), "Revoked " + named);
    }
}
