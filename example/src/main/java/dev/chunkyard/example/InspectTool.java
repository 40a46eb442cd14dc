package dev.chunkyard.example;

import dev.chunkyard.client.RemoteWorld;
import net.minestom.server.entity.Player;
import net.minestom.server.entity.PlayerHand;
import net.minestom.server.event.player.PlayerBlockInteractEvent;
import net.minestom.server.instance.Instance;
import net.minestom.server.item.Material;

/** Right-click a block with a stick to see who changed it. A real network would give this only to moderators. */
final class InspectTool {
    private InspectTool() {}

    static void addTo(Instance instance, RemoteWorld world) {
        instance.eventNode().addListener(PlayerBlockInteractEvent.class, event -> {
            Player player = event.getPlayer();
            if (event.getHand() != PlayerHand.MAIN
                    || !player.getItemInMainHand().material().equals(Material.STICK)) return;
            var _ = world.history().at(event.getBlockPosition()).newest(5).whenComplete((page, failure) -> {
                if (failure != null) player.sendMessage("No history: " + failure.getMessage());
                else if (page.changes().isEmpty()) player.sendMessage("Nobody has changed this block.");
                else
                    page.changes()
                            .forEach(change -> player.sendMessage("%s %s: %s -> %s"
                                    .formatted(change.time(), change.actor().name(), change.before(), change.after())));
            });
        });
    }
}
