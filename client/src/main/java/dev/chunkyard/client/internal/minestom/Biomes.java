package dev.chunkyard.client.internal.minestom;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.registry.DynamicRegistry;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.biome.Biome;

/**
 * Turns biome names into this shard's ids, and back. An answer never changes, even if the biome is registered later:
 * otherwise its placeholder would look like an edit.
 */
public final class Biomes {
    private final Map<String, Integer> ids = new ConcurrentHashMap<>();

    int id(String name) {
        Integer id = ids.get(name);
        return id != null ? id : ids.computeIfAbsent(name, Biomes::lookUp);
    }

    public String name(int id) {
        return requireNonNull(
                        MinecraftServer.getBiomeRegistry().getKey(id), "a chunk holds a biome that is not registered")
                .key()
                .asString();
    }

    private static int lookUp(String name) {
        DynamicRegistry<Biome> registry = MinecraftServer.getBiomeRegistry();
        RegistryKey<Biome> key = Key.parseable(name) ? registry.getKey(Key.key(name)) : null;
        int id = key == null ? -1 : registry.getId(key);
        if (id >= 0) return id;
        Blocks.reportUnknown("biome", name, "minecraft:plains");
        return registry.getId(Biome.PLAINS);
    }
}
