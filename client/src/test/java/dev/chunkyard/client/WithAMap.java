package dev.chunkyard.client;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A map "castle" in numbered versions, each of which says its number in every part of it. */
abstract class WithAMap extends OnAFlatWorld {
    static final Tag<Integer> VERSION = Tag.Integer("version");
    static final List<ChunkPos> CHUNKS = new ChunkPos(0, 0).around(1);

    /** Only the first version has this chunk. */
    static final ChunkPos TOWER = new ChunkPos(5, 0);

    @TempDir
    Path sources;

    @BeforeEach
    void publishTheFirst() throws IOException {
        publish(1);
    }

    void publish(int version) throws IOException {
        Path folder = sources.resolve("v" + version);
        Terrain.write(
                folder,
                1,
                pos -> Terrain.flat(pos)
                        .with(ChunkEdit.builder()
                                .block(Cells.block(0, version, 0), BlockState.AIR, BlockState.parse("gold_block"))
                                .build()));
        if (version == 1)
            PlainAnvil.write(folder.resolve("region"), TOWER, ChunkEncoder.encode(Terrain.flat(TOWER), null));
        Files.writeString(folder.resolve("version.txt"), Integer.toString(version));
        Files.write(
                folder.resolve("level.dat"),
                TagFile.encode(Map.of("version", Nbt.of(IntBinaryTag.intBinaryTag(version)))));
        CompoundBinaryTag entities = TagStringIO.tagStringIO()
                .asCompound("{DataVersion:4790,Position:[I;0,0],Entities:[{id:'minecraft:armor_stand',Pos:[1.5d,"
                        + version + "d,1.5d]}]}");
        PlainAnvil.write(
                folder.resolve("entities"), new ChunkPos(0, 0), PlainAnvil.payload(entities, Compression.ZLIB));
        network.command("import", folder.toString(), "--name", "castle", "--replace", "--keep-as", "before-" + version);
    }

    /** The heights of the gold blocks in every chunk, and the tag. */
    static Set<Integer> versionsIn(Instance instance) {
        Set<Integer> found = new HashSet<>();
        found.add(instance.getTag(VERSION));
        for (ChunkPos pos : CHUNKS) {
            for (int y = 1; y < 30; y++) {
                if (Network.block(instance, pos.x() * 16, y, pos.z() * 16).equals(Block.GOLD_BLOCK)) found.add(y);
            }
        }
        return found;
    }

    static List<Integer> standsIn(Instance instance) {
        return instance.getEntities().stream()
                .map(stand -> stand.getPosition().blockY())
                .toList();
    }

    static int number(Optional<byte[]> file) {
        return Integer.parseInt(new String(file.orElseThrow(), StandardCharsets.UTF_8));
    }
}
