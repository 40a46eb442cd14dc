package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChunkDecoderTest {
    private static final ChunkPos POS = new ChunkPos(2, -3);
    private static final CompoundBinaryTag CHUNK = Trees.parse("""
            {DataVersion: 3700, xPos: 2, yPos: 0, zPos: -3, Status: "minecraft:full", isLightOn: 1b, LastUpdate: 9L,
             Heightmaps: {}, structures: {starts: {}}, owner: "someone",
             sections: [{Y: 0b, extra: 1b, biomes: {palette: ["minecraft:desert"]},
                         block_states: {palette: [{Name: "minecraft:chain"}]}}],
             block_entities: [{id: "mod:pipe", x: 33, y: 4, z: -47, flow: [I; 1, 2]}]}""");

    @Test
    void whatWeDoNotUnderstandIsWrittenBackAsItWas() throws IOException {
        ChunkData chunk =
                ChunkDecoder.finished(Trees.payload(CHUNK), POS, false).chunk();
        assertThat(chunk.block(0).name()).isEqualTo("minecraft:iron_chain");
        assertThat(chunk.tags()).containsOnlyKeys("owner");
        assertThat(chunk.entities()).containsOnlyKeys(Cells.block(33, 4, -47));
        assertThat(Trees.of(ChunkEncoder.encode(chunk, null))).isEqualTo(CHUNK.putBoolean("isLightOn", false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                                                        | lit
            {Status: "full"}                                                          | lit
            {isLightOn: 0b}                                                           | unlit
            {"starlight.light_version": 9}                                            | unlit
            {Status: "minecraft:noise", status: "minecraft:full"}                     | unlit
            {sections: [{Y: 0b, SkyLight: [B; 1b]}]}                                  | unlit
            {Status: "empty", isLightOn: 0b, below_zero_retrogen: {target_status: "heightmaps"}} | unlit
            {Status: "empty", below_zero_retrogen: {target_status: "noise"}}          | absent
            {Status: "minecraft:features"}                                            | absent
            {DataVersion: 2586}                                                       | too old
            """)
    void eachWritersChunkIsTakenForWhatItIs(String changes, String expected) throws IOException {
        String kind = switch (decode(CHUNK.put(Trees.parse(changes)))) {
            case Decoded.Finished found -> found.light() == null ? "unlit" : "lit";
            case Decoded.Absent _ -> "absent";
            case Decoded.TooOld _ -> "too old";
            case Decoded.Damaged damaged -> damaged.reason();
        };
        assertThat(kind).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"DataVersion", "xPos", "zPos", "Status", "sections"})
    void aMissingPartIsDamageAndNeverAir(String key) throws IOException {
        assertThat(decode(CHUNK.remove(key))).isEqualTo(new Decoded.Damaged("it has no " + key));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {xPos: 3}                                                        | it says that it is chunk 3,-3
            {sections: "none"}                                               | sections has the wrong NBT type
            {sections: [{biomes: {palette: ["a"]}}]}                         | a section has no Y
            {sections: [{Y: 127b, biomes: {palette: ["a"]}}]}                | section 127 is out of range
            {sections: [{Y: 1b, biomes: {palette: ["a"]}}, {Y: 1b, biomes: {palette: ["a"]}}]} | section 1 occurs twice
            {sections: [{Y: 0b, block_states: {}}]}                          | a palette is empty
            {sections: [{Y: 0b, block_states: {palette: [{}]}}]}             | a palette entry has no Name
            {sections: [{Y: 0b, biomes: {palette: ["a", "b"]}}]}             | 0 words of data do not fit a palette of 2
            {block_entities: [{id: "a", x: 1, z: 1}]}                        | a block entity has no position
            {chunkyard: {format: 2}}                                         | a newer Chunkyard wrote it
            """)
    void damageIsNamed(String changes, String reason) throws IOException {
        assertThat(decode(CHUNK.put(Trees.parse(changes)))).isEqualTo(new Decoded.Damaged(reason));
    }

    @Test
    void theLayoutFromBefore118IsRefusedButStillHasAStamp() throws IOException {
        var old = Trees.parse("{DataVersion: 1343, Level: {xPos: 2, zPos: -3, LastUpdate: 7L}}");
        assertThat(decode(old)).isEqualTo(new Decoded.TooOld(1343));
        assertThat(ChunkStamp.of(Trees.payload(old))).isEqualTo(new ChunkStamp(POS, 7, 0));
    }

    @Test
    void aChunkThatMinestomSavedLosesOurStaleVersion() throws IOException {
        CompoundBinaryTag ours = CHUNK.put(Trees.parse("{chunkyard: {format: 1, version: 5L}}"));
        assertThat(ChunkStamp.of(Trees.payload(ours))).isEqualTo(new ChunkStamp(POS, 9, 5));
        assertThat(((Decoded.Finished) decode(ours)).chunk().version()).isEqualTo(5);
        assertThat(((Decoded.Finished) decode(ours.putString("status", "minecraft:full")))
                        .chunk()
                        .version())
                .isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            campfire | false | {}                                              | false
            campfire | false | {chunkyard: {format: 1, version: 5L}}           | false
            campfire | false | {chunkyard: {format: 1, light: 2}}              | true
            furnace  | false | {chunkyard: {format: 1, version: 5L}}           | true
            campfire | true  | {}                                              | true
            campfire | true  | {chunkyard: {format: 1, version: 5L}}           | false
            campfire | true  | {chunkyard: {format: 1, version: 5L, light: 2}} | true
            """)
    void aDarkChunkWithoutAStampIsUnlitOnlyIfTheFirstRuleMayHaveErred(
            String block, String lit, String notes, boolean trusted) throws IOException {
        String sections = "{sections: [{Y: 0b, block_states: {palette: [{Name: %s, Properties: {lit: '%s'}}]}}]}"
                .formatted(block, lit);
        CompoundBinaryTag tree = CHUNK.put(Trees.parse(notes)).put(Trees.parse(sections));
        assertThat(((Decoded.Finished) decode(tree)).light() != null).isEqualTo(trusted);

        Decoded.Finished served = ChunkDecoder.finished(Trees.payload(tree), POS, true);
        Payload stamped = ChunkEncoder.encode(served.chunk(), served.light());
        assertThat(((Decoded.Finished) ChunkDecoder.decode(stamped, POS, true)).light())
                .isNotNull();
    }

    private static Decoded decode(CompoundBinaryTag tree) throws IOException {
        return ChunkDecoder.decode(Trees.payload(tree), POS, true);
    }
}
