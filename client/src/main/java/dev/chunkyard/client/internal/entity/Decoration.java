package dev.chunkyard.client.internal.entity;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.coordinate.Vec;
import net.minestom.server.entity.Entity;
import net.minestom.server.entity.EntityType;
import net.minestom.server.entity.EquipmentSlot;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Instance;
import net.minestom.server.item.ItemStack;
import net.minestom.server.network.packet.server.play.EntityEquipmentPacket;
import net.minestom.server.network.packet.server.play.SpawnEntityPacket;
import org.jspecify.annotations.Nullable;

/** An entity of a map. It stays where it is, and comes and goes with its chunk. */
public final class Decoration extends Entity {
    final Map<EquipmentSlot, ItemStack> equipment = new EnumMap<>(EquipmentSlot.class);
    final List<Decoration> riders = new ArrayList<>();
    private final Pos stored;

    /** From a hanging entity to the middle of the block that it hangs in, which may lie in another chunk. */
    private @Nullable Vec toBlock;

    Decoration(EntityType type, Pos stored) {
        super(type);
        this.stored = stored;
        hasPhysics = false;
        setNoGravity(true);
        setAutoViewable(false);
    }

    void hangIn(int x, int y, int z) {
        toBlock = new Vec(x + 0.5 - stored.x(), y + 0.5 - stored.y(), z + 0.5 - stored.z());
    }

    /** Players see it only once its riders are seated. Its chunk must be loaded. */
    void spawnIn(Instance instance) {
        if (!place(instance, stored)) return;
        turn();
        show();
    }

    void removeWithRiders() {
        riders.forEach(Decoration::removeWithRiders);
        if (getInstance() != null) remove();
    }

    /** False if a listener has cancelled it, or removed it at once. */
    private boolean place(Instance instance, Pos at) {
        var _ = setInstance(instance, at);
        if (getInstance() == null) return false;
        for (Decoration rider : riders) {
            if (rider.place(instance, at)) addPassenger(rider);
        }
        return true;
    }

    /** Minestom turns a passenger the way of its vehicle. */
    private void turn() {
        if (getVehicle() != null) setView(stored.yaw(), stored.pitch());
        riders.forEach(Decoration::turn);
    }

    private void show() {
        if (getInstance() != null) setAutoViewable(true);
        riders.forEach(Decoration::show);
    }

    /** Runs the game's tasks alone. Minestom's tick would also send the position again, which moves a painting. */
    @Override
    public void tick(long time) {
        scheduler().processTick();
        scheduler().processTickEnd();
    }

    /** The game's client places a passenger by itself. */
    @Override
    protected void synchronizePosition() {
        if (getVehicle() == null) super.synchronizePosition();
    }

    @Override
    public void updateNewViewer(Player player) {
        super.updateNewViewer(player);
        if (!equipment.isEmpty()) player.sendPacket(new EntityEquipmentPacket(getEntityId(), equipment));
    }

    /** The game's client is told the block of a hanging entity, and works out the position from that. */
    @Override
    protected SpawnEntityPacket getSpawnPacket() {
        SpawnEntityPacket packet = super.getSpawnPacket();
        if (toBlock == null) return packet;
        Pos middle = packet.position().add(toBlock);
        Pos block = new Pos(middle.blockX(), middle.blockY(), middle.blockZ(), middle.yaw(), middle.pitch());
        return new SpawnEntityPacket(
                packet.entityId(), packet.uuid(), packet.type(), block, packet.headRot(), packet.data(), Vec.ZERO);
    }
}
