package dev.chunkyard.cli;

import dev.chunkyard.v1.WorldName;
import io.grpc.InsecureChannelCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator;
import io.helidon.http.PathMatchers;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.sqlite.SQLiteJDBCLoader;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Starts a library on another core before it is needed. Nothing waits for that, or depends on it. */
final class WarmUp {
    private WarmUp() {}

    static void parser() {
        beside(() -> new CommandLine(CommandSpec.create().mixinStandardHelpOptions(true)).parseArgs());
    }

    /** Only once the log is set up, since these write to it. It connects to nothing. */
    static void calls() {
        beside(() -> {
            var _ = UUID.randomUUID();
            var _ = NettyChannelBuilder.forTarget("localhost", InsecureChannelCredentials.create());
            var _ = ByteBufAllocator.DEFAULT.buffer().release();
            return WorldName.getDescriptor();
        });
    }

    /** The first path has Helidon look through every jar for its services. */
    static void server() {
        beside(() -> {
            var _ = PathMatchers.create("/");
            return SQLiteJDBCLoader.initialize();
        });
    }

    private static void beside(Callable<?> work) {
        Thread.ofPlatform().daemon().name("chunkyard-warm-up").start(() -> {
            try {
                var _ = work.call();
            } catch (Exception _) {
                // Whoever needs the library meets this again, and can say what it means.
            }
        });
    }
}
