package dev.chunkyard.client;

import net.minestom.server.event.trait.InstanceEvent;
import net.minestom.server.instance.Instance;

/** A claim on this instance's world expired or was revoked. Its chunks are read-only until it is closed. */
public record ClaimLostEvent(LiveInstance instance, Claim claim) implements InstanceEvent {
    @Override
    public Instance getInstance() {
        return instance;
    }
}
