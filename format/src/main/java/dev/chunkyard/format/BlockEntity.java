package dev.chunkyard.format;

import java.util.Objects;
import java.util.Set;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.jspecify.annotations.Nullable;

/** What a block carries beside its state: a handler's key (the game's {@code id}), and NBT. */
public final class BlockEntity {
    /** The keys that place a block entity in its chunk, and so cannot be part of its data. */
    public static final Set<String> RESERVED_KEYS = Set.of("id", "x", "y", "z", "keepPacked");

    /** Put before a reserved key that is part of a block's own NBT. */
    private static final String ESCAPE = "chunkyard:";

    private final @Nullable String handler;
    private final Nbt data;
    /** The reserved members as they were stored, or null for an entity that an edit made. */
    private final byte @Nullable [] storedPlacing;

    BlockEntity(@Nullable String handler, Nbt data, byte @Nullable [] storedPlacing) {
        this.handler = handler;
        this.data = data;
        this.storedPlacing = storedPlacing;
    }

    public static BlockEntity of(@Nullable String handler, CompoundBinaryTag data) {
        return of(handler, Nbt.of(data));
    }

    /** From a block's own NBT, which may have any key. {@link #blockNbt} gives it back. */
    public static BlockEntity ofBlock(@Nullable String handler, CompoundBinaryTag nbt) {
        for (String key : RESERVED_KEYS) nbt = rename(nbt, key, ESCAPE + key);
        return of(handler, nbt);
    }

    static BlockEntity of(@Nullable String handler, Nbt data) {
        NbtReader in = data.reader();
        for (int type; (type = in.u8()) != NbtType.END; in.skip(type)) {
            String key = in.utf();
            if (RESERVED_KEYS.contains(key))
                throw new FormatException("the block entity key '" + key + "' is reserved");
        }
        return new BlockEntity(handler, data, null);
    }

    public @Nullable String handler() {
        return handler;
    }

    /** A compound. */
    public Nbt data() {
        return data;
    }

    /** The data as the block's own NBT. */
    public CompoundBinaryTag blockNbt() {
        var nbt = (CompoundBinaryTag) data.parse();
        for (String key : RESERVED_KEYS) nbt = rename(nbt, ESCAPE + key, key);
        return nbt;
    }

    private static CompoundBinaryTag rename(CompoundBinaryTag nbt, String from, String to) {
        return nbt.get(from) instanceof BinaryTag value ? nbt.remove(from).put(to, value) : nbt;
    }

    byte @Nullable [] storedPlacing() {
        return storedPlacing;
    }

    /** At least as many bytes as it takes in a chunk's NBT. */
    int storedBytes() {
        return data.bytes()
                + (storedPlacing != null ? storedPlacing.length : handler == null ? 100 : 50 + 3 * handler.length());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BlockEntity that && Objects.equals(handler, that.handler) && data.equals(that.data);
    }

    @Override
    public int hashCode() {
        return Objects.hash(handler, data);
    }

    @Override
    public String toString() {
        return (handler == null ? "" : handler + " ") + data;
    }
}
