package dev.chunkyard.config;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;

/** Words for I/O errors, some of which carry only a path. */
public final class Reasons {
    private Reasons() {}

    public static String of(IOException failure) {
        return switch (failure) {
            case NoSuchFileException e -> e.getFile() + ": no such file or folder";
            case AccessDeniedException e -> e.getFile() + ": permission denied";
            case FileAlreadyExistsException e -> e.getFile() + ": a file of that name is in the way";
            case NotDirectoryException e -> e.getFile() + ": not a folder";
            default -> requireNonNullElse(failure.getMessage(), failure.toString());
        };
    }

    /** As {@link #of(IOException)}, always naming the file. */
    public static String of(Path file, IOException failure) {
        return failure instanceof FileSystemException ? of(failure) : file + ": " + of(failure);
    }
}
