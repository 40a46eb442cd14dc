package dev.chunkyard.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.internal.minestom.MinestomInternals;
import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.client.internal.rpc.ClientMetrics;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.MicrometerMetrics;
import dev.chunkyard.client.internal.rpc.Target;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a Chunkyard server. One for each shard is enough, and it is safe to use from any thread.
 *
 * <p>Methods that talk to the server block, wait out a restart for as long as the {@linkplain Builder#patience
 * patience} allows, and throw a {@link ChunkyardException} if they fail. Call them off the tick thread.
 */
public final class Chunkyard implements AutoCloseable {
    private final Shard shard;

    private Chunkyard(Shard shard) {
        this.shard = shard;
    }

    /** Connects to {@code host:port} without TLS or a token. Nothing is sent until the first call. */
    public static Chunkyard connect(String address) {
        return builder(address).connect();
    }

    /** Starts describing a connection to {@code host:port}, or to nodes of a cluster with commas between. The port defaults to 25590. */
    public static Builder builder(String address) {
        return new Builder(address);
    }

    /**
     * Opens the overworld of a world.
     *
     * @throws RefusedException if there is no such world; the message lists those that there are
     */
    public RemoteWorld world(String name) {
        return new RemoteWorld(
                shard,
                shard.templates().describe(Target.named(name, Target.OVERWORLD)).target());
    }

    /** Opens a world, having made it empty if it was not there. */
    public RemoteWorld createWorld(String name) {
        shard.worlds().create(name, "", "");
        return new RemoteWorld(shard, find(name));
    }

    /** Opens a world, having cloned it from {@code template} if it was not there. No chunk is copied until it changes. */
    public RemoteWorld createWorld(String name, String template) {
        return cloneOf(name, template, "");
    }

    /** As {@link #createWorld(String, String)}, from a world that is open, or from the snapshot that it is {@linkplain RemoteWorld#at at}. */
    public RemoteWorld createWorld(String name, RemoteWorld template) {
        return cloneOf(name, template.name(), template.snapshot());
    }

    /** The names of the worlds that start with {@code prefix}, in order, fetched a page at a time as they are read. */
    public Stream<String> worlds(String prefix) {
        return shard.worlds().names(prefix);
    }

    /**
     * Renames a world. Whatever has it open fails from then on, and its live instances raise {@link WorldGoneEvent}.
     *
     * @throws RefusedException if it is claimed, or the new name is taken
     */
    public void renameWorld(String name, String newName) {
        shard.awaitUnregistered(name);
        shard.worlds().rename(find(name), newName);
    }

    /**
     * Deletes a world for good.
     *
     * @throws RefusedException if it is claimed
     */
    public void deleteWorld(String name) {
        shard.worlds().delete(find(name));
    }

    /**
     * Saves every {@link LiveInstance}, releases the claims, and disconnects.
     *
     * @throws ChunkyardException if edits could not be saved; every claim that can be is released all the same
     */
    @Override
    public void close() {
        shard.close();
    }

    private RemoteWorld cloneOf(String name, String template, String snapshot) {
        shard.awaitUnregistered(template);
        shard.worlds().create(name, template, snapshot);
        return new RemoteWorld(shard, find(name));
    }

    private Target find(String name) {
        return shard.worlds()
                .describe(Target.named(name, Target.OVERWORLD), false)
                .target();
    }

    /** The settings of a connection. */
    public static final class Builder {
        private final String address;
        private String shardName = Objects.requireNonNullElse(System.getenv("HOSTNAME"), "shard") + "/"
                + ProcessHandle.current().pid();
        private @Nullable Supplier<String> token;
        private TlsChannelCredentials.@Nullable Builder tls;
        private ClientMetrics metrics = ClientMetrics.NONE;
        private Duration patience = Duration.ofMinutes(5);
        private Duration lease = Duration.ofSeconds(30);
        private Duration idleChunk = Duration.ofMinutes(1);

        private @Nullable Path cache;

        private Builder(String address) {
            this.address = address;
        }

        /** How logs, claims and the status page name this shard. By default, its host and process id. */
        public Builder shardName(String name) {
            shardName = name;
            return this;
        }

        /** The access token. */
        public Builder token(String value) {
            return token(() -> value);
        }

        /** The access token, asked for at every call so that it can be replaced. */
        public Builder token(Supplier<String> supplier) {
            token = supplier;
            return this;
        }

        /** Uses TLS, trusting the authorities that the JDK trusts. */
        public Builder tls() {
            tlsSettings();
            return this;
        }

        /** Uses TLS, trusting only the certificates in a PEM file. */
        public Builder tls(Path authority) {
            try {
                tlsSettings().trustManager(authority.toFile());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return this;
        }

        /** Uses mutual TLS, with a PEM certificate chain and its PKCS #8 key. */
        public Builder clientCertificate(Path certificate, Path key) {
            try {
                tlsSettings().keyManager(certificate.toFile(), key.toFile());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return this;
        }

        /** Reports the {@code chunkyard_client_*} metrics. Only this method needs Micrometer on the class path. */
        public Builder metrics(MeterRegistry registry) {
            metrics = MicrometerMetrics.in(registry);
            return this;
        }

        /**
         * How long a call keeps trying while the server is away: five minutes by default. Until the server has answered
         * once, it is at most 15 seconds, so that a wrong address fails soon.
         */
        public Builder patience(Duration time) {
            patience = time;
            return this;
        }

        /** How long a claim outlives a shard that has crashed: from 1 second to 10 minutes, and 30 seconds by default. */
        public Builder lease(Duration time) {
            lease = time;
            return this;
        }

        /** When a {@link LiveInstance} unloads a chunk that no player has, without entities or edits: a minute by default, never if zero. */
        public Builder unloadIdleAfter(Duration time) {
            idleChunk = time;
            return this;
        }

        /**
         * Keeps the templates and read-only worlds that this shard uses in a folder, so that it starts and runs games while the
         * server is away, and fetches only what has changed. Shards may share the folder.
         */
        public Builder cache(Path folder) {
            if (Files.isRegularFile(folder))
                throw new IllegalArgumentException("The cache " + folder + " is a file, not a folder");
            cache = folder;
            return this;
        }

        /** Makes the connection. Nothing is sent until the first call. */
        public Chunkyard connect() {
            MinestomVersion.check(MinestomInternals.class);
            ChannelCredentials credentials = tls == null ? InsecureChannelCredentials.create() : tls.build();
            Link link = new Link(address, credentials, shardName, token, patience, metrics);
            return new Chunkyard(new Shard(link, lease, idleChunk, cache));
        }

        @CanIgnoreReturnValue
        private TlsChannelCredentials.Builder tlsSettings() {
            if (tls == null) tls = TlsChannelCredentials.newBuilder();
            return tls;
        }
    }
}
