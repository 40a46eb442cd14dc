package dev.chunkyard.cli;

import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.format.Limits;
import dev.chunkyard.v1.FileInfo;
import dev.chunkyard.v1.FileName;
import dev.chunkyard.v1.GetFileResponse;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.v1.PutFileRequest;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "files",
        description = "List, get, put and delete the files beside a map.",
        subcommands = {
            FilesCommand.Show.class,
            FilesCommand.Get.class,
            FilesCommand.Put.class,
            FilesCommand.Delete.class
        })
final class FilesCommand {
    record Listed(String name, long size, String hash) {
        static Listed of(FileInfo file) {
            return new Listed(
                    file.getName(),
                    file.getSize(),
                    HexFormat.of().formatHex(file.getHash().toByteArray()));
        }
    }

    private FilesCommand() {}

    /** What the four have in common. */
    abstract static class Action extends RemoteCommand implements Callable<Integer> {
        @Parameters(index = "0", paramLabel = "WORLD", description = "The world.")
        String world = "";

        abstract void run() throws IOException;

        @Override
        public Integer call() throws IOException {
            run();
            return Exit.OK.code();
        }

        MapServiceGrpc.MapServiceBlockingStub server() {
            return MapServiceGrpc.newBlockingStub(connection.channel());
        }

        WorldName at(String snapshot) {
            return Connection.world(world).toBuilder().setSnapshot(snapshot).build();
        }

        FileName file(String snapshot, String name) {
            return FileName.newBuilder().setWorld(at(snapshot)).setName(name).build();
        }
    }

    @Command(name = "list", description = "List the files beside a map.")
    static final class Show extends Action {
        @Option(names = "--snapshot", paramLabel = "NAME", description = "Those of this snapshot.")
        private String snapshot = "";

        @Override
        void run() {
            List<Listed> all = server().listFiles(at(snapshot)).getFilesList().stream()
                    .map(Listed::of)
                    .toList();
            output.print(
                    all,
                    out -> Output.table(
                            out,
                            List.of("NAME", "BYTES", "HASH"),
                            all,
                            file -> List.of(file.name(), String.valueOf(file.size()), file.hash())));
        }
    }

    @Command(name = "get", description = "Print a file, or copy it to this machine.")
    static final class Get extends Action {
        @Parameters(index = "1", paramLabel = "NAME", description = "The file's name in the world.")
        private String name = "";

        @Parameters(
                index = "2",
                arity = "0..1",
                paramLabel = "FILE",
                description = "A new file to write (default: print it, if it is text).")
        private @Nullable Path target;

        @Option(names = "--snapshot", paramLabel = "NAME", description = "Take it from this snapshot.")
        private String snapshot = "";

        @Override
        void run() throws IOException {
            GetFileResponse file = server().getFile(file(snapshot, name));
            if (!file.getFound())
                throw new Failure(Exit.NOT_FOUND, "world " + Names.quote(world) + " has no file " + Names.quote(name));
            if (target != null) {
                if (Files.exists(target, LinkOption.NOFOLLOW_LINKS))
                    throw new Refusal(Refusal.Kind.EXISTS, Names.quote(target.toString()) + " is in the way");
                Files.write(target, file.getData().toByteArray(), StandardOpenOption.CREATE_NEW);
                output.print(
                        Map.of("name", name, "size", file.getData().size()),
                        "Wrote " + Names.quote(name) + " to " + target + ".");
                return;
            }
            String text = file.getData().toStringUtf8();
            if (!file.getData().isValidUtf8()
                    || text.chars().anyMatch(c -> Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0))
                throw new Failure(Exit.USAGE, Names.quote(name) + " is not plain text; name a FILE to write it to");
            output.print(Map.of("name", name, "text", text), out -> out.print(text));
        }
    }

    @Command(name = "put", description = "Add a file to a map, or overwrite one.")
    static final class Put extends Action {
        @Parameters(index = "1", paramLabel = "NAME", description = "The file's name in the world.")
        private String name = "";

        @Parameters(
                index = "2",
                arity = "0..1",
                paramLabel = "FILE",
                description = "The file on this machine (default: NAME).")
        private @Nullable Path source;

        @Override
        void run() throws IOException {
            byte[] content;
            try (InputStream in = Files.newInputStream(source != null ? source : Path.of(name))) {
                content = in.readNBytes(Limits.FILE_BYTES + 1);
            }
            if (content.length > Limits.FILE_BYTES)
                throw Refusal.tooLarge("the file " + Names.quote(name) + " was not stored: " + SideFiles.LIMITS);
            FileInfo stored = server().putFile(PutFileRequest.newBuilder()
                    .setFile(file("", name))
                    .setData(UnsafeByteOperations.unsafeWrap(content))
                    .build());
            output.print(Listed.of(stored), "Stored " + Names.quote(name) + " in world " + Names.quote(world) + ".");
        }
    }

    @Command(name = "delete", description = "Delete a file. Snapshots keep theirs.")
    static final class Delete extends Action {
        @Parameters(index = "1", paramLabel = "NAME", description = "The file's name in the world.")
        private String name = "";

        @Mixin
        private Confirmation confirmation = new Confirmation();

        @Override
        void run() {
            String which = "file " + Names.quote(name) + " of world " + Names.quote(world);
            confirmation.require("Delete " + which + "?");
            server().deleteFile(file("", name));
            output.print(Map.of("deleted", name), "Deleted " + which + ".");
        }
    }
}
