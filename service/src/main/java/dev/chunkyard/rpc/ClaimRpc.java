package dev.chunkyard.rpc;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.state.Claim;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.AcquireResponse;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.ClaimServiceGrpc;
import dev.chunkyard.v1.ClaimTokens;
import dev.chunkyard.v1.ListClaimsResponse;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Grants, renews, lists and ends claims. */
public final class ClaimRpc extends ClaimServiceGrpc.ClaimServiceImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(ClaimRpc.class);

    private final Catalogue catalogue;
    private final Claims claims;
    private final OtherGroups others;

    public ClaimRpc(Catalogue catalogue, Claims claims, OtherGroups others) {
        this.others = others;
        this.catalogue = catalogue;
        this.claims = claims;
    }

    @Override
    public void acquire(AcquireRequest request, StreamObserver<AcquireResponse> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.WRITE)) {
                Claim.Area area = request.hasArea()
                        ? new Claim.Area(
                                Names.dimension(request.getDimension().getDimension()), Wire.box(request.getArea()))
                        : null;
                Claims.Acquired acquired = claims.acquire(
                        world,
                        area,
                        caller.shard().name(),
                        caller.connection(),
                        request.getRequest(),
                        request.getLeaseMillis());
                ClaimInfo info = Wire.claim(acquired.held(), caller.shard().connection());
                return (acquired.granted()
                                ? AcquireResponse.newBuilder().setGranted(info)
                                : AcquireResponse.newBuilder().setBusy(info))
                        .build();
            }
        });
    }

    @Override
    public void renew(ClaimTokens request, StreamObserver<ClaimTokens> response) {
        Calls.unary(response, caller -> {
            held(caller, request, Scope.WRITE);
            return ClaimTokens.newBuilder()
                    .addAllTokens(claims.renew(caller.connection(), request.getTokensList()))
                    .build();
        });
    }

    @Override
    public void release(ClaimTokens request, StreamObserver<Empty> response) {
        Calls.unary(response, caller -> {
            for (Claim claim : held(caller, request, Scope.WRITE)) {
                if (claim.connection().equals(caller.connection())) claims.release(claim.token());
            }
            return Empty.getDefaultInstance();
        });
    }

    @Override
    public void listClaims(WorldName request, StreamObserver<ListClaimsResponse> response) {
        Calls.unary(response, caller -> {
            List<Claims.Held> held;
            if (request.getName().isEmpty()) {
                held = claims.list().stream()
                        .filter(one -> caller.grants()
                                .allows(Scope.READ, one.claim().world().name()))
                        .toList();
            } else {
                try (World world = caller.open(catalogue, request, Scope.READ)) {
                    held = claims.list(world.ref());
                }
            }
            return ListClaimsResponse.newBuilder()
                    .addAllClaims(held.stream()
                            .map(one -> Wire.claim(one, caller.shard().connection()))
                            .toList())
                    .build();
        });
    }

    @Override
    public void revoke(ClaimTokens request, StreamObserver<Empty> response) {
        Calls.unary(response, caller -> {
            List<Claim> held = held(caller, request, Scope.ADMIN);
            if (held.size() < request.getTokensCount())
                throw Refusal.notFound("no such claim is held; `chunkyard claims` lists them");
            for (Claim claim : held) {
                claims.release(claim.token());
                LOG.info(
                        "Revoked claim {} of shard {} on world {}",
                        claim.token(),
                        Names.quote(claim.holder()),
                        Names.quote(claim.world().name()));
            }
            return Empty.getDefaultInstance();
        });
    }

    /** Those of the claims that are held, having checked the caller's rights on their worlds. */
    @CanIgnoreReturnValue
    private List<Claim> held(Caller caller, ClaimTokens tokens, Scope scope) {
        // A claim that another group holds would seem to have ended.
        for (String world : tokens.getWorldsList()) {
            if (!others.has(world)) throw World.elsewhere(world);
        }
        List<Claim> held = new ArrayList<>();
        for (long token : tokens.getTokensList()) {
            if (!(claims.find(token) instanceof Claim claim)) continue;
            caller.require(scope, claim.world().name());
            held.add(claim);
        }
        return held;
    }
}
