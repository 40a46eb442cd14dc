package dev.chunkyard.config;

/** Something that the operator wrote cannot be used. The message says where, and what to write. */
public final class ConfigException extends RuntimeException {
    public ConfigException(String message) {
        super(message, null, false, false);
    }
}
