package dev.chunkyard.client.internal.entity;

import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.chunkyard.client.internal.blockentity.ShownEntities;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.EntityType;
import org.jspecify.annotations.Nullable;

/** Makes the decoration of one chunk from its entities' tags. A tag that is wrong costs that entity alone. */
final class ChunkEntities {
    private static final Map<String, EntityType> TYPES = Stream.of(
                    EntityType.TEXT_DISPLAY,
                    EntityType.BLOCK_DISPLAY,
                    EntityType.ITEM_DISPLAY,
                    EntityType.INTERACTION,
                    EntityType.ITEM_FRAME,
                    EntityType.GLOW_ITEM_FRAME,
                    EntityType.PAINTING,
                    EntityType.ARMOR_STAND)
            .collect(toUnmodifiableMap(type -> type.key().asString(), type -> type));

    private final ChunkPos chunk;
    private final Omissions omissions;
    private final List<Decoration> unmounted = new ArrayList<>();

    ChunkEntities(ChunkPos chunk, Omissions omissions) {
        this.chunk = chunk;
        this.omissions = omissions;
    }

    /** Those that ride nothing, each with its riders. One whose vehicle is not spawned stands where it was stored. */
    List<Decoration> read(List<CompoundBinaryTag> tags) {
        for (CompoundBinaryTag tag : tags) add(tag, null);
        return unmounted;
    }

    private void add(CompoundBinaryTag tag, @Nullable Decoration vehicle) {
        Decoration made = make(tag, vehicle != null);
        if (made != null) (vehicle == null ? unmounted : vehicle.riders).add(made);
        for (BinaryTag passenger : tag.getList("Passengers")) {
            if (passenger instanceof CompoundBinaryTag compound) add(compound, made);
        }
    }

    private @Nullable Decoration make(CompoundBinaryTag stored, boolean rides) {
        String id = stored.getString("id", "an entity without an id");
        if (!(TYPES.get(id.contains(":") ? id : "minecraft:" + id) instanceof EntityType type)) {
            omissions.notSpawned(id, chunk, "it is not decoration");
            return null;
        }
        try {
            EntityTag tag =
                    new EntityTag(ShownEntities.convert(stored), part -> omissions.spawnedWithout(id, chunk, part));
            Decoration decoration = new Decoration(type, position(tag, rides));
            Looks.apply(tag, decoration);
            return decoration;
        } catch (RuntimeException e) {
            omissions.notSpawned(id, chunk, e.getMessage() == null ? e.toString() : e.getMessage());
            return null;
        }
    }

    /** A rider is put where its vehicle is, so it needs only to know where it looks. */
    private Pos position(EntityTag tag, boolean rides) {
        double[] view = tag.numbers("Rotation", 0, 0);
        double[] at = tag.numbers("Pos", 0, 0, 0);
        Pos pos = new Pos(at[0], at[1], at[2], (float) view[0], (float) view[1]);
        if (rides) return pos;
        if (tag.data().get("Pos") == null) throw new IllegalArgumentException("it has no Pos");
        if (pos.chunkX() != chunk.x() || pos.chunkZ() != chunk.z())
            throw new IllegalArgumentException("its Pos lies outside the chunk that holds it");
        return pos;
    }
}
