package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.chunkyard.command.Actor;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.group.Group;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.snapshot.Rollbacks;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** A real server, and the real command pointed at it. */
final class WorldCommands implements Closeable {
    record Result(int exit, String out, String err) {}

    final ChunkyardServer server;

    WorldCommands(Path data) throws IOException {
        Settings defaults = Settings.defaults();
        server = ChunkyardServer.local(
                new LocalDisk(),
                data,
                0,
                new Settings(
                        2,
                        defaults.cacheBytes(),
                        256,
                        Duration.ofHours(1),
                        defaults.journalBytes(),
                        0,
                        1,
                        defaults.idleWorld()));
    }

    Result run(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] line = Stream.concat(Stream.of(arguments), Stream.of("--server", server.address()))
                .map(String::valueOf)
                .toArray(String[]::new);
        return new Result(Main.run(new PrintWriter(out), new PrintWriter(err), line), out.toString(), err.toString());
    }

    @CanIgnoreReturnValue
    String succeed(Object... arguments) {
        Result result = run(arguments);
        assertThat(result.exit()).as(result.err()).isZero();
        return result.out();
    }

    JsonObject json(Object... arguments) {
        return JsonParser.parseString(succeed(
                        Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray()))
                .getAsJsonObject();
    }

    /** The error of a command that must end in this way. */
    String fail(Exit exit, Object... arguments) {
        Result result = run(arguments);
        assertThat(result.exit()).as(result.out() + result.err()).isEqualTo(exit.code());
        return result.err();
    }

    /** Changes a chunk of the overworld through the commit path. */
    void edit(String world, ChunkPos pos, Function<ChunkData, ChunkData> change) throws IOException {
        Group store = server.group();
        try (World open = store.catalogue().open(world)) {
            store.commits()
                    .rewrite(
                            store.background().account(),
                            open.dimension(""),
                            List.of(pos),
                            (_, stored) -> change.apply(stored),
                            Actor.getDefaultInstance());
        }
    }

    void set(String world, int x, int y, int z, String block) throws IOException {
        int cell = Cells.block(x, y, z);
        edit(
                world,
                new ChunkPos(x >> 4, z >> 4),
                chunk -> chunk.with(ChunkEdit.builder()
                        .block(cell, chunk.block(cell), BlockState.parse(block))
                        .build()));
    }

    /** Rolls back the first region of an area in the overworld, and no more. */
    void stopARollbackHalfway(String world, String snapshot, Box area) throws IOException {
        try (World open = server.group().catalogue().open(world)) {
            Rollbacks.Plan plan = new Rollbacks.Plan(
                    open,
                    List.of(open.dimension("")),
                    area,
                    server.group().snapshots().find(world, snapshot));
            assertThatThrownBy(() -> server.group().rollbacks().run(plan, (_, _, _) -> {
                        throw new IllegalStateException("halfway");
                    }))
                    .hasMessage("halfway");
        }
    }

    /** Every file under a folder, by its path. */
    static SortedMap<String, ByteBuffer> files(Path folder) throws IOException {
        SortedMap<String, ByteBuffer> files = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.filter(Files::isRegularFile).toList()) {
                files.put(
                        folder.relativize(path).toString().replace('\\', '/'),
                        ByteBuffer.wrap(Files.readAllBytes(path)));
            }
        }
        return files;
    }

    static Path zip(Path file, Charset names, Map<String, ByteBuffer> files, UnaryOperator<String> rename)
            throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file)), names)) {
            zip.setLevel(Deflater.BEST_SPEED);
            for (var entry : files.entrySet()) {
                zip.putNextEntry(new ZipEntry(rename.apply(entry.getKey())));
                zip.write(entry.getValue().array());
            }
        }
        return file;
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
