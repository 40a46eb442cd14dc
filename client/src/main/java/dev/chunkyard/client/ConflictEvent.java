package dev.chunkyard.client;

import java.util.List;
import net.minestom.server.event.trait.InstanceEvent;
import net.minestom.server.instance.Instance;

/** Edits of this shard were refused, and it shows the stored values now. Raised on the instance's tick while it has one. */
public record ConflictEvent(LiveInstance instance, List<Conflict> conflicts) implements InstanceEvent {
    @Override
    public Instance getInstance() {
        return instance;
    }
}
