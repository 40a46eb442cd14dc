package dev.chunkyard.http;

import com.google.common.hash.HashCode;
import com.google.common.net.InetAddresses;
import dev.chunkyard.access.Gate;
import dev.chunkyard.access.Grants;
import dev.chunkyard.access.Token;
import dev.chunkyard.world.Glob;
import io.helidon.http.HeaderNames;
import io.helidon.http.Status;
import io.helidon.webserver.http.Handler;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;
import java.net.InetSocketAddress;
import java.util.List;

/** Stands before every path under {@code /api/}, and lets through only a caller who may see worlds. */
public final class HttpGuard implements Handler {
    private final Gate gate;
    private final boolean allowPlaintext;

    /** Without {@code allowPlaintext}, a token counts only over TLS or loopback. */
    public HttpGuard(Gate gate, boolean allowPlaintext) {
        this.gate = gate;
        this.allowPlaintext = allowPlaintext;
    }

    /** The request and its caller's rights, in a handler under {@code /api/}. It must check them for each world that it names. */
    static Query query(ServerRequest request) {
        return request.context().get(HttpGuard.class, Query.class).orElseThrow();
    }

    @Override
    public void handle(ServerRequest request, ServerResponse response) {
        boolean local = request.remotePeer().address() instanceof InetSocketAddress peer
                && peer.getAddress().isLoopbackAddress();
        String authorization =
                request.headers().first(HeaderNames.AUTHORIZATION).orElse("");
        if (gate.isOpen() && !(local && namesLoopback(request.requestedUri().host()))) {
            refuse(request, response, Status.FORBIDDEN_403, "a server without tokens shows worlds only at localhost");
        } else if (!local && !request.isSecure() && !allowPlaintext) {
            refuse(request, response, Status.FORBIDDEN_403, "a token needs http-tls, a tunnel or allow-plaintext");
        } else if (gate.admit(authorization) instanceof Grants grants) {
            request.context().register(HttpGuard.class, new Query(request.query(), grants, readable(authorization)));
            response.next();
        } else {
            response.header(HeaderNames.WWW_AUTHENTICATE, "Bearer");
            refuse(request, response, Status.UNAUTHORIZED_401, "this server needs a valid token");
        }
    }

    /** The patterns of an admitted caller, for other nodes, which never see the token. Every scope includes reading. */
    private List<Glob> readable(String authorization) {
        if (gate.isOpen()) return List.of(new Glob("*"));
        HashCode hash =
                Token.hash(authorization.substring(authorization.indexOf(' ')).strip());
        return gate.tokens().stream()
                .filter(token -> token.sha256().equals(hash))
                .flatMap(token -> token.worlds().values().stream())
                .flatMap(List::stream)
                .toList();
    }

    /** Any other name may be a web site that has pointed its own at this machine, to read from the user's browser. */
    private static boolean namesLoopback(String host) {
        return host.equalsIgnoreCase("localhost")
                || (InetAddresses.isUriInetAddress(host)
                        && InetAddresses.forUriString(host).isLoopbackAddress());
    }

    private void refuse(ServerRequest request, ServerResponse response, Status status, String why) {
        gate.countUnauthenticated("an HTTP request from " + request.remotePeer().address(), why);
        response.status(status).send(why + "\n");
    }
}
