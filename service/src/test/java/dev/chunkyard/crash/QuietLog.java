package dev.chunkyard.crash;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/** Silences the server's log in tests that cause errors by the thousand. */
public final class QuietLog implements BeforeAllCallback, AfterAllCallback {
    public static void set(boolean quiet) {
        ((Logger) LoggerFactory.getLogger("dev.chunkyard")).setLevel(quiet ? Level.OFF : null);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        set(true);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        set(false);
    }
}
