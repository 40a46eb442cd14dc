package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.List;
import net.kyori.adventure.nbt.CompoundBinaryTag;

/**
 * What the game keeps in {@code entities/} for one chunk.
 *
 * @param tags one for each entity that rides no other, with its passengers inside it
 */
public record StoredEntities(int dataVersion, List<CompoundBinaryTag> tags) {
    private static final int MAX_ENTITIES = 131_072;

    /**
     * Reads one chunk of an entities file.
     *
     * @throws FormatException if it is damaged
     */
    public static StoredEntities decode(Payload payload) {
        return payload.read(in -> {
            NbtReader.expect(in.u8(), NbtType.COMPOUND, "the root");
            in.utf();
            int dataVersion = 0;
            List<CompoundBinaryTag> tags = null;
            for (int type; (type = in.u8()) != NbtType.END; ) {
                String key = in.utf();
                if (key.equals("DataVersion")) {
                    dataVersion = (int) in.number(type, key);
                } else if (key.equals("Entities")) {
                    tags = new ArrayList<>();
                    for (int left = in.list(type, NbtType.COMPOUND, MAX_ENTITIES, key); left > 0; left--)
                        tags.add((CompoundBinaryTag)
                                Nbt.read(in, NbtType.COMPOUND).parse());
                } else {
                    in.skip(type);
                }
            }
            if (tags == null) throw new FormatException("it has no Entities");
            return new StoredEntities(dataVersion, List.copyOf(tags));
        });
    }
}
