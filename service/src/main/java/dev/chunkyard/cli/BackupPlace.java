package dev.chunkyard.cli;

import com.google.common.base.Strings;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where a backup lies. Their variables are those of the server's settings. */
final class BackupPlace {
    @Option(
            names = "--from",
            required = true,
            paramLabel = "URL",
            defaultValue = "${env:CHUNKYARD_BACKUP_TO}",
            description = "s3://BUCKET/PREFIX, or a folder (default: CHUNKYARD_BACKUP_TO).")
    private @Nullable String from;

    @Option(
            names = "--backup-endpoint",
            paramLabel = "URL",
            defaultValue = "${env:CHUNKYARD_BACKUP_ENDPOINT}",
            description = "The S3 server, if it is not Amazon's (default: CHUNKYARD_BACKUP_ENDPOINT).")
    private @Nullable String endpoint;

    @Option(
            names = "--backup-key-file",
            paramLabel = "FILE",
            defaultValue = "${env:CHUNKYARD_BACKUP_KEY_FILE}",
            description = "The key of an encrypted backup (default: CHUNKYARD_BACKUP_KEY_FILE).")
    private @Nullable String keyFile;

    @Option(names = "--line", paramLabel = "LINE", description = "Which server's backup, if several lie there.")
    private @Nullable String line;

    Vault open() throws IOException {
        if (Strings.isNullOrEmpty(from)) throw new Failure(Exit.USAGE, "say where the backup lies, with --from");
        return new Target(from, Strings.emptyToNull(endpoint), Strings.isNullOrEmpty(keyFile) ? null : Path.of(keyFile))
                .open();
    }

    @Nullable
    String line() {
        return line;
    }

    List<Line> lines(Vault vault) throws IOException {
        List<Line> lines = Line.all(vault, line);
        if (lines.isEmpty())
            throw new Failure(
                    Exit.NOT_FOUND, "there is no backup " + (line == null ? "there" : "in line " + Names.quote(line)));
        return lines;
    }
}
