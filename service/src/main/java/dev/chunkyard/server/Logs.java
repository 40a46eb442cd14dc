package dev.chunkyard.server;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.Layout;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import com.google.gson.JsonObject;
import java.nio.charset.StandardCharsets;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Sends the process's log to standard error. Libraries stay at warnings: at debug level they print request headers. */
public final class Logs {
    private Logs() {}

    /** For the commands that talk to a server, whose failures are reported as one line. */
    public static void quiet() {
        install(text(), Level.WARN, Level.ERROR);
    }

    public static void configure(ServerConfig config) {
        boolean json = config.get(Keys.LOG_FORMAT).orElse("text").equals("json");
        Level level = Level.toLevel(config.get(Keys.LOG_LEVEL).orElse("info"));
        install(json ? new JsonLayout() : text(), level, level.isGreaterOrEqual(Level.WARN) ? level : Level.WARN);
    }

    private static void install(Layout<ILoggingEvent> layout, Level ours, Level libraries) {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        layout.setContext(context);
        layout.start();
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setContext(context);
        encoder.setCharset(StandardCharsets.UTF_8);
        encoder.setLayout(layout);
        encoder.start();
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setContext(context);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.start();
        Logger root = context.getLogger(org.slf4j.Logger.ROOT_LOGGER_NAME);
        root.addAppender(console);
        root.setLevel(libraries);
        context.getLogger("dev.chunkyard").setLevel(ours);
        // It warns with a stack trace for each call that is open when a client's connection drops.
        context.getLogger("io.grpc.netty.shaded.io.grpc.netty.NettyServerHandler")
                .setLevel(Level.ERROR);
        // It warns several times a second while a peer is away. Nodes report what matters themselves.
        context.getLogger("org.apache.ratis").setLevel(ours == Level.DEBUG ? Level.INFO : Level.OFF);

        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, failure) -> root.error("Thread {} failed", thread.getName(), failure));
    }

    private static Layout<ILoggingEvent> text() {
        PatternLayout layout = new PatternLayout();
        layout.setPattern("%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %msg%n%ex");
        return layout;
    }

    private static final class JsonLayout extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            JsonObject line = new JsonObject();
            line.addProperty("time", event.getInstant().toString());
            line.addProperty("level", event.getLevel().toString());
            line.addProperty("logger", event.getLoggerName());
            line.addProperty("message", event.getFormattedMessage());
            if (event.getThrowableProxy() != null)
                line.addProperty("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
            return line + "\n";
        }
    }
}
