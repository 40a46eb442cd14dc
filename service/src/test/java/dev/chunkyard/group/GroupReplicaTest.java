package dev.chunkyard.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.chunkyard.command.Command;
import dev.chunkyard.command.CreateWorld;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.SnapshotKey;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GroupReplicaTest {
    @TempDir
    Path data;

    @Test
    void aCommandThatLostARaceWithADeletionHasNoEffectAgain() throws IOException {
        SnapshotKey deleted = SnapshotKey.newBuilder()
                .setWorld(Fields.of(UUID.randomUUID()))
                .setName("deleted")
                .build();
        replay(create("late").setSnapshot(deleted), create("next"));

        assertThat(data.resolve("worlds/late")).doesNotExist();
        assertThat(data.resolve("worlds/next")).isDirectory();
    }

    /** As any name beyond ASCII is refused in a plain locale. */
    @Test
    void aWorldThatThisMachineRefusesFailsTheRestore() {
        assertThatIOException()
                .isThrownBy(() -> replay(create("what?")))
                .withMessageContainingAll("what?", "cannot be a name", "--at");
    }

    private static CreateWorld.Builder create(String name) {
        return CreateWorld.newBuilder().setWorld(Fields.of(UUID.randomUUID())).setName(name);
    }

    private void replay(CreateWorld.Builder... worlds) throws IOException {
        List<Command> commands = Stream.of(worlds)
                .map(world -> Command.newBuilder().setCreateWorld(world).build())
                .toList();
        try (GroupReplica replica =
                new GroupReplica(new LocalDisk(), Settings.defaults(), data, StateImage.getDefaultInstance())) {
            replica.apply(commands);
        }
    }
}
