package dev.chunkyard.state;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RollbackPlan;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** The rollbacks that have begun and not ended: at most one for a world. */
public final class RollbackTable {
    private final Map<UUID, RollbackPlan> byWorld = new ConcurrentSkipListMap<>();

    public @Nullable RollbackPlan of(UUID world) {
        return byWorld.get(world);
    }

    public List<RollbackPlan> all() {
        return List.copyOf(byWorld.values());
    }

    void add(RollbackPlan plan) {
        byWorld.put(Fields.id(plan.getWorld()), plan);
    }

    void remove(UUID world) {
        byWorld.remove(world);
    }
}
