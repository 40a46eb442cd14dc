package dev.chunkyard.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.client.Chunkyard;
import java.util.ArrayList;
import java.util.List;
import net.minestom.server.MinecraftServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ChunkyardExtension.class)
class ChunkyardExtensionTest {
    private static final List<Chunkyard> CONNECTIONS = new ArrayList<>();

    @BeforeAll
    static void initMinestom() {
        MinecraftServer.init();
    }

    @AfterAll
    static void allWasClosed() {
        for (Chunkyard yard : CONNECTIONS)
            assertThatThrownBy(() -> yard.createWorld("late")).hasMessageContaining("closed");
    }

    private static Chunkyard connect(TestServer server) {
        CONNECTIONS.add(server.connect());
        return CONNECTIONS.getLast();
    }

    @Nested
    class AskedForByATest {
        @BeforeEach
        void prepare(EmbeddedServer server) {
            connect(server).createWorld("prepared");
        }

        @RepeatedTest(2)
        void theServerIsItsOwn(TestServer server) {
            Chunkyard yard = connect(server);
            assertThat(yard.worlds("")).containsExactly("prepared");
            yard.createWorld("litter");
        }
    }

    @Nested
    class AskedForBeforeAll {
        @BeforeAll
        static void prepare(TestServer server) {
            connect(server).createWorld("prepared");
        }

        @RepeatedTest(2)
        void theServerIsShared(TestServer server, RepetitionInfo repetition) {
            Chunkyard yard = connect(server);
            assertThat(yard.worlds("")).hasSize(repetition.getCurrentRepetition());
            yard.createWorld("test-" + repetition.getCurrentRepetition());
        }
    }
}
