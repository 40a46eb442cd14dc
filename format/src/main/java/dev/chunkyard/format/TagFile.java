package dev.chunkyard.format;

import java.util.LinkedHashMap;
import java.util.Map;

/** A world's tags: the root keys of its {@code level.dat}, which is where Minestom keeps an instance's tags too. */
public final class TagFile {
    private TagFile() {}

    /**
     * Reads gzipped NBT.
     *
     * @throws FormatException if it is damaged
     */
    public static Map<String, Nbt> decode(byte[] gzipped) {
        return new Payload(Compression.GZIP, gzipped).read(in -> {
            NbtReader.expect(in.u8(), NbtType.COMPOUND, "the root");
            in.utf();
            Map<String, Nbt> tags = new LinkedHashMap<>();
            for (int type; (type = in.u8()) != NbtType.END && tags.size() <= Limits.ROOT_KEYS; )
                tags.put(in.utf(), Nbt.read(in, type));
            checkLimits(tags);
            return tags;
        });
    }

    public static byte[] encode(Map<String, Nbt> tags) {
        NbtWriter root = new NbtWriter(256).key(NbtType.COMPOUND, "");
        return Payload.compress(
                        Compression.GZIP, Nbt.writeMembers(root, tags).end().toArray())
                .bytes();
    }

    public static void checkLimits(Map<String, Nbt> tags) {
        if (tags.size() > Limits.ROOT_KEYS || Change.storedBytes(tags) > Limits.WORLD_TAG_BYTES) {
            throw new FormatException("a world's tags are limited to " + Limits.ROOT_KEYS + " keys and "
                    + (Limits.WORLD_TAG_BYTES >> 20) + " MiB");
        }
    }
}
