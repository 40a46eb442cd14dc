package dev.chunkyard.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a file of settings, tokens or certificates. */
public final class SmallFile {
    private static final int MAX_BYTES = 1 << 20;

    private SmallFile() {}

    /** Throws a {@link ConfigException} that names the file. */
    public static byte[] read(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) throw new ConfigException(path + " is larger than the limit of 1 MiB");
            return bytes;
        } catch (IOException e) {
            throw new ConfigException("cannot read " + Reasons.of(path, e));
        }
    }
}
