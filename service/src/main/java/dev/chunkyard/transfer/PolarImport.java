package dev.chunkyard.transfer;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.format.VoidChunk;
import dev.chunkyard.format.polar.PolarReader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.SideFiles;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Turns a staged Polar file into a world's files.
 *
 * @param path where the file lies in the staged folder
 * @param dimension the key of the dimension that it becomes
 */
public record PolarImport(String path, String dimension) {
    /** A map's chunks come in any order, and wait for their regions up to this. */
    private static final int WAITING_BYTES = 16 << 20;

    private static final int BYTES_A_CHUNK = 400;
    private static final int PROGRESS_CHUNKS = 256;

    /** A square of 32 km. Each costs files, so a small map must not scatter its chunks over a million. */
    private static final int MAX_REGIONS = 4096;

    /** Refuses the files that cannot lie beside the map. */
    void checkName(String name) {
        if (!name.equals(path) && !SideFiles.isName(name))
            throw NotImported.because(Names.quote(name) + " cannot name a file beside a map");
    }

    void convert(StagingArea area, Path staged, ProgressListener progress) throws IOException {
        Volume volume = area.volume();
        Path file = WorldPaths.resolve(staged, path);
        if (!(volume.stat(file) instanceof Disk.Entry entry) || entry.directory())
            throw NotImported.because("the Polar map " + Names.quote(path) + " is not among its files");
        Map<String, Nbt> tags;
        try (DiskFile open = volume.open(file, Disk.Mode.READ);
                PolarReader map = PolarReader.open(new BufferedInputStream(stream(open)));
                StagedRegions regions =
                        new StagedRegions(area, staged, Layout.regionFolder(volume, staged, dimension))) {
            writeChunks(map, regions, progress);
            tags = map.worldTags();
        } catch (FormatException e) {
            throw NotImported.because(Names.quote(path) + " cannot be read as a Polar map: "
                    + Names.printable(String.valueOf(e.getMessage())));
        }
        volume.delete(file);
        List<String> past = SideFiles.list(volume, staged).pastLimits();
        if (!past.isEmpty())
            throw NotImported.because(SideFiles.LIMITS + ", and " + Names.quote(past.getFirst()) + " is past that");
        volume.replace(staged.resolve(WorldPaths.LEVEL), TagFile.encode(tags));
    }

    private static void writeChunks(PolarReader map, StagedRegions regions, ProgressListener progress)
            throws IOException {
        SortedMap<RegionPos, SortedMap<ChunkPos, RegionWriter.Write>> waiting = new TreeMap<>();
        Set<RegionPos> all = new HashSet<>();
        long bytes = 0;
        int done = 0;
        while (map.next() instanceof ChunkData chunk) {
            RegionPos region = RegionPos.of(chunk.pos());
            if (all.add(region) && all.size() > MAX_REGIONS)
                throw new FormatException("its chunks lie in more than the limit of " + MAX_REGIONS + " regions");
            // Void is right as it is unless a neighbour shines into it, and lighting that neighbour lights it too.
            RegionWriter.Write write = VoidChunk.of(chunk, null) instanceof VoidChunk air
                    ? new RegionWriter.Write(null, new Verdict.Lit(0, 0, air.asLit()))
                    : new RegionWriter.Write(ChunkEncoder.encodeBare(chunk), Verdict.UNLIT);
            waiting.computeIfAbsent(region, _ -> new TreeMap<>()).put(chunk.pos(), write);
            bytes += BYTES_A_CHUNK
                    + (write.payload() == null ? 0 : write.payload().bytes().length);
            if (bytes > WAITING_BYTES) {
                flush(waiting, regions);
                bytes = 0;
            }
            if (++done % PROGRESS_CHUNKS == 0) progress.at("Converting", done, map.chunkCount());
        }
        flush(waiting, regions);
    }

    private static void flush(
            SortedMap<RegionPos, SortedMap<ChunkPos, RegionWriter.Write>> waiting, StagedRegions regions)
            throws IOException {
        for (var region : waiting.entrySet()) regions.write(region.getKey(), region.getValue());
        waiting.clear();
    }

    private static InputStream stream(DiskFile file) {
        return new InputStream() {
            private long offset;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
            }

            @Override
            public int read(byte[] into, int at, int length) throws IOException {
                int read = file.read(ByteBuffer.wrap(into, at, length), offset);
                offset += Math.max(read, 0);
                return read;
            }
        };
    }
}
