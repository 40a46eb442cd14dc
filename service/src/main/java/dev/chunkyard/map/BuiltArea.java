package dev.chunkyard.map;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Finds where a dimension's blocks are, so that its map does not open on void. */
final class BuiltArea {
    private static final int REGIONS = 9;
    private static final int SAMPLE_CHUNKS = 1024;

    private BuiltArea() {}

    /** The box around what can be seen in and beside the fullest of the largest regions, or empty if that is nothing. */
    static Optional<Box> of(Dimension dimension, MapReader reader, Volume volume) throws IOException {
        List<RegionPos> regions = largest(dimension, reader, volume);
        List<ChunkPos> chunks = reader.chunks(dimension, regions, Box.EVERYWHERE);
        Map<RegionPos, Integer> columns = new TreeMap<>();
        List<ChunkPos> visible = new ArrayList<>();
        int stride = Math.ceilDiv(chunks.size(), SAMPLE_CHUNKS);
        for (int first = 0; first < stride && visible.isEmpty(); first++) {
            List<ChunkPos> sample = IntStream.iterate(first, i -> i < chunks.size(), i -> i + stride)
                    .mapToObj(chunks::get)
                    .toList();
            reader.look(dimension, sample, (pos, surface) -> {
                int count = surface.visibleColumns();
                if (count == 0) return;
                visible.add(pos);
                columns.merge(RegionPos.of(pos), count, Integer::sum);
            });
        }
        return columns.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(fullest -> around(fullest.getKey(), visible));
    }

    private static List<RegionPos> largest(Dimension dimension, MapReader reader, Volume volume) throws IOException {
        Map<RegionPos, Long> sizes = new TreeMap<>();
        for (RegionPos region : reader.regions(dimension, Box.EVERYWHERE)) {
            Disk.Entry file = volume.stat(dimension.regions().path().resolve(region.fileName()));
            sizes.put(region, file == null ? 0 : file.size());
        }
        return sizes.entrySet().stream()
                .sorted(Map.Entry.<RegionPos, Long>comparingByValue().reversed())
                .limit(REGIONS)
                .map(Map.Entry::getKey)
                .toList();
    }

    private static Box around(RegionPos centre, List<ChunkPos> visible) {
        IntSummaryStatistics x = new IntSummaryStatistics();
        IntSummaryStatistics z = new IntSummaryStatistics();
        for (ChunkPos chunk : visible) {
            RegionPos region = RegionPos.of(chunk);
            if (Math.abs(region.x() - centre.x()) > 1 || Math.abs(region.z() - centre.z()) > 1) continue;
            x.accept(chunk.x() * 16);
            z.accept(chunk.z() * 16);
        }
        return new Box(
                x.getMin(), Box.EVERYWHERE.minY(), z.getMin(), x.getMax() + 15, Box.EVERYWHERE.maxY(), z.getMax() + 15);
    }
}
