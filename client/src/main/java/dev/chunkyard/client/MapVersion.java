package dev.chunkyard.client;

import dev.chunkyard.client.internal.entity.Decorations;
import dev.chunkyard.client.internal.template.Template;
import java.util.List;
import java.util.Optional;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/**
 * One version of a map, held on this shard: its chunks, tags, files and entities belong together, whatever is published
 * meanwhile. Nothing here waits for the server.
 */
public final class MapVersion {
    private final Template template;
    private final boolean decorated;

    MapVersion(Template template, boolean decorated) {
        this.template = template;
        this.decorated = decorated;
    }

    /** The names of the files beside the map, in order. */
    public List<String> files() {
        return List.copyOf(template.copy().files().keySet());
    }

    /** A file beside the map, such as {@code map_data.json}. */
    public Optional<byte[]> file(String name) {
        return template.copy().file(name);
    }

    /** See {@code RemoteWorld.entities()}. */
    public List<CompoundBinaryTag> entities() {
        return template.copy().allEntities();
    }

    /** See {@code RemoteWorld.withEntities()}. */
    public MapVersion withEntities() {
        return new MapVersion(template, true);
    }

    /** A registered instance of the overworld's type for one game, of which nothing is saved. */
    public InstanceContainer createThrowawayInstance() {
        return createThrowawayInstance(DimensionType.OVERWORLD);
    }

    /** As {@link #createThrowawayInstance()}, of another dimension type. */
    public InstanceContainer createThrowawayInstance(RegistryKey<DimensionType> type) {
        InstanceContainer arena = MinecraftServer.getInstanceManager().createInstanceContainer(type, template);
        if (decorated)
            Decorations.attach(arena, template.copy().world().target().toString(), template.copy()::entitiesAt);
        return arena;
    }
}
