package dev.chunkyard.cli;

import com.google.common.base.Throwables;
import com.google.common.collect.ImmutableList;
import dev.chunkyard.access.Pem;
import dev.chunkyard.config.SmallFile;
import dev.chunkyard.format.Limits;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.WorldName;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import io.grpc.stub.MetadataUtils;
import io.grpc.util.AdvancedTlsX509KeyManager;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how to reach a server. {@link Main} closes the channel when the command ends. */
final class Connection {
    private static final int LAST = 1000;
    private static final int MOST_THREADS = 8;
    private static final Duration ELECTION = Duration.ofSeconds(10);

    @Option(
            names = "--server",
            order = LAST,
            paramLabel = "HOST:PORT",
            defaultValue = "${env:CHUNKYARD_SERVER}",
            description =
                    "The server, or nodes of a cluster with commas between (default: CHUNKYARD_SERVER, or localhost:25590).")
    private @Nullable String server;

    @Option(
            names = "--token-file",
            order = LAST + 1,
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_TOKEN_FILE}",
            description =
                    "A file that holds the token (default: CHUNKYARD_TOKEN_FILE, or the token in CHUNKYARD_TOKEN).")
    private @Nullable String tokenFile;

    @Option(
            names = "--tls",
            order = LAST + 2,
            defaultValue = "${env:CHUNKYARD_TLS:-false}",
            description = "Use TLS, trusting the system's authorities (default: CHUNKYARD_TLS).")
    private boolean tls;

    @Option(
            names = "--ca-file",
            order = LAST + 3,
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_CA_FILE}",
            description = "Use TLS, trusting these authorities (default: CHUNKYARD_CA_FILE).")
    private @Nullable String caFile;

    @Option(
            names = "--cert-file",
            order = LAST + 4,
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_CERT_FILE}",
            description = "A client certificate, for mutual TLS (default: CHUNKYARD_CERT_FILE).")
    private @Nullable String certFile;

    @Option(
            names = "--key-file",
            order = LAST + 5,
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_KEY_FILE}",
            description = "Its private key (default: CHUNKYARD_KEY_FILE).")
    private @Nullable String keyFile;

    private final List<LeaderChannel> opened = new CopyOnWriteArrayList<>();
    private @Nullable EventLoopGroup threads;
    private @Nullable LeaderChannel channel;

    static WorldName world(String name) {
        return WorldName.newBuilder().setName(name).build();
    }

    /** An empty {@code dimension} is the overworld. */
    static DimensionName dimension(String world, String dimension) {
        return DimensionName.newBuilder()
                .setWorld(world(world))
                .setDimension(dimension)
                .build();
    }

    /** The command's one channel, opened on first use. */
    synchronized LeaderChannel channel() {
        if (channel == null) channel = open("chunkyard command");
        return channel;
    }

    /** What a call gives for one world, or with an empty name for those of every group. */
    <T> List<T> collect(String world, Function<Channel, Iterator<T>> call) {
        if (!world.isEmpty()) return ImmutableList.copyOf(call.apply(channel()));
        return channel().atEachGroup(group -> ImmutableList.copyOf(call.apply(group))).stream()
                .flatMap(List::stream)
                .toList();
    }

    /** As {@link #channel}, without waiting for a cluster to have a leader. */
    synchronized Channel anyNode() {
        if (channel == null) channel = connect("chunkyard command").awaitNode(ELECTION);
        return channel;
    }

    /** A further channel, which the server takes for a shard of that name. The caller shuts it down. */
    LeaderChannel open(String shard) {
        return connect(shard).awaitLeader(ELECTION);
    }

    private LeaderChannel connect(String shard) {
        List<ServerAddress> addresses = addresses();
        Metadata headers = new Metadata();
        headers.put(header("chunkyard-connection"), UUID.randomUUID().toString());
        headers.put(
                Metadata.Key.of("chunkyard-shard-bin", Metadata.BINARY_BYTE_MARSHALLER),
                shard.getBytes(StandardCharsets.UTF_8));
        if (token() instanceof String token) headers.put(header("authorization"), "Bearer " + token);
        try {
            ChannelCredentials credentials = credentials();
            EventLoopGroup threads = threads();
            LeaderChannel fresh = new LeaderChannel(
                    addresses,
                    address -> NettyChannelBuilder.forTarget(address.target(), address.adapt(credentials))
                            .eventLoopGroup(threads)
                            .channelType(NioSocketChannel.class)
                            .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                            .keepAliveTime(20, TimeUnit.SECONDS)
                            .intercept(MetadataUtils.newAttachHeadersInterceptor(headers), new Explainer(address))
                            .build());
            opened.add(fresh);
            return fresh;
        } catch (IOException | IllegalArgumentException e) {
            throw new Failure(
                    Exit.USAGE, "cannot connect to " + addresses.getFirst() + " with these options: " + e.getMessage());
        }
    }

    synchronized void close() {
        if (threads == null) return;
        opened.forEach(LeaderChannel::shutdownNow);
        try {
            for (LeaderChannel each : opened) {
                if (!each.awaitTermination(1, TimeUnit.SECONDS)) return;
            }
            var _ = threads.shutdownGracefully(0, 0, TimeUnit.SECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** Not gRPC's shared ones, which outlive their channels: a JVM that is ending waits 300 ms for a thread that polls. */
    private synchronized EventLoopGroup threads() {
        if (threads == null)
            threads = new MultiThreadIoEventLoopGroup(
                    Math.min(Runtime.getRuntime().availableProcessors(), MOST_THREADS),
                    new DefaultThreadFactory("chunkyard-calls", true),
                    NioIoHandler.newFactory());
        return threads;
    }

    private List<ServerAddress> addresses() {
        String text = server == null || server.isBlank() ? "localhost" : server.strip();
        try {
            return ServerAddress.parseAll(text);
        } catch (IllegalArgumentException _) {
            throw new Failure(Exit.USAGE, "--server takes HOST:PORT, such as localhost:25590, not '" + text + "'");
        }
    }

    private @Nullable String token() {
        Path file = path(tokenFile);
        String text = file == null
                ? System.getenv("CHUNKYARD_TOKEN")
                : new String(SmallFile.read(file), StandardCharsets.UTF_8);
        if (text == null || (file == null && text.isBlank())) return null;
        String token = text.replace("\uFEFF", "").strip();
        if (token.matches("[!-~]+")) return token;
        throw new Failure(
                Exit.USAGE,
                (file == null ? "CHUNKYARD_TOKEN" : file) + " must hold one token in UTF-8, and nothing else");
    }

    private ChannelCredentials credentials() throws IOException {
        Path authorities = path(caFile);
        Path certificate = path(certFile);
        Path key = path(keyFile);
        if ((certificate == null) != (key == null))
            throw new Failure(Exit.USAGE, "--cert-file and --key-file go together");
        if (!tls && authorities == null && certificate == null) return InsecureChannelCredentials.create();
        TlsChannelCredentials.Builder builder = TlsChannelCredentials.newBuilder();
        if (authorities != null) {
            byte[] pem = SmallFile.read(authorities);
            // gRPC would take a file without a certificate, and then trust nobody.
            var _ = Pem.certificates(authorities, pem);
            builder.trustManager(new ByteArrayInputStream(pem));
        }
        if (certificate != null && key != null) {
            X509Certificate[] chain = Pem.certificates(certificate, SmallFile.read(certificate));
            AdvancedTlsX509KeyManager identity = new AdvancedTlsX509KeyManager();
            identity.updateIdentityCredentials(chain, Pem.key(key, SmallFile.read(key), chain[0]));
            builder.keyManager(identity);
        }
        return builder.build();
    }

    /** An empty variable counts as unset. */
    private static @Nullable Path path(@Nullable String text) {
        return text == null || text.isEmpty() ? null : Path.of(text);
    }

    private static Metadata.Key<String> header(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }

    /** Puts the transport's failures, which gRPC calls "io exception", into words. */
    private record Explainer(ServerAddress address) implements ClientInterceptor {
        @Override
        public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
            return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
                @Override
                public void start(Listener<A> listener, Metadata headers) {
                    super.start(
                            new SimpleForwardingClientCallListener<>(listener) {
                                @Override
                                public void onClose(Status status, Metadata trailers) {
                                    super.onClose(explain(status), trailers);
                                }
                            },
                            headers);
                }
            };
        }

        private Status explain(Status status) {
            if (status.getCode() == Status.Code.UNAUTHENTICATED)
                return status.withDescription(status.getDescription() + "; see --token-file");
            Throwable cause = status.getCause();
            boolean transport =
                    cause != null || String.valueOf(status.getDescription()).startsWith("Network closed");
            if (!transport || status.getCode() == Status.Code.CANCELLED) return status;
            String reason = "the connection closed. Is the server running, on this port, with the same TLS settings?";
            for (Throwable link : cause == null ? List.<Throwable>of() : Throwables.getCausalChain(cause)) {
                if (link instanceof UnknownHostException) reason = "no such host";
                else if (link instanceof ConnectException) reason = "nothing answers. Is `chunkyard serve` running?";
                else if (link instanceof CertificateException)
                    reason = "its certificate is not trusted ("
                            + Throwables.getRootCause(link).getMessage() + "). Check --ca-file and the host name";
            }
            return Status.UNAVAILABLE.withDescription("cannot reach the server at " + address + ": " + reason);
        }
    }
}
