package dev.chunkyard.rpc;

import dev.chunkyard.claim.Claims;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.Fields;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.state.Claim;
import dev.chunkyard.v1.ActorInfo;
import dev.chunkyard.v1.BlockBox;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World.Dimension;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Checks what comes in as Protobuf and turns it into the server's own values, and back. */
public final class Wire {
    private Wire() {}

    static ChunkPos pos(int x, int z) {
        if (Math.abs((long) x) <= Limits.CHUNK_COORDINATE && Math.abs((long) z) <= Limits.CHUNK_COORDINATE)
            return new ChunkPos(x, z);
        throw Refusal.invalid("chunk " + x + "," + z + " is beyond the limit of " + Limits.CHUNK_COORDINATE
                + " chunks from the centre");
    }

    static UUID uuid(String text, String what) {
        try {
            return UUID.fromString(text);
        } catch (IllegalArgumentException _) {
            throw Refusal.invalid(what + " must be a UUID, not " + Names.quote(text));
        }
    }

    public static Box box(BlockBox box) {
        return Box.between(box.getMinX(), box.getMinY(), box.getMinZ(), box.getMaxX(), box.getMaxY(), box.getMaxZ());
    }

    public static BlockBox box(Box box) {
        return BlockBox.newBuilder()
                .setMinX(box.minX())
                .setMinY(box.minY())
                .setMinZ(box.minZ())
                .setMaxX(box.maxX())
                .setMaxY(box.maxY())
                .setMaxZ(box.maxZ())
                .build();
    }

    static Batch.Item item(ChunkChange change) {
        if (change.getOfWorldTags())
            return Batch.Item.ofWorldTags(change.getEdit().toByteArray(), change.getFence(), change.getGroup());
        Payload origin = change.hasOrigin()
                ? new Payload(
                        Compression.byId(change.getOrigin().getCompression()),
                        change.getOrigin().getData().toByteArray())
                : null;
        return new Batch.Item(
                pos(change.getX(), change.getZ()),
                change.getEdit().toByteArray(),
                origin,
                change.getGenerated(),
                change.getFence(),
                change.getRollbacks(),
                change.getGroup(),
                false,
                change.hasActor() ? named(change.getActor()) : null);
    }

    /** A shard may name only a player or a label. */
    private static Actor named(ActorInfo actor) {
        String name = actor.getName();
        if (actor.getKind() != ActorInfo.Kind.PLAYER && actor.getKind() != ActorInfo.Kind.LABEL)
            throw Refusal.invalid("the actor of a change must be a player or a label");
        if (name.isEmpty() || name.length() > Limits.ACTOR_NAME_CHARACTERS)
            throw Refusal.invalid("an actor's name is 1 to " + Limits.ACTOR_NAME_CHARACTERS + " characters");
        return actor(actor);
    }

    public static Actor actor(ActorInfo info) {
        Actor.Builder actor =
                Actor.newBuilder().setKindValue(info.getKindValue()).setName(info.getName());
        if (info.getKind() == ActorInfo.Kind.PLAYER) actor.setPlayer(Fields.of(uuid(info.getUuid(), "a player's id")));
        return actor.build();
    }

    static ActorInfo actor(Actor actor) {
        return ActorInfo.newBuilder()
                .setKindValue(actor.getKindValue())
                .setName(actor.getName())
                .setUuid(actor.hasPlayer() ? Fields.id(actor.getPlayer()).toString() : "")
                .build();
    }

    static SaveResponse response(SaveResult answer) {
        SaveResponse.Builder response = SaveResponse.newBuilder()
                .setWorldTags(saved(answer.worldTags()))
                .setRollbacks(answer.rollbacks());
        answer.chunks().forEach(part -> response.addChunks(saved(part)));
        return response.build();
    }

    private static SavedChunk saved(SaveResult.Part part) {
        return SavedChunk.newBuilder()
                .setOutcome(SavedChunk.Outcome.valueOf(part.outcome().name()))
                .setVersion(part.version())
                .setRefused(Fields.of(part.refused()))
                .setExisted(part.existed())
                .setProblem(part.problem())
                .setInvalid(part.invalid())
                .build();
    }

    static LoadedChunk loaded(Dimension dimension, ChunkPos pos, Loaded loaded, boolean compactVoid) {
        LoadedChunk.Builder chunk = LoadedChunk.newBuilder().setX(pos.x()).setZ(pos.z());
        return (switch (loaded) {
                    case Loaded.Found found ->
                        (compactVoid && found.asVoid() != null
                                        ? chunk.setVoidChunk(
                                                Fields.of(found.asVoid().encode()))
                                        : chunk.setBytes(bytes(found.payload())))
                                .setOutcome(LoadedChunk.Outcome.FOUND)
                                .setVersion(found.version())
                                .setLightHash(dimension.world().salted(found.lightHash()));
                    case Loaded.Absent _ -> chunk.setOutcome(LoadedChunk.Outcome.ABSENT);
                    case Loaded.Unusable(Decoded.Unusable cause) ->
                        chunk.setOutcome(
                                        cause instanceof Decoded.TooOld
                                                ? LoadedChunk.Outcome.TOO_OLD
                                                : LoadedChunk.Outcome.DAMAGED)
                                .setProblem(dimension.describe(pos) + " " + cause.explanation());
                    case Loaded.Unavailable(String cause) ->
                        chunk.setOutcome(LoadedChunk.Outcome.UNAVAILABLE)
                                .setProblem(dimension.describe(pos) + " cannot be read: " + cause);
                })
                .build();
    }

    static ChunkBytes bytes(Payload payload) {
        return ChunkBytes.newBuilder()
                .setCompression(payload.compression().id())
                .setData(Fields.of(payload.bytes()))
                .build();
    }

    static ClaimInfo claim(Claims.Held held, @Nullable UUID callersConnection) {
        Claim claim = held.claim();
        ClaimInfo.Builder info = ClaimInfo.newBuilder()
                .setToken(claim.token())
                .setWorld(claim.world().name())
                .setHolder(claim.holder())
                .setOwn(claim.connection().equals(callersConnection))
                .setExpiresInMillis((int) held.expiresInMillis());
        if (claim.area() instanceof Claim.Area(String dimension, Box box))
            info.setDimension(dimension).setArea(box(box));
        return info.build();
    }
}
