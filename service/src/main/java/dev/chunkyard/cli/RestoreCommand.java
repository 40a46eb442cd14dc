package dev.chunkyard.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.chunkyard.backup.line.Family;
import dev.chunkyard.backup.restore.Restore;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.server.Restores;
import dev.chunkyard.world.Names;
import io.grpc.StatusException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "restore",
        description = "Bring back a whole data folder from a backup, or one world into a running server.",
        footer = "%n" + Times.HELP)
final class RestoreCommand extends RemoteCommand implements Callable<Integer> {
    /** {@code groups} has the time of each one's last change. */
    private record Result(
            String line, String asOf, long unappliedSaves, Map<Integer, String> groups, List<String> notes) {}

    @Mixin
    private BackupPlace place = new BackupPlace();

    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = Times.class,
            description = "The moment to bring back (default: the newest).")
    private @Nullable Instant at;

    @Option(names = "--data", paramLabel = "DIR", description = "Restore everything into this new or empty folder.")
    private @Nullable Path data;

    @Option(
            names = "--world",
            paramLabel = "WORLD",
            description = "Restore the world that had this name at that moment.")
    private @Nullable String world;

    @Option(names = "--name", paramLabel = "NEW", description = "The name that it gets in the server.")
    private @Nullable String name;

    @Option(
            names = "--scratch",
            paramLabel = "DIR",
            description = "Where that world is put together (default: the temporary folder).")
    private Path scratch = Path.of(System.getProperty("java.io.tmpdir"));

    @Override
    public Integer call() throws IOException, StatusException, InterruptedException {
        if ((data == null) == (world == null) || (world == null) != (name == null))
            throw new Failure(
                    Exit.USAGE, "give either --data, or --world with --name. See `chunkyard restore --help`.");
        if (at != null && at.isAfter(Instant.now().plusSeconds(60)))
            throw new Failure(Exit.USAGE, "--at means " + at + ", which is in the future; check the time zone");
        WorldSender sender = name == null ? null : new WorldSender(connection.channel(), Names.world(name));
        if (sender != null) sender.checkName();
        Vault vault = place.open();
        Family family;
        Restore.Result result;
        try (var _ = vault.store();
                Progress progress = output.progress()) {
            family = place.lines(vault).familyAt(at);
            Restore restore = Restores.of(progress::update);
            result = sender == null
                    ? restore.all(family.whole(at), requireNonNull(data))
                    : restoreWorld(restore, family, sender, progress);
        }
        output.print(
                new Result(
                        family.first().id().name(),
                        result.asOf().toString(),
                        result.quarantinedSaves(),
                        Maps.transformValues(result.groups(), Instant::toString),
                        result.notes()),
                out -> {
                    out.println("Restored " + (name == null ? data : "world " + Names.quote(name)) + " as of "
                            + result.asOf() + ".");
                    if (result.groups().size() > 1)
                        result.groups()
                                .forEach((group, time) -> out.println("Group " + group + " is as of " + time + "."));
                    result.notes().forEach(out::println);
                    if (result.quarantinedSaves() > 0)
                        out.println(
                                result.quarantinedSaves()
                                        + " saves are missing from it, since the base had their world or chunk damaged or not at all.");
                });
        return (result.quarantinedSaves() == 0 ? Exit.OK : Exit.DAMAGED).code();
    }

    private Restore.Result restoreWorld(Restore restore, Family family, WorldSender sender, Progress progress)
            throws IOException, StatusException, InterruptedException {
        String old = Names.world(requireNonNull(world));
        Path folder = Files.createTempDirectory(scratch, "chunkyard-restore");
        try {
            Restore.Result result = restore.world(family.withName(old, at), folder, old);
            if (!Files.isDirectory(folder.resolve("worlds").resolve(old)))
                throw new Failure(
                        Exit.NOT_FOUND,
                        "there was no world " + Names.quote(old) + " at " + (at == null ? result.asOf() : at)
                                + "; for a deleted one, give an earlier time with --at");
            sender.send(folder, old, progress);
            return result;
        } finally {
            new Volume(new LocalDisk()).deleteTree(folder);
        }
    }
}
