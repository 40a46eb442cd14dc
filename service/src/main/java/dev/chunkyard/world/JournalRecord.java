package dev.chunkyard.world;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionPos;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The commands in the log. Each holds a result that was already decided, so replay judges nothing again. */
sealed interface JournalRecord {
    /** A commit: what it accepted, and what its sender was told. */
    @SuppressWarnings("ArrayRecordComponent")
    record Save(
            WorldRef world,
            String dimension,
            int writer,
            List<SavedChunk> chunks,
            byte[] tagEdit,
            @Nullable Answered answered)
            implements JournalRecord {}

    /** One chunk of a {@link Save}. With an origin, the commit created it. */
    @SuppressWarnings("ArrayRecordComponent")
    record SavedChunk(ChunkPos pos, long version, @Nullable Payload origin, boolean generated, byte[] edit) {}

    /** Answers that a connection may still ask for again, none of them below {@code floor}. */
    record Answered(UUID connection, long atMillis, long floor, Map<Long, Answer> answers) implements JournalRecord {}

    /** Connections that were last answered up to this time may have been forgotten. */
    record Forgotten(long untilMillis) implements JournalRecord {}

    /** The header that a region file is about to get. An empty image says that the file is about to be replaced. */
    @SuppressWarnings("ArrayRecordComponent")
    record Header(WorldRef world, String dimension, RegionPos region, byte[] image) implements JournalRecord {}

    /** Chunks that are unlit on disk and about to be written with light, perhaps before their neighbours are. */
    record Lit(WorldRef world, String dimension, List<ChunkPos> chunks) implements JournalRecord {}

    /** The world is about to be deleted, so it is no loss if its earlier records find nothing. */
    record Deleting(WorldRef world) implements JournalRecord {}

    /** A change of the claims. */
    sealed interface ClaimRecord extends JournalRecord {}

    record Granted(Claim claim) implements ClaimRecord {}

    record Released(long token) implements ClaimRecord {}

    /** Stands for all earlier claim records. */
    record AllClaims(long lastToken, List<Claim> claims) implements ClaimRecord {}
}
