package dev.chunkyard.client;

import net.minestom.server.event.trait.InstanceEvent;
import net.minestom.server.instance.Instance;

/**
 * This instance's world was deleted, renamed or replaced, so its chunks are read-only. Move the players out, and unregister
 * it. If the very same world gets its name back, the instance carries on.
 */
public record WorldGoneEvent(LiveInstance instance) implements InstanceEvent {
    @Override
    public Instance getInstance() {
        return instance;
    }
}
