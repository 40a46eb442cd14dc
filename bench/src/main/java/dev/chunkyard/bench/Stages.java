package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Merge;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.PlainAnvil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The steps that a chunk takes through the format, each for one chunk, with the JDK's and adventure-nbt's beside them. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class Stages {
    private record Sample(ChunkData chunk, @Nullable ChunkLight light, Payload stored, Payload plain, ChunkEdit edit) {}

    private final List<Sample> samples = new ArrayList<>();
    private int position;

    static void run(String[] arguments) throws IOException {
        org.openjdk.jmh.Main.main(arguments);
    }

    @Setup
    public void read() throws IOException {
        Path scratch = Files.createTempDirectory("chunkyard-stages");
        Landscape landscape = Landscape.find(scratch);
        Map<ChunkPos, Payload> stored = PlainAnvil.read(landscape.regions());
        MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
        landscape.chunks().forEach((pos, found) -> {
            Payload payload = requireNonNull(stored.get(pos));
            ChunkEdit edit = ChunkEdit.builder()
                    .block(0, found.chunk().block(0), BlockState.parse("glowstone"))
                    .build();
            samples.add(new Sample(
                    found.chunk(), found.light(), payload, new Payload(Compression.NONE, payload.inflate()), edit));
        });
    }

    @Benchmark
    public Decoded inflateAndDecode() {
        Sample sample = next();
        return ChunkDecoder.decode(sample.stored(), sample.chunk().pos(), true);
    }

    @Benchmark
    public CompoundBinaryTag inflateAndParseWithAdventure() throws IOException {
        return PlainAnvil.tree(next().stored());
    }

    @Benchmark
    public Payload encodeForTheWire() {
        return ChunkEncoder.encodeBare(next().chunk());
    }

    @Benchmark
    public Payload encodeForTheDisk() {
        Sample sample = next();
        return ChunkEncoder.encode(sample.chunk(), sample.light());
    }

    @Benchmark
    public Payload deflateWithTheJdk() {
        return Payload.compress(Compression.ZLIB, next().plain().bytes());
    }

    @Benchmark
    public ChunkData sendAndMergeOneBlock() {
        Sample sample = next();
        ChunkEdit received = EditCodec.decode(EditCodec.encode(sample.edit()));
        return sample.chunk()
                .with(Merge.of(sample.chunk(), received, false, List.of()).accepted());
    }

    private Sample next() {
        position = (position + 1) % samples.size();
        return samples.get(position);
    }
}
