package dev.chunkyard.command;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.format.Box;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Turns the server's values into fields of a command, and back. */
public final class Fields {
    private Fields() {}

    public static Uuid of(UUID id) {
        return Uuid.newBuilder()
                .setHigh(id.getMostSignificantBits())
                .setLow(id.getLeastSignificantBits())
                .build();
    }

    public static UUID id(Uuid id) {
        return new UUID(id.getHigh(), id.getLow());
    }

    public static Bounds of(Box box) {
        return Bounds.newBuilder()
                .setMinX(box.minX())
                .setMinY(box.minY())
                .setMinZ(box.minZ())
                .setMaxX(box.maxX())
                .setMaxY(box.maxY())
                .setMaxZ(box.maxZ())
                .build();
    }

    public static Box box(Bounds box) {
        return new Box(box.getMinX(), box.getMinY(), box.getMinZ(), box.getMaxX(), box.getMaxY(), box.getMaxZ());
    }

    /** Without a copy: none of our arrays changes once it is made. */
    public static ByteString of(byte[] bytes) {
        return UnsafeByteOperations.unsafeWrap(bytes);
    }

    public static SnapshotKey snapshot(UUID world, String name) {
        return SnapshotKey.newBuilder().setWorld(of(world)).setName(name).build();
    }

    public static List<Box> areas(RollbackPlan plan) {
        return Stream.concat(Stream.of(plan.getArea()), plan.getMoreAreasList().stream())
                .map(Fields::box)
                .toList();
    }

    /** Where a rollback refuses the edits that were made before its end. Undoing one actor refuses none. */
    public static List<Box> fenced(RollbackPlan plan) {
        return plan.getChanges().hasActor() ? List.of() : areas(plan);
    }

    /** The snapshot that undoes a rollback. */
    public static SnapshotKey undo(RollbackPlan plan) {
        return snapshot(id(plan.getWorld()), plan.getUndo());
    }
}
