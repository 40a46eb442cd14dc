package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.ByteBinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NbtTest {
    @Test
    void everyTypeReadsBackFromATagFileThatAnotherLibraryReadsToo() throws IOException {
        var tree = Trees.parse("""
                {b: 1b, s: 2s, i: 3, l: 4L, f: 0.5f, d: 0.25d, t: "é", bs: [B; 1b], is: [I; 1, 2], ls: [L; 1L, 2L],
                 none: [], nested: [[{a: 1}], []]}""");
        byte[] file = TagFile.encode(Map.of("all", Nbt.of(tree)));
        assertThat(Trees.of(new Payload(Compression.GZIP, file)).get("all")).isEqualTo(tree);
        assertThat(TagFile.decode(file).get("all").parse()).isEqualTo(tree);
    }

    @Test
    void theOrderOfKeysDoesNotCountButTypesDo() {
        // Both keys have one hash, so they stay in the order in which they are put.
        Nbt first = Nbt.of(Trees.parse("{Aa: 1, BB: 2}"));
        Nbt second = Nbt.of(Trees.parse("{BB: 2, Aa: 1}"));
        assertThat(first.payload()).isNotEqualTo(second.payload());
        assertThat(first).isEqualTo(second).hasSameHashCodeAs(second);
        assertThat(Nbt.of(Trees.parse("{a: 0}"))).isNotEqualTo(Nbt.of(Trees.parse("{a: 0.0f}")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "plain", "nul\0", "grüße", "\uD83E\uDDF1", "\uD83E"})
    void textIsJavasModifiedUtf8(String text) {
        assertThat(Nbt.string(text).parse()).isEqualTo(StringBinaryTag.stringBinaryTag(text));
        assertThat(Nbt.of(StringBinaryTag.stringBinaryTag(text)).reader().utf()).isEqualTo(text);
    }

    @Test
    void aStringEndsAtItsLimitInBytes() {
        assertThat(Nbt.string("a".repeat(65_535)).reader().utf()).hasSize(65_535);
        for (String text : new String[] {"a".repeat(65_536), "é".repeat(32_768)}) {
            assertThatThrownBy(() -> Nbt.string(text)).hasMessageContaining("65,535 bytes");
            assertThatThrownBy(() -> Nbt.of(StringBinaryTag.stringBinaryTag(text)))
                    .hasMessageContaining("65,535 bytes");
        }
    }

    @Test
    void depthAndNumberOfTagsEndAtTheirLimits() {
        assertThat(Nbt.of(nested(Limits.NBT_DEPTH)).bytes()).isPositive();
        assertThatThrownBy(() -> Nbt.of(nested(Limits.NBT_DEPTH + 1))).hasMessageContaining("nests deeper");
        BinaryTag many = ListBinaryTag.from(Collections.nCopies(Limits.NBT_TAGS, ByteBinaryTag.ONE));
        assertThatThrownBy(() -> Nbt.of(many)).hasMessageContaining("limit of " + Limits.NBT_TAGS + " tags");
    }

    @Test
    void aTagFileOverItsLimitIsRefused() {
        byte[] file = TagFile.encode(
                Map.of("big", Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(new byte[Limits.WORLD_TAG_BYTES]))));
        assertThatThrownBy(() -> TagFile.decode(file)).hasMessageContaining("8 MiB");
    }

    @Test
    void aBlockEntityCannotHoldTheKeysThatPlaceIt() {
        assertThatThrownBy(() -> BlockEntity.of(null, Trees.parse("{x: 1}"))).hasMessageContaining("'x' is reserved");
    }

    private static BinaryTag nested(int depth) {
        BinaryTag tag = ByteBinaryTag.ONE;
        for (int i = 0; i < depth; i++) tag = CompoundBinaryTag.empty().put("a", tag);
        return tag;
    }
}
