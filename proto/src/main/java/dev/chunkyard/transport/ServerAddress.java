package dev.chunkyard.transport;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.util.List;
import java.util.stream.Stream;

/**
 * Where a server listens. Unlike gRPC's own addresses, its host may have an underscore, as the names that Compose makes
 * do.
 */
public record ServerAddress(String host, int port) {
    private static final int DEFAULT_PORT = 25590;

    public ServerAddress {
        if (!host.matches("[\\w.-]+|[\\p{XDigit}:.]+%[\\w.-]+") && !InetAddresses.isInetAddress(host))
            throw new IllegalArgumentException("the host is neither a name nor an IP address");
    }

    /**
     * Reads {@code host:port}. The port defaults to 25590.
     *
     * @throws IllegalArgumentException if the text is no address
     */
    public static ServerAddress parse(String text) {
        try {
            HostAndPort parts = HostAndPort.fromString(text.strip());
            return new ServerAddress(parts.getHost(), parts.getPortOrDefault(DEFAULT_PORT));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "A server's address is HOST:PORT, such as localhost:25590, not '" + text + "'", e);
        }
    }

    /** As {@link #parse}, for one address or several with commas between. */
    public static List<ServerAddress> parseAll(String text) {
        return Stream.of(text.split(",", -1))
                .map(ServerAddress::parse)
                .distinct()
                .toList();
    }

    /** What to give a channel's builder as its target. */
    public String target() {
        return HostResolver.target(this);
    }

    /** What to give a channel's builder in place of {@code credentials}. It trusts the same authorities. */
    public ChannelCredentials adapt(ChannelCredentials credentials) {
        return hasUnderscore() && credentials instanceof TlsChannelCredentials tls
                ? NamedHostTrust.credentials(tls, host)
                : credentials;
    }

    boolean hasUnderscore() {
        return host.contains("_");
    }

    @Override
    public String toString() {
        return HostAndPort.fromParts(host, port).toString();
    }
}
