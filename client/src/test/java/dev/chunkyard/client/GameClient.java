package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.NetworkBuffer;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.packet.server.play.data.ChunkData;
import net.minestom.server.network.packet.server.play.data.LightData;

/**
 * The sky light that the game's client makes of its packets. It holds a layer for each section that touches one with blocks, and
 * keeps what it is sent for any other until then. A layer that nothing was sent for starts as a repeat of the next above, or at
 * the top as 15 if its chunk has arrived and as dark if not. Unlike the game, this never lights an edit by itself.
 */
final class GameClient {
    private static final int ROW_BYTES = 128;

    private static final class Column {
        final NavigableMap<Integer, byte[]> held = new TreeMap<>();
        final Map<Integer, byte[]> waiting = new HashMap<>();
        boolean arrived;

        Column copy() {
            Column copy = new Column();
            copy.held.putAll(held);
            copy.waiting.putAll(waiting);
            copy.arrived = arrived;
            return copy;
        }

        void hold(int y) {
            if (held.containsKey(y)) return;
            byte[] layer = waiting.remove(y);
            if (layer == null && held.higherEntry(y) instanceof Map.Entry<Integer, byte[]> above) {
                layer = new byte[ChunkLight.SECTION_BYTES];
                for (int row = 0; row < 16; row++)
                    System.arraycopy(above.getValue(), 0, layer, row * ROW_BYTES, ROW_BYTES);
            }
            held.put(y, layer != null ? layer : arrived ? ChunkLight.BRIGHT : ChunkLight.DARK);
        }
    }

    private final Instance instance;
    private final int minSection;
    private final int sections;
    private final Map<ChunkPos, Column> columns = new HashMap<>();
    private final Set<ChunkPos> arrived = new HashSet<>();

    GameClient(Instance instance) {
        this.instance = instance;
        minSection = instance.getCachedDimensionType().minY() >> 4;
        sections = instance.getCachedDimensionType().height() >> 4;
    }

    static ChunkDataPacket packetOf(Chunk chunk) {
        return (ChunkDataPacket) SendablePacket.extractServerPacket(ConnectionState.PLAY, chunk.getFullDataPacket());
    }

    void receive(ServerPacket packet) {
        switch (packet) {
            case ChunkDataPacket chunk -> arrive(chunk);
            case UpdateLightPacket light -> take(new ChunkPos(light.chunkX(), light.chunkZ()), light.lightData());
            case BlockChangePacket block -> {
                var at = block.blockPosition();
                ChunkPos pos = new ChunkPos(at.chunkX(), at.chunkZ());
                if (block.blockStateId() != 0 && arrived.contains(pos)) holdAround(pos, at.blockY() >> 4);
            }
            default -> {}
        }
    }

    /** Also where it holds nothing yet, and would once somebody builds there, upwards or downwards. */
    void assertSeesTheInstancesLight() {
        List<String> wrong = new ArrayList<>();
        List<Integer> upwards =
                IntStream.range(minSection, minSection + sections).boxed().toList();
        for (ChunkPos pos : arrived) {
            for (List<Integer> order : List.of(upwards, upwards.reversed())) {
                Column built = column(pos).copy();
                for (int y : order) {
                    built.hold(y);
                    byte[] levels = instance.getChunk(pos.x(), pos.z())
                            .getSection(y)
                            .skyLight()
                            .array();
                    if (!Arrays.equals(built.held.get(y), levels.length == 0 ? ChunkLight.DARK : levels))
                        wrong.add("section " + y + " of " + pos);
                }
            }
        }
        assertThat(arrived).isNotEmpty();
        assertThat(wrong).isEmpty();
    }

    private void arrive(ChunkDataPacket packet) {
        ChunkPos pos = new ChunkPos(packet.chunkX(), packet.chunkZ());
        byte[] data = packet.chunkData().data();
        NetworkBuffer in = NetworkBuffer.wrap(data, 0, data.length);
        var section =
                ChunkData.Section.networkType(MinecraftServer.getBiomeRegistry().size());
        List<Integer> withBlocks = new ArrayList<>();
        for (int y = minSection; y < minSection + sections; y++) {
            if (in.read(section).blockCount() > 0) withBlocks.add(y);
        }
        take(pos, packet.lightData());
        arrived.add(pos);
        Column column = column(pos);
        column.arrived = true;
        column.held
                .tailMap(withBlocks.isEmpty() ? Integer.MIN_VALUE : withBlocks.getLast(), false)
                .replaceAll((_, layer) -> Arrays.equals(layer, ChunkLight.DARK) ? ChunkLight.BRIGHT : layer);
        withBlocks.forEach(y -> holdAround(pos, y));
    }

    private void take(ChunkPos pos, LightData light) {
        Column column = column(pos);
        Iterator<byte[]> arrays = light.skyLight().iterator();
        for (int bit = 0; bit < sections + 2; bit++) {
            if (!light.skyMask().get(bit) && !light.emptySkyMask().get(bit)) continue;
            int y = minSection - 1 + bit;
            (column.held.containsKey(y) ? column.held : column.waiting)
                    .put(y, light.skyMask().get(bit) ? arrays.next() : ChunkLight.DARK);
        }
        assertThat(arrays).isExhausted();
    }

    private void holdAround(ChunkPos pos, int section) {
        for (ChunkPos near : pos.around(1)) {
            for (int y = section - 1; y <= section + 1; y++) column(near).hold(y);
        }
    }

    private Column column(ChunkPos pos) {
        return columns.computeIfAbsent(pos, _ -> new Column());
    }
}
