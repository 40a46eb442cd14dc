package dev.chunkyard.world;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.NbtReader;
import dev.chunkyard.format.NbtWriter;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionPos;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** The bytes of a {@link JournalRecord}: a kind, then its fields in order. The segment's format number covers them. */
final class RecordCodec {
    private static final int SAVE = 1, ANSWERED = 2, FORGOTTEN = 3, HEADER = 4, LIT = 5, DELETING = 6;
    private static final int GRANTED = 7, RELEASED = 8, ALL_CLAIMS = 9;

    private RecordCodec() {}

    static byte[] encode(JournalRecord record) {
        NbtWriter out = new NbtWriter(512);
        switch (record) {
            case JournalRecord.Save save -> {
                write(out.u8(SAVE), save.world()).utf(save.dimension()).i32(save.writer());
                writeList(out, save.chunks(), chunk -> write(out, chunk));
                out.byteArray(save.tagEdit()).bool(save.answered() != null);
                if (save.answered() != null) write(out, save.answered());
            }
            case JournalRecord.Answered answered -> write(out.u8(ANSWERED), answered);
            case JournalRecord.Forgotten forgotten -> out.u8(FORGOTTEN).i64(forgotten.untilMillis());
            case JournalRecord.Header header ->
                write(out.u8(HEADER), header.world())
                        .utf(header.dimension())
                        .i32(header.region().x())
                        .i32(header.region().z())
                        .byteArray(header.image());
            case JournalRecord.Lit lit ->
                writeList(
                        write(out.u8(LIT), lit.world()).utf(lit.dimension()),
                        lit.chunks(),
                        pos -> out.i32(pos.x()).i32(pos.z()));
            case JournalRecord.Deleting deleting -> write(out.u8(DELETING), deleting.world());
            case JournalRecord.Granted granted -> write(out.u8(GRANTED), granted.claim());
            case JournalRecord.Released released -> out.u8(RELEASED).i64(released.token());
            case JournalRecord.AllClaims all ->
                writeList(out.u8(ALL_CLAIMS).i64(all.lastToken()), all.claims(), claim -> write(out, claim));
        }
        return out.toArray();
    }

    /**
     * Reads a record.
     *
     * @throws FormatException if the bytes are not one
     */
    static JournalRecord decode(byte[] bytes) {
        NbtReader in = new NbtReader(bytes);
        int kind = in.u8();
        return switch (kind) {
            case SAVE ->
                new JournalRecord.Save(
                        world(in),
                        in.utf(),
                        in.i32(),
                        list(in, RecordCodec::savedChunk),
                        in.byteArray(),
                        in.bool() ? answered(in) : null);
            case ANSWERED -> answered(in);
            case FORGOTTEN -> new JournalRecord.Forgotten(in.i64());
            case HEADER ->
                new JournalRecord.Header(world(in), in.utf(), new RegionPos(in.i32(), in.i32()), in.byteArray());
            case LIT -> new JournalRecord.Lit(world(in), in.utf(), list(in, RecordCodec::pos));
            case DELETING -> new JournalRecord.Deleting(world(in));
            case GRANTED -> new JournalRecord.Granted(claim(in));
            case RELEASED -> new JournalRecord.Released(in.i64());
            case ALL_CLAIMS -> new JournalRecord.AllClaims(in.i64(), list(in, RecordCodec::claim));
            default -> throw new FormatException("journal record kind " + kind + " is unknown to this release");
        };
    }

    private static void write(NbtWriter out, JournalRecord.SavedChunk chunk) {
        out.i32(chunk.pos().x()).i32(chunk.pos().z()).i64(chunk.version());
        if (chunk.origin() instanceof Payload origin)
            out.u8(origin.compression().id()).byteArray(origin.bytes());
        else out.u8(0);
        out.bool(chunk.generated()).byteArray(chunk.edit());
    }

