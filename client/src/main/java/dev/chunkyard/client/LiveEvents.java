package dev.chunkyard.client;

import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.claim.Leases;
import dev.chunkyard.client.internal.live.Reports;
import dev.chunkyard.client.internal.minestom.Shown;
import java.util.Collections;
import java.util.List;
import net.minestom.server.event.Event;
import net.minestom.server.instance.Chunk;

/** Makes the events of one live instance. */
record LiveEvents(LiveInstance instance, Leases leases) implements Reports.Events {
    @Override
    public Event changed(Chunk chunk, Shown shown) {
        return new RemoteChangeEvent(
                instance,
                chunk,
                Collections.unmodifiableMap(shown.blocks()),
                shown.biomes(),
                Collections.unmodifiableSet(shown.tags()));
    }

    @Override
    public Event refused(List<Conflict> conflicts) {
        return new ConflictEvent(instance, conflicts);
    }

    @Override
    public Event lost(Lease lease) {
        return new ClaimLostEvent(instance, new Claim(leases, lease));
    }

    @Override
    public Event gone() {
        return new WorldGoneEvent(instance);
    }
}
