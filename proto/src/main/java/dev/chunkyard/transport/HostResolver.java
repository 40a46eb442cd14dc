package dev.chunkyard.transport;

import static java.util.Objects.requireNonNull;

import com.google.common.net.UrlEscapers;
import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.ProxiedSocketAddress;
import io.grpc.Status;
import io.grpc.StatusOr;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks the JDK for a host's addresses, anew whenever the connection breaks. gRPC's own resolver refuses a name with an
 * underscore, and is found through a service file that a fat jar may lose. gRPC calls a resolver from one thread at a
 * time, and calls again after a failure.
 */
final class HostResolver extends NameResolver {
    private static final String SCHEME = "chunkyard";

    static {
        NameResolverRegistry.getDefaultRegistry().register(new Provider());
    }

    private final ServerAddress server;
    private final Args channel;
    private @Nullable Listener2 listener;
    private boolean resolving;

    private HostResolver(ServerAddress server, Args channel) {
        this.server = server;
        this.channel = channel;
    }

    static String target(ServerAddress server) {
        return SCHEME + ":///" + UrlEscapers.urlPathSegmentEscaper().escape(server.toString());
    }

    @Override
    public String getServiceAuthority() {
        return server.toString();
    }

    @Override
    public void start(Listener2 listener) {
        this.listener = listener;
        refresh();
    }

    @Override
    public void refresh() {
        if (resolving) return;
        resolving = true;
        requireNonNull(channel.getOffloadExecutor()).execute(() -> {
            ResolutionResult result =
                    ResolutionResult.newBuilder().setAddressesOrError(lookUp()).build();
            channel.getSynchronizationContext().execute(() -> {
                resolving = false;
                if (listener != null) listener.onResult2(result);
            });
        });
    }

    @Override
    public void shutdown() {
        listener = null;
    }

    private StatusOr<List<EquivalentAddressGroup>> lookUp() {
        try {
            // The JDK picks a proxy by a URI, whose host can have no underscore.
            ProxiedSocketAddress proxied = server.hasUnderscore()
                    ? null
                    : channel.getProxyDetector()
                            .proxyFor(InetSocketAddress.createUnresolved(server.host(), server.port()));
            if (proxied != null) return StatusOr.fromValue(List.of(new EquivalentAddressGroup(proxied)));
            return StatusOr.fromValue(Stream.of(InetAddress.getAllByName(server.host()))
                    .map(address -> new EquivalentAddressGroup(new InetSocketAddress(address, server.port())))
                    .toList());
        } catch (IOException | RuntimeException e) {
            return StatusOr.fromStatus(Status.UNAVAILABLE
                    .withDescription("Unable to resolve host " + server.host())
                    .withCause(e));
        }
    }

    private static final class Provider extends NameResolverProvider {
        @Override
        public @Nullable NameResolver newNameResolver(URI target, Args channel) {
            return SCHEME.equals(target.getScheme())
                    ? new HostResolver(ServerAddress.parse(target.getPath().substring(1)), channel)
                    : null;
        }

        @Override
        public String getDefaultScheme() {
            return SCHEME;
        }

        @Override
        protected boolean isAvailable() {
            return true;
        }

        /** The lowest, so that the program's other channels keep their resolver. */
        @Override
        protected int priority() {
            return 0;
        }
    }
}