    private static JournalRecord.SavedChunk savedChunk(NbtReader in) {
        ChunkPos pos = pos(in);
        long version = in.i64();
        int compression = in.u8();
        Payload origin = compression == 0 ? null : new Payload(Compression.byId(compression), in.byteArray());
        return new JournalRecord.SavedChunk(pos, version, origin, in.bool(), in.byteArray());
    }

    private static void write(NbtWriter out, JournalRecord.Answered answered) {
        write(out, answered.connection()).i64(answered.atMillis()).i64(answered.floor());
        writeList(out, answered.answers().entrySet(), entry -> {
            writeList(out.i64(entry.getKey()), entry.getValue().chunks(), part -> write(out, part));
            write(out, entry.getValue().worldTags()).i32(entry.getValue().rollbacks());
        });
    }

    private static JournalRecord.Answered answered(NbtReader in) {
        var answered = new JournalRecord.Answered(uuid(in), in.i64(), in.i64(), new TreeMap<>());
        for (int left = in.count(Integer.MAX_VALUE, "answers"); left > 0; left--) {
            answered.answers().put(in.i64(), new Answer(list(in, RecordCodec::part), part(in), in.i32()));
        }
        return answered;
    }

    @CanIgnoreReturnValue
    @SuppressWarnings("EnumOrdinal")
    private static NbtWriter write(NbtWriter out, Answer.Part part) {
        return out.u8(part.outcome().ordinal() | (part.invalid() ? 128 : 0))
                .i64(part.version())
                .byteArray(part.refused())
                .bool(part.existed())
                .utf(part.problem());
    }

    @SuppressWarnings("EnumOrdinal")
    private static Answer.Part part(NbtReader in) {
        int flags = in.u8();
        int outcome = flags & 127;
        if (outcome >= Answer.Outcome.values().length)
            throw new FormatException("outcome " + outcome + " is unknown to this release");
        return new Answer.Part(
                Answer.Outcome.values()[outcome], in.i64(), in.byteArray(), in.bool(), in.utf(), flags > 127);
    }

    private static void write(NbtWriter out, Claim claim) {
        write(out.i64(claim.token()), claim.world()).bool(claim.area() != null);
        if (claim.area() instanceof Claim.Area(String dimension, Box box)) {
            out.utf(dimension)
                    .i32(box.minX())
                    .i32(box.minY())
                    .i32(box.minZ())
                    .i32(box.maxX())
                    .i32(box.maxY())
                    .i32(box.maxZ());
        }
        write(out.utf(claim.holder()), claim.connection()).i64(claim.request()).i32(claim.leaseMillis());
    }

    private static Claim claim(NbtReader in) {
        return new Claim(
                in.i64(),
                world(in),
                in.bool()
                        ? new Claim.Area(in.utf(), new Box(in.i32(), in.i32(), in.i32(), in.i32(), in.i32(), in.i32()))
                        : null,
                in.utf(),
                uuid(in),
                in.i64(),
                in.i32());
    }

    @CanIgnoreReturnValue
    private static NbtWriter write(NbtWriter out, WorldRef world) {
        return write(out.utf(world.name()), world.id());
    }

    private static WorldRef world(NbtReader in) {
        return new WorldRef(in.utf(), uuid(in));
    }

    private static NbtWriter write(NbtWriter out, UUID id) {
        return out.i64(id.getMostSignificantBits()).i64(id.getLeastSignificantBits());
    }

    private static UUID uuid(NbtReader in) {
        return new UUID(in.i64(), in.i64());
    }

    private static ChunkPos pos(NbtReader in) {
        return new ChunkPos(in.i32(), in.i32());
    }

    private static <T> void writeList(NbtWriter out, Collection<T> items, Consumer<T> item) {
        out.i32(items.size());
        items.forEach(item);
    }

    private static <T> List<T> list(NbtReader in, Function<NbtReader, T> item) {
        List<T> items = new ArrayList<>();
        for (int left = in.count(Integer.MAX_VALUE, "entries"); left > 0; left--) items.add(item.apply(in));
        return items;
    }
}
