package dev.chunkyard.testing;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives an {@link EmbeddedServer} to each parameter of that type or of {@link TestServer}, under JUnit 5 or 6.
 *
 * <p>Each test has an empty server of its own, which its {@code @BeforeEach} and {@code @AfterEach} methods get too. If
 * a {@code @BeforeAll} method or the constructor asks for one, the whole class shares that.
 *
 * {@snippet :
 * @ExtendWith(ChunkyardExtension.class)
 * class ArenaTest {
 *     @Test
 *     void opens(TestServer server) {
 *         MinecraftServer.init();
 *         server.importWorld("arena", Path.of("maps/arena.polar"));
 *         Instance arena = server.connect().world("arena").createThrowawayInstance();
 *     }
 * }
 * }
 */
public final class ChunkyardExtension implements ParameterResolver, AfterEachCallback, AfterAllCallback {
    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(ChunkyardExtension.class);
    private static final String KEY = "server";

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == TestServer.class || type == EmbeddedServer.class;
    }

    // A store finds what its parents hold, and removes only its own.
    @Override
    public EmbeddedServer resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return context.getStore(NAMESPACE).getOrComputeIfAbsent(KEY, _ -> EmbeddedServer.start(), EmbeddedServer.class);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        stop(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        stop(context);
    }

    /** A store closes its values itself only since JUnit 5.13. */
    private static void stop(ExtensionContext context) {
        if (context.getStore(NAMESPACE).remove(KEY) instanceof EmbeddedServer server) server.close();
    }
}
