package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Box;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.minestom.server.ServerFlag;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;

/** Who has been sent a chunk. Minestom's own viewers cover a fixed radius, which is smaller. */
public final class Viewers {
    private Viewers() {}

    /** The instance, and those that share its chunks. */
    public static Stream<Instance> sharing(Instance instance) {
        return instance instanceof InstanceContainer container
                ? Stream.concat(Stream.of(instance), container.getSharedInstances().stream())
                : Stream.of(instance);
    }

    /** The chunks that each player has, or is about to be sent. A step over a border counts before it is announced. */
    public static Map<Player, Box> views(Instance instance) {
        Map<Player, Box> views = new HashMap<>();
        sharing(instance).flatMap(each -> each.getPlayers().stream()).forEach(player -> {
            Pos at = player.getPosition();
            int reach = (player.effectiveViewDistance() + 1) * 16;
            views.put(
                    player,
                    Box.between(
                            at.blockX() - reach, 0, at.blockZ() - reach, at.blockX() + reach, 0, at.blockZ() + reach));
        });
        return views;
    }

    /** Those who have a chunk without being among its viewers. */
    static List<Player> distant(Chunk chunk) {
        List<Player> players = new ArrayList<>();
        sharing(chunk.getInstance()).flatMap(each -> each.getPlayers().stream()).forEach(player -> {
            Pos at = player.getPosition();
            int distance =
                    Math.max(Math.abs(at.chunkX() - chunk.getChunkX()), Math.abs(at.chunkZ() - chunk.getChunkZ()));
            if (distance > ServerFlag.CHUNK_VIEW_DISTANCE && distance <= player.effectiveViewDistance())
                players.add(player);
        });
        return players;
    }
}
