package dev.chunkyard.format;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/** The hash by which a manifest names a file or a chunk's bytes: the first 16 bytes of their SHA-256. */
public final class ContentHash {
    public static final int BYTES = 16;

    private ContentHash() {}

    public static byte[] of(byte[] content) {
        try {
            return Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(content), BYTES);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every Java has SHA-256", e);
        }
    }
}
