package dev.chunkyard.format;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which chunk some bytes claim to be, and how recent. Of two copies of a chunk, the greater is the later.
 *
 * @param lastUpdate the game's tick at its last save, which we leave as it is
 * @param version ours, which the game drops
 */
public record ChunkStamp(ChunkPos pos, long lastUpdate, long version) {
    public static final Comparator<ChunkStamp> BY_AGE =
            Comparator.comparingLong(ChunkStamp::lastUpdate).thenComparingLong(ChunkStamp::version);

    /** The stamp of a chunk of any version, finished or not, or null if the bytes have none. */
    public static @Nullable ChunkStamp of(Payload payload) {
        Map<String, Long> numbers = new HashMap<>();
        try {
            payload.read(in -> {
                NbtReader.expect(in.u8(), NbtType.COMPOUND, "the root");
                in.utf();
                collect(in, numbers, true);
                return numbers;
            });
        } catch (FormatException _) {
            return null;
        }
        Long x = numbers.get("xPos"), z = numbers.get("zPos");
        if (x == null || z == null) return null;
        return new ChunkStamp(
                new ChunkPos(x.intValue(), z.intValue()),
                numbers.getOrDefault("LastUpdate", 0L),
                numbers.getOrDefault("version", 0L));
    }

    private static void collect(NbtReader in, Map<String, Long> numbers, boolean root) {
        for (int type; (type = in.u8()) != NbtType.END; ) {
            String key = in.utf();
            boolean wanted = key.equals("xPos")
                    || key.equals("zPos")
                    || key.equals("LastUpdate")
                    || (!root && key.equals("version"));
            if (wanted && type <= NbtType.LONG) numbers.putIfAbsent(key, in.number(type, key));
            else if (root && type == NbtType.COMPOUND && (key.equals("Level") || key.equals("chunkyard")))
                collect(in, numbers, false);
            else in.skip(type);
        }
    }
}
