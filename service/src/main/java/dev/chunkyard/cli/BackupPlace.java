package dev.chunkyard.cli;

import com.google.common.base.Strings;
import dev.chunkyard.backup.line.Lines;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.Vault;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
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

    @Option(
            names = "--line",
            paramLabel = "LINE",
            description = "Which server's backup, if several lie there. Repeat it for groups that have several.")
    private List<String> named = new ArrayList<>();

    Vault open() throws IOException {
        if (Strings.isNullOrEmpty(from)) throw new Failure(Exit.USAGE, "say where the backup lies, with --from");
        return new Target(from, Strings.emptyToNull(endpoint), Strings.isNullOrEmpty(keyFile) ? null : Path.of(keyFile))
                .open();
    }

    Lines lines(Vault vault) throws IOException {
        return Lines.read(vault, named);
    }
}
