package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
    /** Native zlib has a buffer of 512 KiB, and the JDK takes over beyond it. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1000, (512 << 10) - 4, (512 << 10) - 3, 1 << 20})
    void nativeZlibAndTheJdksReadEachOtherAtAnySize(int size) {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        byte[] plain = Payload.write(out -> out.byteArray(content)).inflate();
        byte[] read = Payload.compress(Compression.ZLIB, plain).read(NbtReader::byteArray);
        assertThat(read).isEqualTo(content);
    }

    @ParameterizedTest
    @EnumSource
    void bytesThatInflatePastTheLimitAreRefused(Compression compression) {
        Payload huge = Payload.compress(compression, new byte[Limits.CHUNK_BYTES + 1]);
        assertThatThrownBy(() -> huge.read(NbtReader::u8)).hasMessage("it inflates past the limit of 32 MiB");
    }
}
