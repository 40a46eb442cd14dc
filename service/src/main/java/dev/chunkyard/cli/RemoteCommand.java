package dev.chunkyard.cli;

import picocli.CommandLine.Mixin;

/** A command that asks a server, and prints the result. */
abstract class RemoteCommand {
    @Mixin
    Output output = new Output();

    @Mixin
    Connection connection = new Connection();
}
