package dev.chunkyard.transport;

import com.google.common.base.Ascii;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;
import dev.chunkyard.v1.ClaimTokens;
import dev.chunkyard.v1.NodeName;
import dev.chunkyard.v1.RestoreSnapshotRequest;
import dev.chunkyard.v1.WorldName;
import io.grpc.Metadata;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** How a call finds its group. A name has a slot, a group has a range of slots, and the call's header names the slot. */
public final class Slots {
    /** It divides evenly among 18 groups, and among twice as many eight times over. */
    public static final int COUNT = 4608;

    /** Marks the answers of a cluster's node. */
    public static final Metadata.Key<String> CLUSTER = key("chunkyard-cluster");

    /** In a request, its slot. In a refusal, the slot to send it to again: nothing has been done. */
    public static final Metadata.Key<String> SLOT = key("chunkyard-slot");

    /** In the trailers of a group's answer, the first slot after the group's. */
    public static final Metadata.Key<String> END = key("chunkyard-end-slot");

    /** In a read, says that a follower may answer it. */
    public static final Metadata.Key<String> ANY_COPY = key("chunkyard-any-copy");

    private Slots() {}

    /** A name's own slot, which it leaves only for a rename or a large clone. Stored data depends on this. */
    public static int of(String name) {
        return Math.floorMod(
                Hashing.murmur3_32_fixed()
                        .hashString(Ascii.toLowerCase(name), StandardCharsets.UTF_8)
                        .asInt(),
                COUNT);
    }

    /** The value of {@link #SLOT} or {@link #END}. Null if it is missing or malformed. */
    public static @Nullable Integer read(Metadata headers, Metadata.Key<String> key) {
        return headers.get(key) instanceof String text
                        && Ints.tryParse(text) instanceof Integer slot
                        && slot >= 0
                        && slot <= COUNT
                ? slot
                : null;
    }

    /** The name whose group takes a request, which is found along each message's first field. Empty if it has none. */
    public static String worldOf(@Nullable Object request) {
        return switch (request) {
            case WorldName world -> world.getName();
            case RestoreSnapshotRequest restore -> restore.getNewWorld();
            case ClaimTokens claims -> claims.getWorldsCount() == 0 ? "" : claims.getWorlds(0);
            case NodeName _ -> "";
            case Message message
            when message.getDescriptorForType().findFieldByNumber(1) instanceof Descriptors.FieldDescriptor first -> {
                Object value = message.getField(first);
                if (!(value instanceof String text)) yield worldOf(value);
                yield first.getName().equals("name") || first.getName().equals("world") ? text : "";
            }
            case null, default -> "";
        };
    }

    private static Metadata.Key<String> key(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }
}
