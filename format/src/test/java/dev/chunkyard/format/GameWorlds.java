package dev.chunkyard.format;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Chunks that the game wrote. The testkit builds on this module, so its reader cannot be used here. */
final class GameWorlds {
    private GameWorlds() {}

    /** The finished chunks of a world in {@code CHUNKYARD_TEST_WORLDS}. Skips the test if it is not there. */
    static Map<ChunkPos, Decoded.Finished> finished(String name) throws IOException {
        Path world = Path.of(System.getenv().getOrDefault("CHUNKYARD_TEST_WORLDS", ""), name);
        assumeTrue(Files.isDirectory(world), "needs CHUNKYARD_TEST_WORLDS");
        Path modern = world.resolve("dimensions/minecraft/overworld/region");
        Map<ChunkPos, Decoded.Finished> chunks = new TreeMap<>();
        try (Stream<Path> files = Files.list(Files.isDirectory(modern) ? modern : world.resolve("region"))) {
            for (Path file : files.toList()) {
                ByteBuffer region = ByteBuffer.wrap(Files.readAllBytes(file));
                for (int slot = 0; slot < 1024 && region.hasRemaining(); slot++) {
                    int at = (region.getInt(slot * 4) >>> 8) * 4096;
                    if (at == 0) continue;
                    var payload = new Payload(
                            Compression.byId(region.get(at + 4)),
                            Arrays.copyOfRange(region.array(), at + 5, at + 4 + region.getInt(at)));
                    ChunkPos pos = ChunkStamp.of(payload).pos();
                    if (ChunkDecoder.decode(payload, pos, hasSky(name)) instanceof Decoded.Finished)
                        chunks.put(pos, ChunkDecoder.finished(payload, pos, hasSky(name)));
                }
            }
        }
        return chunks;
    }

    static boolean hasSky(String name) {
        return !name.startsWith("nether");
    }
}
