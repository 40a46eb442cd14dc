package dev.chunkyard.server;

import java.util.ResourceBundle;

/** The release that this code was built as. */
public final class Version {
    public static final String NUMBER =
            ResourceBundle.getBundle("dev.chunkyard.server.build").getString("version");

    private Version() {}
}
