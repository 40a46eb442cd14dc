package dev.chunkyard.http;

import com.google.common.net.InetAddresses;
import dev.chunkyard.access.Gate;
import dev.chunkyard.access.Grants;
import io.helidon.http.HeaderNames;
import io.helidon.http.Status;
import io.helidon.webserver.http.Handler;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;
import java.net.InetSocketAddress;

/** Stands before every path under {@code /api/}, and lets through only a caller who may see worlds. */
public final class HttpGuard implements Handler {
    private final Gate gate;
    private final boolean allowPlaintext;

    /** Without {@code allowPlaintext}, a token counts only over TLS or loopback. */
    public HttpGuard(Gate gate, boolean allowPlaintext) {
        this.gate = gate;
        this.allowPlaintext = allowPlaintext;
    }

    /** The caller's rights, in a handler under {@code /api/}. It must check them for each world that it names. */
    public static Grants grants(ServerRequest request) {
        return request.context().get(HttpGuard.class, Grants.class).orElseThrow();
    }

    @Override
    public void handle(ServerRequest request, ServerResponse response) {
        boolean local = request.remotePeer().address() instanceof InetSocketAddress peer
                && peer.getAddress().isLoopbackAddress();
        if (gate.isOpen() && !(local && namesLoopback(request.requestedUri().host()))) {
            refuse(request, response, Status.FORBIDDEN_403, "a server without tokens shows worlds only at localhost");
        } else if (!local && !request.isSecure() && !allowPlaintext) {
            refuse(request, response, Status.FORBIDDEN_403, "a token needs http-tls, a tunnel or allow-plaintext");
        } else if (gate.admit(request.headers().first(HeaderNames.AUTHORIZATION).orElse(null))
                instanceof Grants grants) {
            request.context().register(HttpGuard.class, grants);
            response.next();
        } else {
            response.header(HeaderNames.WWW_AUTHENTICATE, "Bearer");
            refuse(request, response, Status.UNAUTHORIZED_401, "this server needs a valid token");
        }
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
