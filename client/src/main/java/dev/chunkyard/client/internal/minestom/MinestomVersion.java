package dev.chunkyard.client.internal.minestom;

import com.google.common.base.Throwables;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.List;
import net.minestom.server.Git;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockEntityType;
import org.jspecify.annotations.Nullable;

/** The Minestom that this shard runs, which need not be the one that the client was compiled with. */
public final class MinestomVersion {
    /** Releases are named by their date, and so sort as text. */
    private static final String OLDEST = "2026.07.01";

    private static volatile boolean linked;

    private MinestomVersion() {}

    /**
     * Refuses a Minestom that is older than any tested one, or lacks anything that the client uses.
     *
     * @param reflective a class that looks up Minestom's members when it is initialized
     * @throws IllegalStateException naming the release and what is wrong with it
     */
    public static void check(Class<?> reflective) {
        String release = release();
        if (release.matches("\\d{4}\\.\\d\\d\\.\\d\\d.*") && release.compareTo(OLDEST) < 0)
            throw unusable("it is too old", null);
        if (!linked) {
            List<String> missing = Linkage.missing();
            if (!missing.isEmpty()) throw unusable("it lacks " + String.join(", ", missing), null);
            linked = true;
        }
        initialize(Members.class);
        initialize(reflective);
    }

    /** The game's DataVersion. Naming Minestom's constant would have javac copy the value of our own build. */
    public static int dataVersion() {
        return Members.DATA_VERSION;
    }

    /** The kind of block entity that the game gives a block, if any. */
    public static @Nullable BlockEntityType blockEntityType(Block block) {
        try {
            return (BlockEntityType) Members.BLOCK_ENTITY_TYPE.invokeExact(block);
        } catch (Throwable e) {
            Throwables.throwIfUnchecked(e);
            throw new IllegalStateException(e);
        }
    }

    private static void initialize(Class<?> type) {
        try {
            Class.forName(type.getName(), true, type.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            throw unusable("it has changed (" + Throwables.getRootCause(e) + ")", e);
        }
    }

    private static IllegalStateException unusable(String reason, @Nullable Throwable cause) {
        return new IllegalStateException(
                "This Chunkyard client cannot run on Minestom " + release() + ": " + reason + ". Use Minestom " + OLDEST
                        + " or later, and a client that is no older than it.",
                cause);
    }

    private static String release() {
        try {
            return Git.version();
        } catch (LinkageError _) {
            return "of an unknown version";
        }
    }

    /** Apart, so that {@link #check} can explain a failure to find them. */
    private static final class Members {
        static final int DATA_VERSION;
        static final MethodHandle BLOCK_ENTITY_TYPE;

        static {
            try {
                DATA_VERSION = (int) MethodHandles.publicLookup()
                        .findStaticVarHandle(MinecraftServer.class, "DATA_VERSION", int.class)
                        .get();
                BLOCK_ENTITY_TYPE = findBlockEntityType();
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }

        private Members() {}

        /** Before 2026.07.22 only {@code Block.registry()} has it, and that is deprecated for removal. */
        private static MethodHandle findBlockEntityType() throws ReflectiveOperationException {
            MethodHandles.Lookup lookup = MethodHandles.publicLookup();
            MethodType getter = MethodType.methodType(BlockEntityType.class);
            try {
                return lookup.findVirtual(Block.class, "blockEntityType", getter);
            } catch (NoSuchMethodException _) {
                Method registry = Block.class.getMethod("registry");
                return MethodHandles.filterReturnValue(
                        lookup.unreflect(registry),
                        lookup.findVirtual(registry.getReturnType(), "blockEntityType", getter));
            }
        }
    }
}
