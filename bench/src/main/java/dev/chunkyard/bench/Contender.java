package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import net.hollowcube.polar.PolarLoader;
import net.kyori.adventure.key.Key;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.anvil.AnvilLoader;

/** A way to store a world. Its worlds have names, and one that is not there starts empty. */
sealed interface Contender {
    Key OVERWORLD = Key.key("minecraft:overworld");

    /** An instance over a loader that is new. Closing it unloads it. */
    record Opened(InstanceContainer instance, Runnable release) implements AutoCloseable {
        @Override
        public void close() {
            release.run();
        }
    }

    String name();

    Opened open(String world) throws IOException;

    /** Waits for what a save leaves to be done in the background. */
    default void finish(String world) {}

    /** The file or folder of a world. */
    Path path(String world);

    record Remote(Server server, Path data) implements Contender {
        @Override
        public String name() {
            return "Chunkyard";
        }

        @Override
        public Opened open(String world) {
            Chunkyard yard = Chunkyard.connect(server.address());
            InstanceContainer instance =
                    Game.instance((Files.exists(path(world)) ? yard.world(world) : yard.createWorld(world)).loader());
            return new Opened(instance, () -> {
                Game.drop(instance);
                yard.close();
            });
        }

        @Override
        public void finish(String world) {
            server.flush(world);
        }

        @Override
        public Path path(String world) {
            return data.resolve("worlds").resolve(world);
        }
    }

    record Anvil(Path folder) implements Contender {
        @Override
        public String name() {
            return "AnvilLoader";
        }

        @Override
        public Opened open(String world) {
            InstanceContainer instance = Game.instance(new AnvilLoader(path(world), OVERWORLD));
            return new Opened(instance, () -> Game.drop(instance));
        }

        @Override
        public Path path(String world) {
            return folder.resolve(world);
        }
    }

    record Polar(Path folder) implements Contender {
        @Override
        public String name() {
            return "Polar";
        }

        @Override
        public Opened open(String world) throws IOException {
            InstanceContainer instance = Game.instance(new PolarLoader(path(world)).setParallel(true));
            return new Opened(instance, () -> {
                // It would convert every chunk that unloads.
                instance.setChunkLoader(ChunkLoader.noop());
                Game.drop(instance);
            });
        }

        @Override
        public Path path(String world) {
            return folder.resolve(world + ".polar");
        }
    }
}
