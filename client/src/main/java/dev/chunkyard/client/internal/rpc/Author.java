package dev.chunkyard.client.internal.rpc;

import com.google.common.base.Ascii;
import dev.chunkyard.format.Limits;
import dev.chunkyard.v1.ActorInfo;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Whom the history puts an edit down to. The name is made to fit, since the server would refuse the whole save.
 *
 * @param player null for a label
 */
public record Author(@Nullable UUID player, String name) {
    public Author {
        name = name.isEmpty() ? "?" : Ascii.truncate(name, Limits.ACTOR_NAME_CHARACTERS, "...");
    }

    ActorInfo wire() {
        ActorInfo.Builder actor = ActorInfo.newBuilder().setName(name);
        return (player == null
                        ? actor.setKind(ActorInfo.Kind.LABEL)
                        : actor.setKind(ActorInfo.Kind.PLAYER).setUuid(player.toString()))
                .build();
    }
}
