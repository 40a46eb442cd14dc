package dev.chunkyard.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.JournalDamagedException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RaftFilesTest {
    @TempDir
    Path folder;

    /** The damage is in the header, in an entry's length, and in its content. */
    @ParameterizedTest
    @CsvSource({"0, 4", "8, 24", "10, 12"})
    void anyDamageIsFoundButARecoveryReadsPastWhatIsOlderThanTheCheckpoint(int from, int to) throws IOException {
        UUID group = UUID.randomUUID();
        RaftFiles files = new RaftFiles(new Volume(new LocalDisk()), folder.resolve("0"), group);
        files.format();
        files.writeBase(RaftPosition.newBuilder().setTerm(1).setIndex(3).build());
        Path current = files.storage().resolve(group.toString()).resolve("current");
        byte[] old = segment(0, 2);
        Files.write(current.resolve("log_0-2"), old);
        Files.write(current.resolve("log_inprogress_3"), segment(3, 5));
        files.check();

        Arrays.fill(old, from, to, (byte) 0xff);
        Files.write(current.resolve("log_0-2"), old);

        assertThatThrownBy(files::check).isInstanceOf(JournalDamagedException.class);
        List<Long> read = new ArrayList<>();
        files.readAfterBase(entry -> read.add(entry.getIndex()));
        assertThat(read).containsExactly(4L, 5L);
    }

    private static byte[] segment(long first, long last) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        all.write("RaftLog1".getBytes(StandardCharsets.US_ASCII));
        for (long index = first; index <= last; index++) {
            ByteArrayOutputStream entry = new ByteArrayOutputStream();
            LogEntryProto.newBuilder().setTerm(1).setIndex(index).build().writeDelimitedTo(entry);
            entry.writeTo(all);
            all.write(ByteBuffer.allocate(4)
                    .putInt(TreeSender.checksum(entry.toByteArray()))
                    .array());
        }
        return all.toByteArray();
    }
}
