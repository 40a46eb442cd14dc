package dev.chunkyard.source;

import java.io.IOException;
import java.io.InputStream;

/** A file in a folder or a zip. */
public record SourceFile(long size, Opener opener) {
    /** Gives the content from its start. */
    public interface Opener {
        InputStream open() throws IOException;
    }
}
