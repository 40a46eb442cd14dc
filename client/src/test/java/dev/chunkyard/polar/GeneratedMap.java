package dev.chunkyard.polar;

import static net.minestom.server.network.NetworkBuffer.BOOLEAN;
import static net.minestom.server.network.NetworkBuffer.BYTE;
import static net.minestom.server.network.NetworkBuffer.BYTE_ARRAY;
import static net.minestom.server.network.NetworkBuffer.INT;
import static net.minestom.server.network.NetworkBuffer.LONG_ARRAY;
import static net.minestom.server.network.NetworkBuffer.NBT;
import static net.minestom.server.network.NetworkBuffer.RAW_BYTES;
import static net.minestom.server.network.NetworkBuffer.SHORT;
import static net.minestom.server.network.NetworkBuffer.STRING;
import static net.minestom.server.network.NetworkBuffer.VAR_INT;

import com.github.luben.zstd.Zstd;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.minestom.server.coordinate.CoordConversion;
import net.minestom.server.instance.block.Block;
import net.minestom.server.network.NetworkBuffer;

/** A random map of any version. Polar's library writes only the newest, but reads them all, and so checks this too. */
final class GeneratedMap {
    private static final int MIN_SECTION = -2;
    private static final int SECTIONS = 5;
    private static final int CHUNKS = 8;
    private static final List<String> SPELLINGS =
            List.of("air", "minecraft:air", "minecraft:chain[axis=x]", "oak_slab");

    private final int version;
    private final Random random;
    private final NetworkBuffer out;
    private int sections;

    private GeneratedMap(int version, NetworkBuffer out) {
        this.version = version;
        this.random = new Random(version);
        this.out = out;
    }

    static byte[] file(int version, boolean compressed) {
        byte[] world = NetworkBuffer.makeArray(out -> new GeneratedMap(version, out).world());
        return NetworkBuffer.makeArray(out -> {
            out.write(INT, 0x506F6C72);
            out.write(SHORT, (short) version);
            if (version >= 6) out.write(VAR_INT, 4189);
            out.write(BOOLEAN, compressed);
            out.write(VAR_INT, world.length);
            out.write(RAW_BYTES, compressed ? Zstd.compress(world) : world);
        });
    }

    private void world() {
        out.write(BYTE, (byte) MIN_SECTION);
        out.write(BYTE, (byte) (MIN_SECTION + SECTIONS - 1));
        if (version >= 5) out.write(BYTE_ARRAY, bytes(300));
        out.write(VAR_INT, CHUNKS);
        for (int i = 0; i < CHUNKS; i++) {
            out.write(VAR_INT, i - 3);
            out.write(VAR_INT, random.nextInt(-100_000, 100_000));
            for (int y = 0; y < SECTIONS; y++) section();
            out.write(VAR_INT, i * 2);
            for (int n = 0; n < i * 2; n++) entity(n);
            out.write(INT, version >= 5 ? 0x80000002 : 0);
            if (version >= 5) {
                out.write(LONG_ARRAY, new long[0]);
                out.write(LONG_ARRAY, new long[32]);
            }
            if (version >= 3) out.write(BYTE_ARRAY, bytes(i * 40));
        }
    }

    /** Palettes take each width in turn, at its last size and just past it. */
    private void section() {
        int turn = sections++;
        out.write(BOOLEAN, turn % 13 == 12);
        if (turn % 13 == 12) return;
        cells(4096, Math.min(4096, (1 << (turn % 14 * 12 / 13)) + turn / 14 % 2), this::block);
        cells(64, (1 << (turn % 7)) + turn % 2, i -> i == 0 ? "plains" : "my:biome" + i);
        for (int kind = 0; kind < (version == 1 ? 1 : 2); kind++) {
            int content = random.nextInt(version >= 7 ? 4 : 2);
            out.write(BYTE, (byte) content);
            if (content == (version >= 7 ? 3 : 1)) out.write(RAW_BYTES, bytes(version == 1 ? 4096 : 2048));
        }
    }

    private String block(int index) {
        if (index == 2 && version <= 5) return "minecraft:grass";
        return random.nextInt(8) == 0
                ? SPELLINGS.get(random.nextInt(SPELLINGS.size()))
                : Block.fromStateId(random.nextInt(Block.statesCount())).state();
    }

    private void cells(int count, int size, IntFunction<String> name) {
        out.write(VAR_INT, size);
        for (int i = 0; i < size; i++) out.write(STRING, name.apply(i));
        if (size == 1) return;
        int bits = 1;
        while (1 << bits < size) bits++;
        int perWord = 64 / bits;
        long[] words = new long[(count + perWord - 1) / perWord];
        for (int i = 0; i < count; i++) words[i / perWord] |= (long) random.nextInt(size) << (i % perWord * bits);
        out.write(LONG_ARRAY, words);
    }

    private void entity(int n) {
        int y = MIN_SECTION * 16 + random.nextInt(SECTIONS * 16);
        out.write(INT, CoordConversion.chunkBlockIndex(n, y, random.nextInt(16)));
        out.write(STRING.optional(), n % 3 == 0 ? null : "my:handler" + n);
        if (version >= 3) out.write(BOOLEAN, n % 4 != 1);
        if (version >= 3 && n % 4 == 1) return;
        CompoundBinaryTag data = CompoundBinaryTag.builder()
                .putString(n % 2 == 0 ? "id" : "text", "é\0\uD83D\uDE00")
                .putInt("x", random.nextInt())
                .putLongArray("longs", random.longs(3).toArray())
                .put(
                        "list",
                        ListBinaryTag.from(List.of(CompoundBinaryTag.empty().putFloat("f", 0.5f))))
                .build();
        byte[] nameless = NetworkBuffer.makeArray(NBT, data);
        for (int i = 0; i < nameless.length; i++) {
            out.write(BYTE, nameless[i]);
            if (i == 0 && version <= 3) out.write(RAW_BYTES, new byte[] {0, 1, 'n'});
        }
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
