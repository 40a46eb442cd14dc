package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Chunkyard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import net.hollowcube.polar.PolarLoader;
import net.hollowcube.polar.PolarWorld;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.anvil.AnvilLoader;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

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

    record Remote(Server server, Chunkyard yard, Path data, RegistryKey<DimensionType> type) implements Contender {
        @Override
        public String name() {
            return "Chunkyard";
        }

        @Override
        public Opened open(String world) {
            InstanceContainer instance = Game.instance(
                    (Files.exists(path(world)) ? yard.world(world) : yard.createWorld(world)).loader(), type);
            return new Opened(instance, () -> Game.drop(instance));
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

    record Anvil(Path folder, RegistryKey<DimensionType> type) implements Contender {
        @Override
        public String name() {
            return "AnvilLoader";
        }

        @Override
        public Opened open(String world) {
            InstanceContainer instance = Game.instance(new AnvilLoader(path(world), OVERWORLD), type);
            return new Opened(instance, () -> Game.drop(instance));
        }

        @Override
        public Path path(String world) {
            return folder.resolve(world);
        }
    }

    record Polar(Path folder, RegistryKey<DimensionType> type) implements Contender {
        @Override
        public String name() {
            return "Polar";
        }

        @Override
        public Opened open(String world) throws IOException {
            if (Files.exists(path(world))) return open(new PolarLoader(path(world)), type);
            DimensionType height =
                    requireNonNull(MinecraftServer.getDimensionTypeRegistry().get(type));
            return open(new PolarLoader(path(world), new PolarWorld(height)), type);
        }

        static Opened open(PolarLoader loader, RegistryKey<DimensionType> type) {
            InstanceContainer instance = Game.instance(loader.setParallel(true), type);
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
