package dev.chunkyard.state;

import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.Placement;
import dev.chunkyard.command.SplitGroup;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.transport.Slots;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which names a group has: those whose slots lie in its range. A name's slot is its hash, unless it was handed from one group
 * to another. Both then note its new slot, the giver first, so no two groups ever have one name.
 */
public final class PlacementTable {
    private final Map<String, NamePlace> moved = new ConcurrentHashMap<>();
    private volatile int firstSlot;
    private volatile int endSlot = Slots.COUNT;
    private volatile int family;
    private volatile ClusterNodes nodes = ClusterNodes.getDefaultInstance();

    /** Which is the group's number. */
    public int firstSlot() {
        return firstSlot;
    }

    /** The first that it lacks. Only a split changes it. */
    public int endSlot() {
        return endSlot;
    }

    public boolean isWhole() {
        return firstSlot == 0 && endSlot == Slots.COUNT;
    }

    public int family() {
        return family;
    }

    public ClusterNodes nodes() {
        return nodes;
    }

    public int movedNames() {
        return moved.size();
    }

    public boolean hasSlot(int slot) {
        return firstSlot <= slot && slot < endSlot;
    }

    public boolean has(String name) {
        return isWhole() || hasSlot(place(name).getSlot());
    }

    /** As far as this group knows. The group that has that slot may know of a later one. */
    public NamePlace place(String name) {
        return moved.get(name) instanceof NamePlace place
                ? place
                : NamePlace.newBuilder().setName(name).setSlot(Slots.of(name)).build();
    }

    void put(NamePlace place) {
        moved.merge(place.getName(), place, (old, _) -> old.getGeneration() < place.getGeneration() ? place : old);
    }

    void setNodes(ClusterNodes next) {
        if (next.getVersion() > nodes.getVersion()) nodes = next;
    }

    /** Returns the new group's. */
    Placement split(SplitGroup command) {
        if (family == 0) family = command.getFamily();
        Placement given = message()
                .setFirstSlot(command.getAt())
                .clearNodes()
                .putAllFounders(command.getFoundersMap())
                .build();
        endSlot = command.getAt();
        return given;
    }

    void writeTo(StateImage.Builder image) {
        if (!isWhole() || nodes.getVersion() > 0) image.setPlacement(message());
    }

    void restore(StateImage image) {
        if (!image.hasPlacement()) return;
        Placement stored = image.getPlacement();
        firstSlot = stored.getFirstSlot();
        endSlot = stored.getEndSlot();
        family = stored.getFamily();
        nodes = stored.getNodes();
        stored.getNamesList().forEach(this::put);
    }

    private Placement.Builder message() {
        return Placement.newBuilder()
                .setFirstSlot(firstSlot)
                .setEndSlot(endSlot)
                .setFamily(family)
                .setNodes(nodes)
                .addAllNames(new TreeMap<>(moved).values());
    }
}
