package dev.chunkyard.testing;

import com.google.common.net.HostAndPort;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.access.Token;
import dev.chunkyard.access.TokensFile;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.server.ServerConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.DockerImageName;

/**
 * The server's image, with a random admin token and without TLS. It needs {@code org.testcontainers:testcontainers} on
 * the class path. Settings are variables, as in {@code withEnv("CHUNKYARD_CACHE_SIZE", "64MiB")}.
 */
public class ChunkyardContainer extends GenericContainer<ChunkyardContainer> implements TestServer {
    private static final int HTTP_PORT = 25591;
    private static final String TOKENS_FILE = "/secrets/server/tokens.yaml";

    private final String token = Token.newSecret();
    private final Cleanup cleanup = new Cleanup();

    /** Takes the name of an image with its tag. */
    @SuppressWarnings("this-escape") // Testcontainers has no other place for defaults that a caller may override.
    public ChunkyardContainer(String image) {
        super(DockerImageName.parse(image));
        addExposedPorts(ServerConfig.DEFAULT_PORT, HTTP_PORT);
        addEnv("CHUNKYARD_TOKENS_FILE", TOKENS_FILE);
        addEnv("CHUNKYARD_ALLOW_PLAINTEXT", "true");
        setWaitStrategy(Wait.forHttp("/health/ready").forPort(HTTP_PORT));
    }

    @Override
    protected void configure() {
        String entry = "  - {name: test, sha256: '" + Token.hash(token) + "', admin: ['*']}\n";
        withCopyToContainer(Transferable.of(TokensFile.EMPTY + entry), TOKENS_FILE);
    }

    /** The token, for a connection of your own or the status page. */
    public String token() {
        return token;
    }

    /** Where the status page and {@code /metrics} are. */
    public String httpUrl() {
        return "http://" + HostAndPort.fromParts(getHost(), getMappedPort(HTTP_PORT));
    }

    @Override
    public String address() {
        return HostAndPort.fromParts(getHost(), getMappedPort(ServerConfig.DEFAULT_PORT))
                .toString();
    }

    @Override
    public Chunkyard connect() {
        Chunkyard yard = Chunkyard.builder(address()).token(token).connect();
        cleanup.add(yard::close);
        return yard;
    }

    /** {@inheritDoc} The command runs in this JVM, so its paths are this machine's. */
    @Override
    @CanIgnoreReturnValue
    public String run(String... arguments) {
        try {
            Path file = Files.createTempFile("chunkyard", ".token");
            try {
                return Commands.run(address(), Files.writeString(file, token), arguments);
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void stop() {
        try {
            cleanup.run();
        } finally {
            super.stop();
        }
    }
}
